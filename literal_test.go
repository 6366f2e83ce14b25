package volley_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func TestLiteralsAreCopied(t *testing.T) {
	n, raw := 1, json.RawMessage("a")
	p := from(tt.JSON("n", tt.Int64, "1"), tt.JSON("s", tt.String, "'a'")).
		Select(col("n").Eq(&n), col("n").In([]*int{&n, nil}), col("s").Eq(raw), col("s").In(&raw))
	n, raw[0] = 2, 'b'
	want(t, p, "true true true true")
}

func TestTextOfLiterals(t *testing.T) {
	type name string
	cycle := map[string]any{}
	cycle["self"] = cycle
	if got, text := expr.Coalesce(name("it's\x1b"), cycle).String(), `coalesce('it''s\x1b', <map[string]interface {}>)`; got != text {
		t.Errorf("got %s, want %s", got, text)
	}
	wantError(t, from(tt.JSON("n", tt.Int64, "1")).Select(col("n").In(cycle)), volley.ErrInvalidPlan, "cannot be a value")
}

func TestLiteralsOfMonths(t *testing.T) {
	months, quarter := arrow.FixedWidthTypes.MonthInterval, arrow.MonthInterval(3)
	p, m := from(tt.JSON("m", months, `{"months": 3}, {"months": 4}`)), col("m")
	wantInOrder(t, p.Select(m.Eq(quarter), m.In(&quarter)), "true true; false false")
	wantError(t, p.Filter(m.Eq(expr.Interval(3, 1, 0))), volley.ErrInvalidPlan, "cannot be compared")
	if lines, _ := profiled(t, p.Filter(m.Eq(expr.Param("p", months))), volley.Bind("p", quarter)); len(lines) != 1 {
		t.Errorf("got %v, want one row", lines)
	}
}

func TestTypesThatArrowDoesNotAllow(t *testing.T) {
	p := from(tt.JSON("n", tt.Int64, "1"))
	for _, bad := range []arrow.DataType{
		&arrow.Time32Type{Unit: arrow.Nanosecond}, &arrow.Time64Type{Unit: arrow.Second}, &arrow.Decimal32Type{Precision: 20},
		tt.Decimal(10, 1<<30), &arrow.FixedSizeBinaryType{ByteWidth: -1},
	} {
		wantError(t, p.Select(expr.Param("p", bad)), volley.ErrInvalidPlan, "not a valid type")
		wantError(t, p.Select(expr.Lit(nil).Cast(bad)), volley.ErrInvalidPlan, "not a valid type")
	}
	want(t, p.Select(expr.Lit(nil).Cast(&arrow.Decimal256Type{Precision: 50, Scale: 45})), "NULL")
}

func TestADateAndATimestampMakeATimestamp(t *testing.T) {
	dates := from(tt.JSON("k", arrow.FixedWidthTypes.Date64, "86400000"))
	times := from(tt.JSON("k", arrow.FixedWidthTypes.Timestamp_s, "5"))
	want(t, dates.Join(times, volley.Full, volley.Using("k")).Select(col("k").Epoch()), "5; 86400")
	want(t, times.Join(dates, volley.Full, volley.Using("k")), "1970-01-01T00:00:05Z; 1970-01-02T00:00:00Z")
}

func TestDecimalsAtTheirLimits(t *testing.T) {
	p := from(tt.JSON("a", tt.Decimal(3, -2), "'100'"), tt.JSON("b", tt.Decimal(38, 38), "'0.5'"))
	wantError(t, p.Select(col("a").IntDiv(col("b"))), volley.ErrOverflow)
	wantError(t, p.Select(col("a").Neg().Mod(col("b"))), volley.ErrOverflow)
	want(t, p.Select(col("a").Gt(col("b"))), "true")
	wantError(t, volley.From(scan.Structs([]struct{ D decimal.Decimal64 }{{math.MinInt64}})), volley.ErrOverflow)
}
