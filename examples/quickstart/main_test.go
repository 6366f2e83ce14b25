package main

import (
	"strings"
	"testing"
)

func TestQuickstart(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	const result = `region  sales   revenue
------  -----  --------
north    5135  58455249
east     5033  57241747
south    5074  56666195
`
	if !strings.HasPrefix(out.String(), result) || !strings.Contains(out.String(), "runtime filter on item_id") {
		t.Errorf("got\n%s", out.String())
	}
}
