package volley_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func itself[T any](v T) T { return v }

// throughGo passes a column through a Go type, with and without expr.Null.
func throughGo[T any](t *testing.T, typ arrow.DataType, values, rows string, opts ...expr.FuncOption) {
	t.Helper()
	p := from(tt.JSON("v", typ, values))
	wantInOrder(t, p.Select(expr.Func1("f", itself[T], opts...)(col("v"))), rows)
	wantInOrder(t, p.Select(expr.Func1("f", itself[expr.Null[T]], opts...)(col("v"))), rows)
}

func TestOwnFunctionTypes(t *testing.T) {
	type (
		userID int32
		name   string
		flag   bool
	)
	money, seconds := tt.Decimal(38, 2), arrow.FixedWidthTypes.Timestamp_s
	throughGo[int8](t, tt.Int64, "-128, null, 127", "-128; NULL; 127")
	throughGo[int](t, tt.Int16, "1, null", "1; NULL")
	throughGo[uint16](t, tt.Int32, "65535, null", "65535; NULL")
	throughGo[uint64](t, tt.Uint64, "'18446744073709551615', null", "18446744073709551615; NULL")
	throughGo[userID](t, tt.Int64, "null, 7", "NULL; 7")
	throughGo[float32](t, tt.Float64, "1.5, null", "1.5; NULL")
	throughGo[float64](t, tt.Decimal(5, 2), "'1.25', null", "1.25; NULL")
	throughGo[flag](t, tt.Bool, "true, null, false, true", "true; NULL; false; true")
	throughGo[name](t, arrow.BinaryTypes.StringView, "'é', null, '', 'longer than twelve bytes'", "é; NULL; ; longer than twelve bytes")
	throughGo[[]byte](t, tt.String, "'abc', null", "YWJj; NULL")
	throughGo[string](t, arrow.Null, "null", "NULL")
	throughGo[time.Duration](t, arrow.FixedWidthTypes.Duration_ms, "2, null", "2000000ns; NULL")
	throughGo[arrow.Date32](t, arrow.FixedWidthTypes.Date32, "'1969-12-31', null", "1969-12-31; NULL")
	throughGo[time.Time](t, arrow.FixedWidthTypes.Date32, "'1969-12-31', null", "1969-12-31T00:00:00Z; NULL")
	throughGo[time.Time](t, arrow.FixedWidthTypes.Timestamp_ns, "-1, null", "1969-12-31T23:59:59.999999Z; NULL")
	throughGo[time.Time](t, seconds, "1, null", "1970-01-01T00:00:01Z; NULL", expr.Returns(arrow.FixedWidthTypes.Timestamp_ns))
	throughGo[int64](t, arrow.FixedWidthTypes.Timestamp_ms, "2500, null", "1970-01-01T00:00:02Z; NULL", expr.Takes(seconds), expr.Returns(seconds))
	throughGo[decimal128.Num](t, tt.Decimal(30, 1), "'-1.5', null, '1e25'", "-1.5; NULL; 10000000000000000000000000", expr.Takes(money), expr.Returns(money))

	zoned := from(tt.JSON("v", &arrow.TimestampType{Unit: arrow.Second, TimeZone: "+05:30"}, "0"))
	wantInOrder(t, zoned.Select(expr.Func1("clock", func(t time.Time) string { return t.Format("15:04") })(col("v"))), "05:30")
}

func TestOwnFunctionForms(t *testing.T) {
	const rows = 1500 // several pieces
	a, b, c := col("a"), col("b").NullIf("3"), col("a").Mod(3).Eq(0)
	p := from(tt.Ints("a", rows, rowNumber), tt.Strings("b", rows, func(row int) string { return strconv.Itoa(row % 7) }))
	one, two := func(a int) bool { return a%5 == 0 }, func(a int, b string) string { return b + strconv.Itoa(a) }
	three := func(a int, b []byte, c bool) int { return map[bool]int{true: a, false: len(b)}[c] }
	ones, twos, threes := []expr.Expr{
		a.Mod(5).Eq(0), expr.Func1("f", one)(a),
		expr.Func1Err("f", func(a int) (bool, error) { return one(a), nil })(a),
		expr.Func1Slices("f", func(out []bool, a []int) error {
			for i := range out {
				if one(a[i]) { // the rest start as zero
					out[i] = true
				}
			}
			return nil
		})(a),
	}, []expr.Expr{
		b.Concat(a.Cast(tt.String)), expr.Func2("f", two)(a, b),
		expr.Func2Err("f", func(a int, b string) (string, error) { return two(a, b), nil })(a, b),
		expr.Func2Slices("f", func(out []string, a []int, b []string) error {
			for i := range out {
				out[i] = two(a[i], b[i])
			}
			return nil
		})(a, b),
	}, []expr.Expr{
		expr.When(b.IsNull(), nil).When(c, a).Else(1), expr.Func3("f", three)(a, b, c),
		expr.Func3Err("f", func(a int, b []byte, c bool) (int, error) { return three(a, b, c), nil })(a, b, c),
		expr.Func3Slices("f", func(out, a []int, b [][]byte, c []bool) error {
			for i := range out {
				out[i] = three(a[i], b[i], c[i])
			}
			return nil
		})(a, b, c),
	}
	for _, forms := range [][]expr.Expr{ones, twos, threes} {
		wanted, _ := profiled(t, p.Select(forms[0]))
		for i, form := range forms[1:] {
			if got, _ := profiled(t, p.Select(form)); !slices.Equal(got, wanted) {
				t.Errorf("form %d of %v differs from %v", i, form, forms[0])
			}
		}
	}
}

func TestOwnFunctionNulls(t *testing.T) {
	p := from(tt.JSON("a", tt.Int64, "1, null, 3, null"), tt.JSON("b", tt.Int64, "10, 20, null, null"))
	orZero := expr.Func2("f", func(a int, b expr.Null[int]) int { return a + b.Value })
	wantInOrder(t, p.Select(orZero(col("a"), col("b"))), "11; NULL; 3; NULL")
	wantInOrder(t, p.Select(orZero(col("a"), expr.Lit(nil))), "1; NULL; 3; NULL")
	wantInOrder(t, p.Select(orZero(expr.Lit(nil), col("b"))), "NULL; NULL; NULL; NULL")
	hidden := expr.When(col("a").Gt(1), col("a")).End() // has the 1 under its NULL
	wantInOrder(t, p.Select(orZero(expr.Lit(0), hidden)), "0; 0; 3; 0")
}

func TestOwnFunctionMayKeepAndChangeText(t *testing.T) {
	var kept []string
	keep := expr.Func1("keep", func(s string) bool { kept = append(kept, s); return true })
	p := from(tt.Ints("v", 5000, rowNumber))
	profiled(t, p.Filter(keep(col("v").Cast(tt.String))), volley.Workers(1), volley.BatchRows(100))
	for i := range 5000 {
		if kept[i] != strconv.Itoa(i) {
			t.Fatalf("string %d has become %q", i, kept[i])
		}
	}
	shout := expr.Func1("shout", func(b []byte) string { b[0] -= 'a' - 'A'; return string(append(b, '!')) })
	wantInOrder(t, from(tt.JSON("s", tt.String, "'ab', 'cd'")).Select(shout(col("s")), "s"), "Ab! ab; Cd! cd")
}

func TestOwnFunctionTakesLongTextInPieces(t *testing.T) {
	var most atomic.Int64
	size := expr.Func1Slices("size", func(out []int, texts [][]byte) error {
		most.Store(max(most.Load(), int64(len(bytes.Join(texts, nil)))))
		for i := range out {
			out[i] = len(texts[i])
		}
		return nil
	})
	long := from(tt.Strings("s", 1, func(int) string { return strings.Repeat("x", 200_000) }))
	lines, _ := profiled(t, from(tt.Ints("v", 50, rowNumber)).Join(long, volley.Cross).Agg(expr.Sum(size(col("s")))), volley.Workers(1))
	if lines[0] != "10000000" || most.Load() != 200_000 {
		t.Errorf("the sum is %v, and one call had %d bytes", lines, most.Load())
	}
}

func TestOwnFunctionErrors(t *testing.T) {
	p, v := from(tt.JSON("v", tt.Int64, "300, 0"), tt.JSON("s", tt.String, "'1', 'x'")), col("v")
	parse, divide := expr.Func1Err("parse", strconv.Atoi), expr.Func1("divide", func(v int) int { return 600 / v })
	wantError(t, p.Select(parse(col("s"))), strconv.ErrSyntax, "parse(s): ", `"x"`)
	wantError(t, p.Select(divide(v)), nil, "divide(v): panic: ", "divide by zero", "ownfunc_test.go")
	wantError(t, p.Select(divide(expr.Lit(0))), nil, "divide(0): panic: ")
	wantInOrder(t, p.Select(expr.When(v.Lt(0), divide(expr.Lit(0))).Else(1)), "1; 1")
	wantInOrder(t, p.Filter(v.Ne(0), divide(v).Eq(2)).Select(v), "300")
	wantError(t, p.Select(expr.Func1("f", itself[int8])(v)), volley.ErrOverflow, "300")
	wantError(t, p.Select(expr.Func1("cut", func(v int) string { return "é"[min(v, 1):][:1] })(v.Sub(300).Abs())), volley.ErrInvalidCast, "cut(", "UTF-8")
	wantError(t, p.Select(expr.Func1("f", func(int) time.Time { return time.Unix(math.MaxInt64/1000, 0) })(v)), volley.ErrOverflow, "f(v)")
	wantError(t, p.Select(expr.Func1("f", decimal128.FromI64, expr.Returns(tt.Decimal(2, 0)))(v)), volley.ErrOverflow, "f(v)", "300")

	_, err := tt.Read(t, newEngine(t, volley.Config{}).Run(t.Context(), from(tt.Ints("v", 100, rowNumber)).
		Agg(expr.Sum(expr.Func1Slices("f", func(_, _ []int) error { return errors.ErrUnsupported })(v)))))
	checkError(t, err, errors.ErrUnsupported, "f(v)")
}

func TestOwnFunctionsAreCheckedInPrepare(t *testing.T) {
	p, v := from(tt.JSON("v", tt.Int64, "1"), tt.JSON("d", tt.Decimal(5, 3), "'1'")), col("v")
	type number = decimal128.Num
	for text, e := range map[string]expr.Expr{
		"needs a name": expr.Func1("", itself[int])(v),
		"is nil":       expr.Func1[int, int]("f", nil)(v),
		"argument 1: the Go type *int is not supported": expr.Func1("f", itself[*int])(v),
		"the result: the Go type []int":                 expr.Func1("f", func(int) []int { return nil })(v),
		"expr.Null[github.com":                          expr.Func1("f", itself[expr.Null[expr.Null[int]]])(v),
		"the Go type interface {}":                      expr.Func1("f", itself[any])(v),
		"the Go type *expr.Null[int]":                   expr.Func1("f", itself[*expr.Null[int]])(v),
		"give its type with expr.Takes":                 expr.Func1("f", itself[number])(v),
		"give its type with expr.Returns":               expr.Func1("f", decimal128.FromI64)(v),
		"does not hold the values of utf8":              expr.Func1("f", itself[int], expr.Returns(tt.String))(v),
		"has 2 types, for 1 arguments":                  expr.Func1("f", itself[int], expr.Takes(nil, nil))(v),
		"must be utf8; convert it with Cast":            expr.Func1("f", itself[string])(v),
		"must be int64":                                 expr.Func1("f", itself[int64])(col("d")),
		"must be decimal(9, 2)":                         expr.Func1("f", number.Sign, expr.Takes(tt.Decimal(9, 2)))(col("d")),
		"is not a valid type":                           expr.Func1("f", decimal128.FromI64, expr.Returns(tt.Decimal(50, 2)))(v),
		"time zone":                                     expr.Func1("f", itself[int64], expr.Returns(&arrow.TimestampType{TimeZone: "Nowhere"}))(v),
		"the zero Expr":                                 expr.Func1("f", itself[int])(expr.Expr{}),
	} {
		_, err := newEngine(t, volley.Config{}).Prepare(p.Select(e))
		checkError(t, err, volley.ErrInvalidPlan, text)
	}
}
