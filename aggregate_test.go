package volley_test

import (
	"testing"

	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func TestCountDistinct(t *testing.T) {
	metals := from(tt.Dictionary(tt.JSON("m", tt.String, "'tin', null, 'zinc', 'tin'"), "0, 1, 2, 3, null"))
	want(t, metals.Agg(expr.Count("m"), expr.CountDistinct("m"), expr.CountAll()), "3 2 5")

	many := fromBatches(tt.Cut(tt.Batch(
		tt.Ints("k", 3000, func(row int) int { return row % 500 }), tt.Ints("v", 3000, func(row int) int { return row / 1000 }),
	), 100)...)
	want(t, many.GroupBy("k").Agg(expr.CountDistinct("v").As("n"), expr.Sum("v").Distinct().As("s"), expr.CountAll()).GroupBy("n", "s").Agg(expr.CountAll()), "3 3 500")
}
