package main

import (
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/examples/shard"
	"github.com/volley-arrow/volley/expr"
)

func TestTheStatesGiveWhatAllTheRowsWould(t *testing.T) {
	defer goleak.VerifyNone(t)
	var got, want strings.Builder
	if err := run(t.Context(), &got); err != nil {
		t.Fatal(err)
	}
	var logs []volley.Plan
	for number := range shards {
		logs = append(logs, volley.From(shard.Requests(number, rowsPerShard)))
	}
	whole := volley.Union(logs...).GroupBy("route").Agg(aggregates...).Sort(expr.Asc("route"))
	if err := volley.Print(&want, volley.New(volley.Config{}).Run(t.Context(), whole)); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(got.String(), want.String()+"\n1000000 requests came as 16 states") {
		t.Errorf("got\n%s\nwant\n%s", &got, &want)
	}
}
