package main

import (
	"fmt"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/examples/shard"
)

func TestTheFilterSparesRowsAndChangesNoAnswer(t *testing.T) {
	defer goleak.VerifyNone(t)
	var got, want strings.Builder
	if err := run(t.Context(), &got); err != nil {
		t.Fatal(err)
	}
	if err := volley.Print(&want, volley.New(volley.Config{}).Run(t.Context(), byPlan(shard.Requests(0, rows)), volley.Without(volley.AllShortcuts))); err != nil {
		t.Fatal(err)
	}
	rest, same := strings.CutPrefix(got.String(), want.String())
	var sent int
	if _, err := fmt.Sscanf(rest, "\nwith the filter: %d rows", &sent); err != nil || !same || sent > rows/50 || !strings.Contains(rest, "without the filter: 1000000 rows") {
		t.Errorf("got\n%s\nwant\n%s", &got, &want)
	}
}
