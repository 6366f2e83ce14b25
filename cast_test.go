package volley_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func timestamp(unit arrow.TimeUnit, zone string) arrow.DataType {
	return &arrow.TimestampType{Unit: unit, TimeZone: zone}
}

// strs returns a plan of one string column, s, whose values are written with semicolons between them.
func strs(values string) volley.Plan {
	all := strings.Split(values, "; ")
	return from(tt.Strings("s", len(all), func(row int) string { return all[row] }))
}

func TestCastsOfText(t *testing.T) {
	fixed := arrow.FixedWidthTypes
	for _, c := range []struct {
		to       arrow.DataType
		in, back string
	}{
		{tt.Int16, " 12 ; -2.5; +1e2; 32767.4; 32767.5; 1_0; ; -; .; 1.; 0x10; 1e-999999; 0e999999", "12; -3; 100; 32767; NULL; NULL; NULL; NULL; NULL; 1; NULL; 0; 0"},
		{tt.Uint64, "18446744073709551615; 18446744073709551616; -0.4; -1", "18446744073709551615; NULL; 0; NULL"},
		{tt.Decimal(38, 2), ".005; -0.004; " + strings.Repeat("9", 36) + ".994; " + strings.Repeat("9", 36) + ".995; " + strings.Repeat("0", 60) + "7; 1e60",
			"0.01; 0.00; " + strings.Repeat("9", 36) + ".99; NULL; 7.00; NULL"},
		{tt.Decimal(3, -2), "149; 150; 99950", "100; 200; NULL"},
		{tt.Float64, "0.1; -0; 1e16; 1e-5; NaN; -Infinity; 1e999; 0x1p2; 9007199254740993", "0.1; -0.0; 1e+16; 1e-05; nan; -inf; NULL; NULL; 9007199254740992.0"},
		{fixed.Float16, "0.5; 70000", "0.5; NULL"},
		{tt.Bool, "TRUE; f; 1; no; 2", "true; false; true; false; NULL"},
		{fixed.Date32, "2024-02-29; 2023-02-29; 2023-2-3 23:00:00-05; -0044-03-15; 12345-01-01; 2023-13-01; 23-01-01", "2024-02-29; NULL; 2023-02-03; -0044-03-15; 12345-01-01; NULL; NULL"},
		{timestamp(arrow.Millisecond, ""), "1969-12-31T23:59:59.9999Z; 2000-01-01 00:00+0530; 2000-01-01 24:00; 2000-01-01 ", "1969-12-31 23:59:59.999; 1999-12-31 18:30:00; NULL; 2000-01-01 00:00:00"},
		{timestamp(arrow.Nanosecond, "Europe/Berlin"), "2021-03-28 02:30; 2021-10-31 02:30; 2021-10-31 02:30+01; 1890-01-01; 2300-01-01",
			"2021-03-28 03:30:00+02; 2021-10-31 02:30:00+02; 2021-10-31 02:30:00+01; 1890-01-01 00:00:00+00:53:28; NULL"},
		{fixed.Time32ms, "1:02; 23:59:59.9999; 12:60", "01:02:00; 23:59:59.999; NULL"},
		{fixed.Duration_s, "90m; -1.5s; soon", "1h30m0s; -2s; NULL"},
		{&arrow.FixedSizeBinaryType{ByteWidth: 2}, "é; abc", "é; NULL"},
	} {
		gives(t, strs(c.in), col("s").TryCast(c.to).Cast(tt.String), c.back)
	}
}

func TestCastsOfValues(t *testing.T) {
	p, f := from(floats("f", nil, 1.005, -2.5, 0, 1e19, math.NaN())), col("f")
	gives(t, p, f.TryCast(tt.Decimal(5, 2)).Cast(tt.String), "1.01; -2.50; 0.00; NULL; NULL")
	gives(t, p, f.TryCast(tt.Int64), "1; -3; 0; NULL; NULL")
	gives(t, p, f.TryCast(tt.Uint64), "1; NULL; 0; 10000000000000000000; NULL")
	gives(t, p, f.Cast(tt.Bool).Cast(tt.Decimal(3, 1)).Cast(tt.Float64), "1; 1; 0; 1; 1")
	gives(t, p, f.Mul(1e30).TryCast(arrow.PrimitiveTypes.Float32).IsNull(), "false; false; false; true; false")
	gives(t, p, expr.Lit(nil).Cast(arrow.ListOf(tt.Int16)).Length(), "NULL; NULL; NULL; NULL; NULL")

	at := from(tt.JSON("t", timestamp(arrow.Millisecond, "Asia/Tokyo"), "-1, 54000000"))
	gives(t, at, col("t").Cast(arrow.FixedWidthTypes.Date32), "1970-01-01; 1970-01-02")
	gives(t, at, col("t").Cast(arrow.FixedWidthTypes.Time32s), "08:59:59; 00:00:00")
	gives(t, at, col("t").Cast(timestamp(arrow.Second, "")).Cast(tt.Int64), "-1; 54000")
	gives(t, at, col("t").Cast(arrow.FixedWidthTypes.Date64).Cast(timestamp(arrow.Second, "+01:00")).Epoch(), "-3600; 82800")
}

func TestFailedCasts(t *testing.T) {
	p := from(tt.JSON("s", tt.String, `'1', 'n/a\u001b'`), tt.JSON("n", tt.Int64, "1, 70000"), tt.JSON("b", arrow.BinaryTypes.Binary, "'YQ==', '/w=='"))
	wantError(t, p.Select(col("s").Cast(tt.Int64)), volley.ErrInvalidCast, "cast(s as int64)", `'n/a\x1b'`)
	wantError(t, p.Select(col("n").Cast(tt.Int16)), volley.ErrInvalidCast, "70000")
	wantError(t, p.Select(col("n").Cast(tt.Int16)), volley.ErrOverflow)
	wantError(t, p.Select(col("b").Cast(tt.String)), volley.ErrInvalidCast, "UTF-8")
	wantError(t, p.Select(col("n").IntDiv(0).TryCast(tt.Int16)), volley.ErrDivideByZero)
	refused(t, p, col("n").Cast(nil), "nil")
	refused(t, p, col("n").Cast(arrow.ListOf(tt.Int64)), "cannot be cast")
	refused(t, p, col("n").Cast(tt.Decimal(39, 0)), "decimal(39, 0)")
	refused(t, p, col("s").Cast(timestamp(arrow.Second, "Mars/Olympus")), "Mars/Olympus")
}

func TestOnlyRowsThatCountFail(t *testing.T) {
	b := array.NewInt64Builder(memory.DefaultAllocator)
	b.AppendValues([]int64{25, 1 << 50, -9}, []bool{true, false, true})
	gives(t, from(tt.Column{Name: "n", Array: b.NewArray()}), col("n").Cast(tt.Int16), "25; NULL; -9")

	unused := from(tt.Dictionary(tt.JSON("s", tt.String, "'7', 'n/a'"), "0, 0, null, 0"))
	gives(t, unused, col("s").Cast(tt.Int16), "7; 7; NULL; 7")
	want(t, unused.Filter(col("s").Eq("none")).Select(expr.Lit("x").Cast(tt.Int16)), "")
}

func TestMath(t *testing.T) {
	p := from(tt.JSON("d", tt.Decimal(4, 2), "'99.95', '-0.05'"), tt.JSON("n", tt.Int64, "-9223372036854775808, 15"), floats("f", nil, 1234.5678, -1e300))
	d, n, f := col("d"), col("n"), col("f")
	gives(t, p, d.Round(1).Cast(tt.String), "100.0; -0.1")
	hasType(t, p, d.Round(1), tt.Decimal(4, 1))
	wantInOrder(t, p.Select(f.Round(2), f.Round(-2), f.Round(300)), "1234.57 1200 1234.5678; -1e+300 -1e+300 -1e+300")
	wantInOrder(t, p.Select(d.Sign(), n.Sign(), f.Sign(), f.Ln().IsNaN(), f.Exp().IsFinite()), "1 -1 1 false false; -1 1 -1 true true")
	wantInOrder(t, p.Select(n.BitAnd(6), n.BitNot(), n.ShiftRight(63), n.ShiftLeft(1), n.BitOr(1).BitXor(n)), "0 9223372036854775807 -1 0 1; 6 -16 0 30 0")
	wantError(t, p.Select(n.Abs()), volley.ErrOverflow, "abs(n)")
	wantError(t, p.Select(n.Round(-1)), volley.ErrOverflow, "-9223372036854775808")
	refused(t, p, f.Round(400), "digits")
	refused(t, p, expr.Lit("x").Sqrt(), "must be a number")

	bases := []float64{0, math.Copysign(0, -1), -2, 0.3, 4, 1e200, 1e-200, math.Inf(-1), math.NaN()}
	for _, exponent := range []float64{0, 1, 2, -3, 0.5, -1.5, 1.7, 63.2, 1000, math.NaN()} {
		lines, _ := profiled(t, from(floats("f", nil, bases...)).Select(f.Pow(exponent)))
		for i, x := range bases {
			got, err := strconv.ParseFloat(lines[i], 64)
			if want := math.Pow(x, exponent); err != nil || math.IsNaN(got) != math.IsNaN(want) || got != want && math.Abs(got/want-1) > 1e-13 {
				t.Errorf("%v to the power of %v is %v, want %v", x, exponent, got, want)
			}
		}
	}
	for want, e := range map[string]expr.Expr{
		"3": expr.Lit(1000).Log10(), "10": expr.Lit(1024).Log2(), "-3": expr.Lit(-27).Cbrt(), "135": expr.Lit(1).Atan2(-1).Degrees(),
		"30": expr.Lit(30).Radians().Sin().Asin().Degrees(), "0.5": expr.Lit(0.5).Cos().Acos(), "0.25": expr.Lit(0.25).Tan().Atan(),
		"1": expr.Lit(2).Sinh().Div(expr.Lit(2).Cosh()).Div(expr.Lit(2).Tanh()),
	} {
		gives(t, p.Limit(1), e.Round(9), want)
	}
}
