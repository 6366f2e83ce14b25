package volley_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// wantAggregates checks one row of aggregates, computed at once and through stored states.
func wantAggregates(t *testing.T, p volley.Plan, row string, aggs ...expr.Agg) {
	t.Helper()
	want(t, p.Agg(aggs...), row)
	want(t, p.GroupBy().Partial(aggs...).GroupBy().Final(aggs...), row)
}

func TestDistinctAggregates(t *testing.T) {
	metals := from(tt.Dictionary(tt.JSON("m", tt.String, "'tin', null, 'zinc', 'tin'"), "0, 1, 2, 3, null"))
	wantAggregates(t, metals, "3 2 5", expr.Count("m"), expr.CountDistinct("m"), expr.CountAll())
	wantAggregates(t, ints("1, 1, 4, null, 4, 1"), "5 2.5 2.5 4.5", expr.SumDistinct("v"), expr.AvgDistinct("v"), expr.Median("v").Distinct(), expr.Variance("v").Distinct())
	wantAggregates(t, from(floats("f", nil, 0, math.Copysign(0, -1), math.NaN(), -math.NaN())), "2 2", expr.CountDistinct("f"), expr.ApproxCountDistinct("f"))

	many := fromBatches(tt.Cut(tt.Batch(
		tt.Ints("k", 3000, func(row int) int { return row % 500 }), tt.Ints("v", 3000, func(row int) int { return row / 1000 }),
	), 100)...)
	sets := many.GroupBy("k").Agg(expr.CountDistinct("v").As("n"), expr.SumDistinct("v").As("s"), expr.CountAll().As("rows"))
	want(t, sets.GroupBy("n", "s", "rows").Agg(expr.CountAll()), "3 3 6 500")
}

func TestDistinctAsGroups(t *testing.T) {
	p, count := pairs("a", "1, 1, 2", "b", "5, 6, 6"), expr.CountDistinct("a")
	for _, test := range []struct {
		aggs    []expr.Agg
		without volley.Shortcut
		steps   int
		row     string
	}{
		{[]expr.Agg{count, expr.SumDistinct("a"), expr.Max("a")}, 0, 2, "2 3 2"},
		{[]expr.Agg{count}, volley.DistinctAsGroups, 1, "2"},
		{[]expr.Agg{count, expr.CountAll()}, 0, 1, "2 3"},
		{[]expr.Agg{count, expr.Max("b")}, 0, 1, "2 6"},
		{[]expr.Agg{expr.CovariancePop("a", "b").Distinct().As("c"), expr.Variance("a").Distinct()}, 0, 1, "0.5"},
	} {
		lines, profile := profiled(t, p.Agg(test.aggs...), volley.Without(test.without))
		if steps := len(operators(profile.Root, "Aggregate")); steps != test.steps || !strings.HasSuffix(lines[0], test.row) {
			t.Errorf("%v gives %v in %d steps, want %s in %d", test.aggs, lines, steps, test.row, test.steps)
		}
	}
}

func TestDistinctRows(t *testing.T) {
	p := pairs("a", "1, null, 1, null, 1", "b", "2, null, 2, null, null")
	want(t, p.Distinct(), "1 2; NULL NULL; 1 NULL")
	want(t, p.Distinct().Select("a"), "1; 1; NULL")
	want(t, p.Select("a", col("a").As("again")).Distinct(), "1 1; NULL NULL")
	want(t, p.Filter(col("a").Gt(1)).Distinct().Agg(expr.CountAll()), "0")
}

func TestAggregateWhere(t *testing.T) {
	p, v := ints("5, 0, null, 2, 2"), col("v")
	tenth := expr.Lit(10).IntDiv(v)
	wantAggregates(t, p, "12 3 2 0 NULL 5", expr.Sum(tenth).Where(v.Ne(0)), expr.CountAll().Where(v.Ne(0)), expr.CountDistinct(v).Where(v.Ne(0)),
		expr.CountAll().Where(v.Gt(9)), expr.Min(v).Where(expr.Lit(nil)), expr.ArgMax(tenth, tenth).Where(v.Ne(0)))
	wantAggregates(t, p, "2", expr.CountAll().Where(v.Ne(0)).Where(tenth.Gt(2)))
	wantAggregates(t, p, "2", expr.CountAll().Where(v.NullIf(0).Gt(0)).Where(tenth.Gt(2))) // NULL guards as false does
	wantError(t, p.Agg(expr.Sum(tenth).Where(v.Lt(5))), volley.ErrDivideByZero)

	base := expr.Count(v).Where(v.Gt(0)).Where(v.Gt(0)).Where(v.Gt(0))
	want(t, p.Agg(base.Where(v.Eq(5)), base.Where(v.Eq(2))), "1 2")
}

func TestChoices(t *testing.T) {
	p := from(tt.JSON("by", tt.Int64, "3, 1, 0, null, 9"), tt.JSON("s", tt.String, "'a rather long text', 'b', null, 'd', 'e'"),
		tt.JSON("list", arrow.ListOf(tt.Int32), "[1, 2, 3], [], null, [4], null"))
	wantAggregates(t, p, "b e [] [1,2,3] 3", expr.ArgMin("s", "by"), expr.ArgMax("s", "by"), expr.ArgMin("list", "by"), expr.ArgMax("list", "by"), expr.ArgMin("by", "s"))
	wantAggregates(t, p, "[4] NULL d", expr.AnyValue("list").Where(col("s").Gt("c")), expr.AnyValue("list").Where(col("by").Eq(0)), expr.AnyValue("s").Where(col("by").IsNull()))
	eachWay(t, p.Agg(expr.AnyValue("list")), func(way string, lines []string, err error) {
		if err != nil || !strings.Contains("[1,2,3] [] [4]", lines[0]) {
			t.Fatal(way, lines, err)
		}
	})
	b := from(tt.JSON("b", tt.Bool, "true, null, false"))
	wantAggregates(t, b, "false true true NULL", expr.BoolAnd("b"), expr.BoolOr("b"), expr.BoolAnd("b").Where(col("b")), expr.BoolOr(nil))
}

// Decimals at the limits of int64, and text that differs only past its first 7 bytes, share a word in a state.
func TestValuesThatShareAWord(t *testing.T) {
	for typ, sorted := range map[arrow.DataType]string{
		tt.Decimal(38, 0): "-36893488147419103232 -9223372036854775809 -9223372036854775808 -1 9223372036854775807 9223372036854775808 36893488147419103232",
		tt.String:         "123456 1234567 1234567- 12345678 12345678901234 123456789012345 123456789012346",
	} {
		values := strings.Fields(sorted)
		for least := range values {
			for greatest := least; greatest < len(values); greatest++ {
				middle := values[(least+greatest)/2]
				p := from(tt.JSON("v", typ, fmt.Sprintf("'%s', null, '%s', '%s'", middle, values[greatest], values[least])))
				results := p.Agg(expr.Min("v").As("a"), expr.QuantileDisc("v", 0.5).As("b"), expr.ArgMax("v", "v").As("c"))
				want(t, results.Select(col("a").Cast(tt.String), col("b").Cast(tt.String), col("c").Cast(tt.String)), values[least]+" "+middle+" "+values[greatest])
			}
		}
	}
}

func TestStatesOfNoRows(t *testing.T) {
	for _, p := range []volley.Plan{ints("1").Filter(col("v").Lt(0)), ints("null"), from(tt.JSON("v", arrow.Null, "null"))} {
		wantAggregates(t, p, "0 0"+strings.Repeat(" NULL", 9), expr.CountDistinct("v"), expr.ApproxCountDistinct("v"), expr.SumDistinct("v"), expr.AnyValue("v"),
			expr.ArgMin("v", "v"), expr.VariancePop("v"), expr.Corr("v", "v"), expr.CovariancePop("v", "v"), expr.Median("v"), expr.QuantileDisc("v", 1), expr.ApproxQuantile("v", 0))
	}
}

func TestAggregateNames(t *testing.T) {
	for text, agg := range map[string]expr.Agg{
		"count(distinct v)":             expr.CountDistinct("v"),
		"count(*) filter (where v > 1)": expr.CountAll().Where(col("v").Gt(1)),
		"quantile(v + 1, 0.25)":         expr.Quantile(col("v").Add(1), 0.25),
		"arg_max(v, v)":                 expr.ArgMax("v", "v"),
	} {
		want(t, ints("1").Agg(agg).Select(text).Agg(expr.CountAll()), "1")
	}
}

func TestBadAggregates(t *testing.T) {
	p := from(tt.JSON("v", tt.Int64, "1"), tt.JSON("s", tt.String, "'a'"), tt.JSON("list", arrow.ListOf(tt.Int32), "[]"))
	for text, bad := range map[string]volley.Plan{
		"stddev_samp needs numbers, not utf8":  p.Agg(expr.StdDev("s")),
		"corr needs numbers":                   p.Agg(expr.Corr("v", "s")),
		"approx_quantile needs numbers":        p.Agg(expr.ApproxQuantile("s", 0.5)),
		"bool_or needs booleans, not int64":    p.Agg(expr.BoolOr("v")),
		"quantile(v, 1.5): the fraction":       p.Agg(expr.Quantile("v", 1.5)),
		"approx_quantile(v, NaN): the fractio": p.Agg(expr.ApproxQuantile("v", math.NaN())),
		"median(list): values of the type":     p.Agg(expr.Median("list")),
		"have no order":                        p.Agg(expr.ArgMin("v", "list")),
		"count(distinct list): values of":      p.Agg(expr.CountDistinct("list")),
		"cannot be compared":                   p.Agg(expr.ApproxCountDistinct("list")),
		"distinct needs an argument":           p.Agg(expr.CountAll().Distinct()),
		"a condition must be boolean":          p.Agg(expr.CountAll().Where(col("v"))),
		"the zero Expr":                        p.Agg(expr.CountAll().Where(expr.Expr{})),
		"Agg: an aggregate is the zero Agg":    p.Agg(expr.Agg{}.Distinct().Where(col("v").Gt(1))),
		"Final: an aggregate is the zero Agg":  p.GroupBy().Final(expr.Agg{}),
		`Distinct: "list" has the type`:        p.Distinct(),
		"Distinct: the input has no columns":   p.Drop("v", "s", "list").Distinct(),
	} {
		_, err := newEngine(t, volley.Config{}).Prepare(bad)
		checkError(t, err, volley.ErrInvalidPlan, text)
	}
}

func TestGrowingStatesKeepToTheBudget(t *testing.T) {
	const rows = 400_000
	p := from(tt.Ints("v", rows, func(row int) int { return row * 7919 })).With(col("v").Mod(5000).As("k"))
	long := expr.When(col("v").Gt(0), strings.Repeat("x", 1000)).End()
	for _, agg := range []expr.Agg{expr.Median("v"), expr.CountDistinct("v"), expr.ApproxCountDistinct("v"), expr.ApproxQuantile("v", 0.5), expr.AnyValue(long), expr.Max(long)} {
		_, err := tt.Read(t, newEngine(t, volley.Config{SpillLimit: -1}).Run(t.Context(), p.GroupBy("k").Agg(agg, expr.CountAll()), volley.MemoryLimit(2<<20)))
		checkError(t, err, volley.ErrMemoryLimit, "aggregate")
	}
}

func TestSmallGroupsHaveSmallStates(t *testing.T) {
	const groups, each = 50_000, 4
	p := from(tt.Ints("v", groups*each, func(row int) int { return row * row }), tt.Ints("k", groups*each, func(row int) int { return row % groups }))
	for _, agg := range []expr.Agg{expr.Median("v"), expr.ApproxCountDistinct("v"), expr.ApproxQuantile("v", 0.5)} {
		_, profile := profiled(t, p.GroupBy("k").Agg(agg.As("a")).Agg(expr.Max("a")), volley.Workers(1))
		if bytes := profile.PeakMemory / groups; bytes > 450 { // about half of it is rows in queues, and the seed moves it by a twentieth
			t.Errorf("%s takes %d bytes for a group of %d rows", agg, bytes, each)
		}
	}
}
