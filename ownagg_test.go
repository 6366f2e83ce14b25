package volley_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func plus(total *int64, v int64) { *total += v }

func asItIs[T any](v T) (T, error) { return v, nil }

func appendAll[T any](all *[]T, more []T) { *all = append(*all, more...) }

func middle(all []int64) (int64, error) {
	slices.Sort(all)
	defer clear(all) // finish has a copy
	return all[(len(all)-1)/2], nil
}

// best has padding and a bool.
type best struct {
	seen  bool
	by    int64
	value int16
}

func (b *best) add(value int16, by int64) {
	if !b.seen || by > b.by {
		*b = best{true, by, value}
	}
}

func (b *best) merge(other best) { b.add(other.value, other.by) }

var (
	ownSum    = expr.Agg1("total", plus, plus, asItIs[int64])
	ownArgMax = expr.Agg2("best", (*best).add, (*best).merge, func(b best) (int16, error) { return b.value, nil })
	ownMedian = expr.Agg1Slices("middle", appendAll[int64], appendAll[int64], middle)
	ownDot    = expr.Agg2Slices("dot", func(total *int64, a, b []int64) {
		for i := range a {
			*total += a[i] * b[i]
		}
	}, plus, asItIs[int64])

	// The state of this one is replaced, shrinks, and is its result.
	greatest = func(state *[]byte, text []byte) {
		if string(text) > string(*state) {
			*state = text
		}
	}
	ownMax = expr.Agg1("greatest", greatest, greatest, asItIs[[]byte])
)

// ownAndBuiltIn returns aggregates of our own, and built-in ones that give the same.
func ownAndBuiltIn() (own, builtIn []expr.Agg) {
	v, small, text := col("v").NullIf(5), col("v").Mod(100).Cast(tt.Int16), col("v").Cast(tt.String).Cast(arrow.BinaryTypes.Binary)
	for i, pair := range [][2]expr.Agg{
		{ownSum(v), expr.Sum(v)},
		{ownSum(small).Distinct(), expr.SumDistinct(small)},
		{ownSum(v).Where(v.Mod(3).Eq(0)), expr.Sum(v).Where(v.Mod(3).Eq(0))},
		{ownArgMax(small, v), expr.ArgMax(small, v)},
		{ownMedian(v), expr.QuantileDisc(v, 0.5)},
		{ownDot(v, small), expr.Sum(v.Mul(small))},
		{ownMax(text), expr.Max(text)},
	} {
		own, builtIn = append(own, pair[0].As(fmt.Sprint("a", i))), append(builtIn, pair[1].As(fmt.Sprint("a", i)))
	}
	return own, builtIn
}

func TestOwnAggregatesGetWhatBuiltInOnesHave(t *testing.T) {
	rows := 20_000
	if testing.Short() {
		rows = 1200
	}
	p := from(tt.Ints("v", rows, func(row int) int { return row * 7919 % rows }))
	many, few := p.With(col("v").Mod(rows/4).As("k")), p.With(col("v").Mod(3).As("k"))
	keys := from(tt.Ints("k", rows/2, func(row int) int { return row%(rows/6) + rows/8 }))
	joined := func(kind volley.JoinKind, side volley.JoinOption) func(...expr.Agg) volley.Plan {
		return many.Join(keys, kind, volley.Using("k"), side).GroupBy("k").Agg
	}
	staged := func(aggs ...expr.Agg) volley.Plan {
		return many.GroupBy("k", col("v").Mod(7)).Partial(aggs...).GroupBy("k").Combine(aggs...).GroupBy(col("k").Mod(50)).Final(aggs...)
	}
	spill := volley.SpillAfter(int64(rows))
	own, builtIn := ownAndBuiltIn()
	for name, c := range map[string]struct {
		query  func(...expr.Agg) volley.Plan
		option volley.Option
		shows  []string
	}{
		"no keys":             {p.Agg, volley.Without(), nil},
		"no rows":             {p.Filter(col("v").Lt(0)).Agg, volley.Without(), nil},
		"few groups":          {few.GroupBy("k").Agg, volley.Without(), nil},
		"in order":            {many.Sort(expr.Asc("k")).GroupBy("k").Agg, volley.Without(), nil},
		"partitioned":         {many.GroupBy("k").Agg, volley.BatchRows(1 + rows/4000), []string{"groups were partitioned"}},
		"spilled":             {many.GroupBy("k").Agg, spill, []string{"of 64 partitions"}},
		"stored":              {staged, volley.Without(), nil},
		"stored and spilled":  {staged, spill, []string{"of 64 partitions"}},
		"fused, on the probe": {joined(volley.Inner, volley.BuildRight()), volley.Without(), []string{"GroupJoin"}},
		"fused, on the build": {joined(volley.Full, volley.BuildLeft()), volley.Without(), []string{"GroupJoin"}},
		"fused and spilled":   {joined(volley.Left, volley.BuildRight()), spill, []string{"GroupJoin", "spilled"}},
		"fused and stored": {func(aggs ...expr.Agg) volley.Plan {
			return many.Join(keys, volley.Inner, volley.Using("k"), volley.BuildRight()).GroupBy("k").Partial(aggs...).GroupBy().Final(aggs...)
		}, volley.Without(), []string{"GroupJoin"}},
	} {
		wanted, _ := profiled(t, c.query(builtIn...))
		got, profile := profiled(t, c.query(own...), volley.BatchRows(rows/25), c.option)
		slices.Sort(wanted)
		if slices.Sort(got); len(got) == 0 || !slices.Equal(got, wanted) {
			t.Errorf("%s: the %d rows differ from the %d wanted", name, len(got), len(wanted))
		}
		for _, text := range c.shows {
			if shown := profile.String(); !strings.Contains(shown, text) || strings.Contains(shown, "not fused") {
				t.Errorf("%s: there is no %q in\n%s", name, text, shown)
			}
		}
	}
}

func TestOwnAggregateResults(t *testing.T) {
	p := from(tt.JSON("k", tt.Int64, "1, 1, 2, 3"), tt.JSON("v", tt.Int32, "4, 6, null, 0"), tt.JSON("s", tt.String, "'', 'a', null, ''"))
	unlessZero := expr.Agg1("total", plus, plus, func(total int64) (expr.Null[string], error) {
		return expr.Null[string]{Value: fmt.Sprint(total), Valid: total != 0}, nil
	})
	asTime := expr.Agg1("t", plus, plus, func(total int64) (time.Time, error) { return time.Unix(total, 0), nil }, expr.Returns(arrow.FixedWidthTypes.Timestamp_ns))
	want(t, p.GroupBy("k").Agg(ownSum("v").As("a"), unlessZero("v").As("b"), ownMax("s"), asTime("v")),
		"1 10 10 YQ== 1970-01-01T00:00:10Z; 2 NULL NULL NULL NULL; 3 0 NULL  1970-01-01T00:00:00Z")
	if text := ownSum("v").Distinct().String(); text != "total(distinct v)" {
		t.Error(text)
	}
}

func TestOwnStatesAreInTheBudget(t *testing.T) {
	rows := from(tt.Ints("v", 1000, rowNumber), tt.Ints("k", 1000, func(int) int { return 0 }))
	engine := newEngine(t, volley.Config{MemoryLimit: 2 << 20})
	for _, p := range []volley.Plan{
		rows.Join(rows.Select(col("v").As("w")), volley.Cross).Agg(ownMedian("v")),
		rows.Join(rows.Select("k"), volley.Inner, volley.Using("k")).GroupBy("k").Agg(ownMedian("v")),
	} {
		_, err := tt.Read(t, engine.Run(t.Context(), p))
		checkError(t, err, volley.ErrMemoryLimit, "middle(v)")
	}
}

func TestOwnAggregateErrors(t *testing.T) {
	p, explode := from(tt.Ints("v", 4, rowNumber)), func(*int64, int64) { panic("boom") }
	merged := func(a expr.Agg) volley.Plan { return p.GroupBy("v").Partial(a).GroupBy().Final(a) }
	wantError(t, p.Agg(expr.Agg1("f", explode, plus, asItIs[int64])("v")), nil, "aggregate f(v): panic: boom")
	wantError(t, merged(expr.Agg1("f", plus, explode, asItIs[int64])("v")), nil, "aggregate f(v): panic: boom")
	wantError(t, p.Agg(expr.Agg1("f", plus, plus, func(int64) (int, error) { panic("boom") })("v")), nil, "aggregate f(v): panic: boom")
	wantError(t, p.Agg(expr.Agg1("f", plus, plus, func(int64) (int, error) { return 0, errors.ErrUnsupported })("v")), errors.ErrUnsupported, "f(v)")
}

func TestOwnStoredStatesAreChecked(t *testing.T) {
	p := from(tt.JSON("v", tt.Int16, "3"))
	for _, c := range []struct {
		agg       expr.Agg
		payload   string
		malformed []string
	}{
		{ownArgMax("v", 7), "02" + "01" + "0700000000000000" + "0300", []string{"", "01", "0201", "02020700000000000000" + "0300", "0000"}},
		{ownMedian("v"), "02" + "0300000000000000", []string{"030300000000000000", "ffffffffffffffff7f", "0100"}},
	} {
		s := sample{agg: c.agg}
		for record, err := range newEngine(t, volley.Config{}).Run(t.Context(), p.GroupBy().Partial(c.agg)) {
			if err != nil {
				t.Fatal(err)
			}
			s.field, s.state = record.Schema().Field(0), slices.Clone(record.Column(0).(*array.Binary).Value(0))
		}
		if got := hex.EncodeToString(s.payload()); got != c.payload {
			t.Errorf("%v is stored as %s, not %s", c.agg, got, c.payload)
		}
		for _, text := range c.malformed {
			payload, _ := hex.DecodeString(text)
			wantError(t, s.with(s.state, s.sealed(payload)).Final(c.agg), volley.ErrCorrupt, "malformed")
		}
	}
}

func withState[S any](opts ...expr.FuncOption) expr.Agg {
	return expr.Agg1("f", func(*S, int) {}, func(*S, S) {}, func(S) (int, error) { return 0, nil }, opts...)("v")
}

func TestOwnAggregatesAreCheckedInPrepare(t *testing.T) {
	p := from(tt.Ints("v", 4, rowNumber))
	for text, a := range map[string]expr.Agg{
		"cannot hold a map[int]int": withState[map[int]int](),
		"cannot hold a string":      withState[[]string](),
		"cannot hold a []int":       withState[struct{ all []int }](),
		"cannot hold a *int":        withState[[2]*int](),
		"cannot hold a time.Time":   withState[time.Time](),
		"has 0 bytes":               withState[struct{}](),
		"has 4097 bytes":            withState[[4097]byte](),
		"is nil":                    expr.Agg1("f", plus, nil, asItIs[int64])("v"),
		"cannot take an expr.Null":  expr.Agg1("f", func(*int64, expr.Null[int]) {}, plus, asItIs[int64])("v"),
		"must be int64":             ownSum(expr.Lit(1.5)),
	} {
		_, err := newEngine(t, volley.Config{}).Prepare(p.Agg(a))
		checkError(t, err, volley.ErrInvalidPlan, text)
	}

	stored := p.GroupBy().Partial(withState[int64]().As("a")).GroupBy()
	want(t, stored.Final(withState[int64]().As("a")), "0")
	for _, other := range []expr.Agg{withState[int64](expr.StateVersion(1)), withState[float64](), withState[[]int64](), ownSum("v"), expr.Sum("v")} {
		_, err := newEngine(t, volley.Config{}).Prepare(stored.Final(other.As("a")))
		checkError(t, err, volley.ErrInvalidPlan, `holds states of "f" version 0 int64 (int64)`)
	}
}
