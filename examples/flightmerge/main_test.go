package main

import (
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/examples/shard"
	"github.com/volley-arrow/volley/expr"
)

func TestTheMergeIsASortOfAllRows(t *testing.T) {
	defer goleak.VerifyNone(t)
	var got, want strings.Builder
	if err := run(t.Context(), &got); err != nil {
		t.Fatal(err)
	}
	var logs []volley.Plan
	for number := range shards {
		logs = append(logs, volley.From(shard.Requests(number, limit)))
	}
	sorted := volley.Union(logs...).Sort(expr.Asc("at")).Limit(limit)
	if err := volley.Print(&want, volley.New(volley.Config{}).Run(t.Context(), sorted, volley.Without(volley.AllShortcuts))); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(got.String(), want.String()+"\nfirst row after") || !strings.Contains(got.String(), "opened 4 of 4 inputs") {
		t.Errorf("got\n%s\nwant\n%s", &got, &want)
	}
}
