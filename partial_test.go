package volley_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// shard returns rows in the groups 0 and 1, of which only the first has values. All sums and means of them are exact.
func shard(first, rows int) volley.Plan {
	n := col("n")
	small := n.Mod(4)
	return from(tt.Ints("n", rows, func(row int) int { return first + row })).Select(
		expr.Lit(0).As("k"), n, small.As("i"), small.Cast(tt.Uint64).As("u"), small.Div(2).As("f"), small.Cast(arrow.PrimitiveTypes.Float32).As("g"), small.Eq(0).As("b"),
		small.Mul(expr.Decimal("-4000000000000000000.5")).Cast(tt.Decimal(30, 1)).As("d"), small.Mul(4999).Mul(small.Mul(999)).Cast(tt.String).As("s"),
		expr.Lit("2024-02-29").Cast(arrow.FixedWidthTypes.Timestamp_us).As("t"), expr.Lit([]byte("abc")).Cast(&arrow.FixedSizeBinaryType{ByteWidth: 3}).As("x"),
	).Join(from(tt.JSON("k", tt.Int64, "0, 1"), tt.JSON("list", arrow.ListOf(tt.Int32), "[7, 8], null")), volley.Right, volley.Using("k"))
}

// everyState has each kind of state, and each form of value. The stored file has one column for each, so it may only grow by a new file.
var everyState = []expr.Agg{
	expr.CountAll(), expr.Count("list"), expr.Sum("i"), expr.Sum("u"), expr.Sum("d"), expr.Sum("f"), expr.Avg("f"), expr.Avg("i").Where(col("b").Not()),
	expr.Min("f"), expr.Min("g"), expr.Max("u"), expr.Min("d"), expr.Max("s"), expr.Max("t"), expr.Min("x"), expr.BoolOr("b"),
	expr.AnyValue("x"), expr.AnyValue("list"), expr.ArgMin("s", "d"), expr.ArgMax("list", "n"),
	expr.VariancePop("i"), expr.Corr("i", "f"), expr.Median("f").Where(col("n").Lt(9)), expr.QuantileDisc("s", 1).Where(col("n").Lt(9)), expr.QuantileDisc("d", 0).Where(col("n").Lt(9)),
	expr.CountDistinct("s"), expr.SumDistinct("d"), expr.CovariancePop("i", "f").Distinct(),
	expr.ApproxQuantile("f", 0.9), expr.ApproxCountDistinct("n"), expr.ApproxCountDistinct("s"), expr.ApproxCountDistinct("d"), expr.ApproxCountDistinct("f"),
}

// storedStates runs a plan, and returns its result as an IPC stream.
func storedStates(t *testing.T, p volley.Plan) []byte {
	var batches []arrow.RecordBatch
	for record, err := range newEngine(t, volley.Config{}).Run(t.Context(), p) {
		if err != nil {
			t.Fatal(err)
		}
		record.Retain()
		defer record.Release()
		batches = append(batches, record)
	}
	return ipcBytes(t, true, batches)
}

func fromStream(t *testing.T, stream []byte) volley.Plan {
	_, batches := tt.ReadIPC(t, stream)
	return fromBatches(batches...)
}

// wantFinal checks that states finish as the rows do, but for the last digits of floats.
func wantFinal(t *testing.T, states, rows volley.Plan) {
	t.Helper()
	direct, _ := profiled(t, rows.GroupBy("k").Agg(everyState...).Sort(asc("k")))
	eachWay(t, states.GroupBy("k").Final(everyState...).Sort(asc("k")), func(way string, lines []string, err error) {
		t.Helper()
		same := func(a, b string) bool {
			var x, y float64
			_, err := fmt.Sscan(a+" "+b, &x, &y)
			return a == b || err == nil && math.Abs(x) < 2 && math.Abs(x-y) < 1e-12
		}
		if err != nil || !slices.EqualFunc(strings.Fields(strings.Join(lines, " ")), strings.Fields(strings.Join(direct, " ")), same) {
			t.Fatalf("%s: got %q and the error %v, want %q", way, lines, err, direct)
		}
	})
}

func TestShardsCombineInLevels(t *testing.T) {
	var rows, racks []volley.Plan
	for rack := range 2 {
		var states []volley.Plan
		for i := range 3 {
			p := shard(600*rack+100*i, []int{4, 200, 500}[i])
			rows, states = append(rows, p), append(states, fromStream(t, storedStates(t, p.GroupBy("k").Partial(everyState...))))
		}
		racks = append(racks, fromStream(t, storedStates(t, volley.Union(states...).GroupBy("k").Combine(everyState...))))
	}
	wantFinal(t, volley.Union(racks...), volley.Union(rows...))
}

// The file was written by version 1, as storedStates of the plan below, and must never be written anew.
func TestStatesOfVersion1(t *testing.T) {
	rows := shard(0, 1000)
	stored, err := os.ReadFile("testdata/states-v1.arrows")
	if err != nil {
		t.Fatal(err)
	}
	wantFinal(t, fromStream(t, stored), rows)
	// Sketches of the same values must also still hash alike.
	wantFinal(t, volley.Union(fromStream(t, stored), rows.GroupBy("k").Partial(everyState...)), volley.Union(rows, rows))
}

func TestOneStateGivesAnyQuantile(t *testing.T) {
	states := ints("1, 2, 3, 4").GroupBy().Partial(expr.ApproxQuantile("v", 0.5).As("p50"))
	want(t, states.With(col("p50").As("p99")).GroupBy().Final(expr.ApproxQuantile("v", 0.5).As("p50"), expr.ApproxQuantile("v", 0.99).As("p99")), "2 4")
}

func TestOnlyTheFinalTotalMustFit(t *testing.T) {
	sum := expr.Sum("v")
	states := func(values string) volley.Plan { return ints(values).GroupBy().Partial(sum) }
	high := states("9223372036854775807, 9223372036854775807")
	want(t, volley.Union(high, states("-9223372036854775807")).GroupBy().Final(sum), "9223372036854775807")
	wantError(t, high.GroupBy().Final(sum), volley.ErrOverflow)
}

func TestStatesOfSomethingElse(t *testing.T) {
	sum, list := expr.Sum("v").As("a"), expr.AnyValue("list").As("a")
	states, lists := ints("1").GroupBy().Partial(sum), shard(0, 1).GroupBy().Partial(list)
	for text, bad := range map[string]volley.Plan{
		"holds states of sum(int64), not of avg(v)":          states.GroupBy().Final(expr.Avg("v").As("a")),
		"holds states of sum(int64), not of sum(distinct v)": states.GroupBy().Combine(sum.Distinct()),
		"holds states of count(), not of count(v)":           ints("1").GroupBy().Partial(expr.CountAll().As("a")).GroupBy().Final(expr.Count("v").As("a")),
		`no column "sum(v)"`:                                 states.GroupBy().Final(expr.Sum("v")),
		`column "a" does not hold states`:                    from(tt.JSON("a", arrow.BinaryTypes.Binary, "''")).GroupBy().Final(sum),
		`no column "a.value"`:                                lists.Select("a").GroupBy().Final(list),
		"which is not nested":                                lists.With(expr.Lit(1).As("a.value")).GroupBy().Final(list),
	} {
		_, err := newEngine(t, volley.Config{}).Prepare(bad)
		checkError(t, err, volley.ErrInvalidPlan, text)
	}
	for _, other := range []volley.Plan{
		ints("1").GroupBy().Partial(expr.Avg("v").As("a")),
		from(tt.JSON("v", tt.Decimal(9, 2), "'1'")).GroupBy().Partial(sum),
		from(tt.JSON("v", tt.Int32, "1")).GroupBy().Partial(sum),
	} {
		wantError(t, volley.Union(states, other).GroupBy().Final(sum), volley.ErrCorrupt, "sum(int64)", "another aggregate, or of other types")
	}
}
