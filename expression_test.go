package volley_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func floats(name string, valid []bool, values ...float64) tt.Column {
	b := array.NewFloat64Builder(memory.DefaultAllocator)
	b.AppendValues(values, valid)
	return tt.Column{Name: name, Array: b.NewArray()}
}

func TestOverflow(t *testing.T) {
	p := from(tt.JSON("a", tt.Int64, "1, 5000000000"), tt.JSON("u", tt.Uint64, "1, 2"))
	wantError(t, p.Select(col("a").Mul(4_000_000_000)), volley.ErrOverflow, "a * 4000000000", "int64")
	wantError(t, p.Select(col("u").Sub(2)), volley.ErrOverflow, "uint64")
	wantError(t, p.Select(expr.Lit(math.MinInt64).IntDiv(col("a").Sub(2))), volley.ErrOverflow)
	wantError(t, p.Select(col("a").Mod(col("u").Sub(1))), volley.ErrDivideByZero, "a % (u - 1)")
	wantError(t, p.Select(col("a").Div(0)), volley.ErrDivideByZero)
	wantInOrder(t, p.Select(col("a").Div(col("a").Mul(0.5).Mul(0)), col("u").Add(-3)), "+Inf -2; +Inf -1")
}

func TestOnlyTheFinalSumMustFit(t *testing.T) {
	e37 := strings.Repeat("0", 37)
	sum := func(digits ...string) volley.Plan {
		var batches []arrow.RecordBatch
		for _, d := range digits { // far enough apart to be on different workers
			batches = append(batches, tt.Batch(tt.JSON("v", tt.Decimal(38, 0), "'"+d+e37+"'"+strings.Repeat(", null", 11))))
		}
		return fromBatches(batches...).Agg(expr.Sum("v"))
	}
	wantError(t, sum("6", "6"), volley.ErrOverflow, "sum(v)")
	wantError(t, sum("9", "9", "9", "9"), volley.ErrOverflow) // wraps past 2^128 into range
	want(t, sum("9", "9", "-9").Select(col("sum(v)").Eq(expr.Decimal("9"+e37))), "true")
	want(t, sum("9", "9", "9", "9", "-9", "-9", "-9", "-9"), "0")

	p := from(tt.JSON("v", tt.Int64, "9223372036854775807, 9223372036854775807, -9223372036854775807"))
	want(t, p.Agg(expr.Sum("v")), "9223372036854775807")
	wantError(t, p.Filter(col("v").Gt(0)).Agg(expr.Sum("v")), volley.ErrOverflow)
}

func TestAvgOfNarrowDecimals(t *testing.T) {
	p := from(tt.JSON("v", &arrow.Decimal32Type{Precision: 9}, "'900000000', '900000000', '900000000'"))
	want(t, p.Agg(expr.Avg("v")), "9e+08")
}

func TestAggregatesOfNoRows(t *testing.T) {
	p := from(tt.JSON("v", tt.Int64, "1"), tt.JSON("s", tt.String, "'a'")).Filter(col("v").Gt(1))
	want(t, p.Agg(expr.CountAll(), expr.Count("v"), expr.Sum("v"), expr.Avg("v"), expr.Min("v"), expr.Max("s")), "0 0 NULL NULL NULL NULL")
	want(t, p.GroupBy("v").Agg(expr.CountAll()), "")
}

func TestGuards(t *testing.T) {
	p, guard, quotient := from(tt.JSON("d", tt.Int64, "4, 0")), col("d").Ne(0), expr.Lit(8).IntDiv(col("d"))
	want(t, p.Filter(guard, quotient.Gt(1)), "4")
	want(t, p.Filter(guard).Filter(quotient.Gt(1), col("d").Lt(100)), "4")
	want(t, p.Filter(guard).With(quotient.As("q")).Filter(col("q").Gt(1)), "4 2")
	wantInOrder(t, p.Select(guard.And(quotient.Gt(1)), guard.Not().Or(quotient.Gt(5))), "true false; false true")

	// The row with 0 joins nothing, so it is not divided by, above the join or for a later join's runtime filter.
	joined := p.Join(from(tt.JSON("d", tt.Int64, "4")), volley.Inner, volley.Using("d"), volley.BuildRight())
	want(t, joined.Filter(quotient.Gt(1)), "4")
	want(t, joined.Join(from(tt.JSON("q", tt.Int64, "2")), volley.Inner, volley.On(quotient, "q"), volley.BuildRight()), "4 2")
}

func TestZerosAndNaNsAsKeys(t *testing.T) {
	p := from(floats("f", []bool{true, true, true, true, false}, 0, math.Copysign(0, -1), math.NaN(), math.Copysign(math.NaN(), -1), 0))
	want(t, p.GroupBy("f").Agg(expr.CountAll()).Select("count(*)"), "2; 2; 1")
	want(t, p.Join(p, volley.Inner, volley.Using("f")).Agg(expr.CountAll()), "8")
	want(t, p.Filter(col("f").Gt(math.Inf(1))).Agg(expr.CountAll()), "2")
}

func TestLiteralsTakeTheOtherType(t *testing.T) {
	p := from(
		tt.JSON("price", tt.Decimal(15, 2), "'0.05', '0.07', '0.08'"),
		tt.JSON("day", arrow.FixedWidthTypes.Date32, "'2026-02-28', '2026-03-01', '2026-03-02'"),
		tt.JSON("at", &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "UTC"}, "1, 2, 3"),
		tt.JSON("small", arrow.PrimitiveTypes.Uint8, "0, 200, 255"))
	count := func(condition expr.Expr, rows string) {
		t.Helper()
		want(t, p.Filter(condition).Agg(expr.CountAll()), rows)
	}
	count(col("price").Between(0.05, 0.07), "2")
	count(col("price").Lt(0.0701), "2")
	count(col("day").Ge("2026-03-01"), "2")
	count(col("day").Gt(time.Date(2026, 2, 28, 0, 0, 1, 0, time.UTC)), "2")
	count(col("at").Gt(time.Unix(0, 1_500_000)), "2")
	count(col("at").Lt(expr.Date("1970-01-02")), "3")
	count(col("small").Lt(256), "3")
	count(col("small").Gt(-1), "3")
	count(col("small").Lt(200.5), "2")
	wantInOrder(t, p.Select(col("price").Mul(0.5), expr.Lit(1).Sub(col("price")), col("price").Mod(0.03)), "0.025 0.95 0.02; 0.035 0.93 0.01; 0.04 0.92 0.02")
}

func TestUsingGivesKeysFirstInACommonType(t *testing.T) {
	left := from(tt.JSON("a", tt.String, "'x', 'y'"), tt.JSON("k", tt.Int16, "1, 2"))
	right := from(tt.JSON("b", tt.String, "'z'"), tt.JSON("k", tt.Uint64, "2"))
	p := left.Join(right, volley.Inner, volley.Using("k"))
	want(t, p, "2 y z")
	stmt, err := newEngine(t, volley.Config{}).Prepare(p)
	if err != nil || !arrow.TypeEqual(stmt.Schema().Field(0).Type, tt.Decimal(20, 0)) {
		t.Errorf("got %v and the error %v", stmt.Schema(), err)
	}
}

func TestLongChainOfOr(t *testing.T) {
	chain := col("v").Eq(0)
	for i := 1; i < 10_000; i++ {
		chain = chain.Or(col("v").Eq(3 * i))
	}
	lines, _ := profiled(t, from(tt.Ints("v", 3000, rowNumber)).Filter(chain).Agg(expr.CountAll()))
	if lines[0] != "1000" {
		t.Errorf("got %v", lines)
	}
}

func TestChainOfProjectionsDoesNotExplode(t *testing.T) {
	p := from(floats("x", nil, 1, -1))
	for range 100 {
		p = p.With(col("x").Add(col("x")).As("x"))
	}
	want(t, p.Filter(col("x").Gt(0)).Join(from(floats("x", nil, 0x1p100)), volley.Inner, volley.Using("x"), volley.BuildRight()).Agg(expr.CountAll()), "1")
}
