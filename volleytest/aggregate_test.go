package volleytest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/volleytest"
)

func TestBuiltInAggregatesPass(t *testing.T) {
	id, x := expr.Col("id"), expr.Col("x")
	finite, shuffled := expr.When(x.IsFinite(), x).End(), id.Mul(7).Mod(101)
	aggs := []expr.Agg{
		expr.Sum("id"), expr.Median("x"), expr.CountDistinct("s"), expr.ArgMax("list", shuffled),
		expr.CountAll(), expr.Count("list"), expr.ApproxCountDistinct("s"), expr.Sum(finite), expr.SumDistinct("x"),
		expr.Avg("id"), expr.AvgDistinct(finite), expr.Min("s"), expr.Max("x"), expr.AnyValue(id.Mul(0)), expr.ArgMin("s", shuffled),
		expr.BoolAnd(x.Lt(6)), expr.BoolOr(x.Gt(6)), expr.Variance(finite), expr.VariancePop("id"), expr.StdDev("id"), expr.StdDevPop(finite),
		expr.Covariance(finite, "id"), expr.CovariancePop("id", finite), expr.Corr(shuffled, "id"),
		expr.Quantile("id", 0.9), expr.QuantileDisc("s", 0.3), expr.ApproxQuantile("id", 0.5), expr.Sum("id").Where(x.Gt(3)),
	}
	if testing.Short() {
		aggs = aggs[:4]
	}
	for _, agg := range aggs {
		if err := volleytest.TestAggregate(t.Context(), agg, sample()); err != nil {
			t.Errorf("%v: %v", agg, err)
		}
	}
}

type mean struct{ sum, count float64 }

func (m *mean) add(v float64)           { m.sum, m.count = m.sum+v, m.count+1 }
func (m *mean) merge(other mean)        { m.sum, m.count = m.sum+other.sum, m.count+other.count }
func (m mean) finish() (float64, error) { return m.sum / m.count, nil }
func (m mean) total() (float64, error)  { return m.sum, nil }

func TestBrokenAggregatesAreCaught(t *testing.T) {
	const merging, order = "merging states is like", "the order of the rows"
	var calls float64
	appendAll := func(all *[]int, more []int) { *all = append(*all, more...) }
	for name, c := range map[string]struct {
		agg     func(any) expr.Agg
		promise string
	}{
		"nothing":                  {expr.Agg1("f", (*mean).add, (*mean).merge, mean.finish), "<nil>"},
		"merge forgets a field":    {expr.Agg1("f", (*mean).add, func(m *mean, o mean) { m.sum += o.sum }, mean.finish), merging},
		"merge is a mean of means": {expr.Agg1("f", (*mean).add, func(m *mean, o mean) { *m = mean{m.sum/m.count + o.sum/o.count, 2} }, mean.finish), merging},
		"add keeps the last row":   {expr.Agg1("f", func(m *mean, v float64) { *m = mean{v, 1} }, (*mean).merge, mean.finish), order},
		"merge skips its equal": {expr.Agg1("f", (*mean).add, func(m *mean, o mean) {
			if *m != o {
				m.merge(o)
			}
		}, mean.total), "a state with itself"},
		"finish has a state of its own": {expr.Agg1("f", (*mean).add, (*mean).merge, func(mean) (float64, error) { calls++; return calls, nil }), "the same result each time"},
		"add takes only a run's first":  {expr.Agg1Slices("f", func(m *mean, run []float64) { m.add(run[0]) }, (*mean).merge, mean.total), "the same result each time"},
		"merge leaves a list unsorted": {expr.Agg1("f", func(all *[]int, v int) { *all = append(*all, v); slices.Sort(*all) }, appendAll,
			func(all []int) (int, error) { return all[0], nil }), merging},
		"merge panics": {expr.Agg1("f", (*mean).add, func(*mean, mean) { panic("boom") }, mean.finish), "panic: boom"},
	} {
		if err := volleytest.TestAggregate(t.Context(), c.agg("id"), sample()); !strings.Contains(fmt.Sprint(err), c.promise) {
			t.Errorf("%s: got %v, want an error with %q", name, err, c.promise)
		}
	}
	if volleytest.TestAggregate(t.Context(), expr.CountAll(), sample().NewSlice(0, 1)) == nil {
		t.Error("one row was enough")
	}
}
