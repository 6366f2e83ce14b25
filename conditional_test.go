package volley_test

import (
	"math"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// gives checks an expression's value for each row of a plan.
func gives(t *testing.T, p volley.Plan, e expr.Expr, values string) {
	t.Helper()
	wantInOrder(t, p.Select(e), values)
}

// refused checks that an expression fails in Prepare.
func refused(t *testing.T, p volley.Plan, e expr.Expr, texts ...string) {
	t.Helper()
	_, err := newEngine(t, volley.Config{}).Prepare(p.Select(e))
	checkError(t, err, volley.ErrInvalidPlan, texts...)
}

func hasType(t *testing.T, p volley.Plan, e expr.Expr, want arrow.DataType) {
	t.Helper()
	stmt, err := newEngine(t, volley.Config{}).Prepare(p.Select(e))
	if err != nil {
		t.Fatal(err)
	}
	if got := stmt.Schema().Field(0).Type; !arrow.TypeEqual(got, want) {
		t.Errorf("%s has the type %s, want %s", e, got, want)
	}
}

func TestCase(t *testing.T) {
	p := from(tt.JSON("a", tt.Int16, "1, 2, null, 0"), tt.JSON("d", tt.Decimal(38, 2), "'1.50', null, '99999999999999999999.99', '4'"),
		tt.JSON("s", tt.String, "'x', 'yy', 'zzz', null"), tt.JSON("l", arrow.ListOf(tt.Int16), "[1], [2, 3], null, []"))
	a, d, s := col("a"), col("d"), col("s")
	gives(t, p, expr.When(a.Eq(1), "one").When(a.Gt(0), s).Else("else"), "one; yy; else; else")
	gives(t, p, expr.When(a.Gt(0), s).End(), "x; yy; NULL; NULL")
	gives(t, p, expr.When(a.Gt(1), 0).Else(d).Cast(tt.String), "1.50; 0.00; 99999999999999999999.99; 4.00")
	gives(t, p, expr.When(a.Gt(1), 0.5).Else(a), "1; 0.5; NULL; 0")
	gives(t, p, expr.When(a.Ne(0), col("l")).Else(nil), "[1]; [2,3]; NULL; NULL")
	gives(t, p, expr.When(a.Eq(0), -1).When(expr.Lit(2).IntDiv(a).Eq(1), 7).Else(expr.Lit(6).IntDiv(a)), "6; 7; NULL; -1")
	gives(t, p, expr.When(a.Gt(5), expr.Lit(1).IntDiv(0)).Else(1), "1; 1; 1; 1")
	gives(t, p, expr.Coalesce(s, a.Cast(tt.String), "none"), "x; yy; zzz; 0")
	gives(t, p, expr.Coalesce(a, expr.Lit(1).IntDiv(a), 9), "1; 2; 9; 0")
	gives(t, p, expr.Coalesce(nil, nil).IsNull(), "true; true; true; true")
	hasType(t, p, expr.Coalesce(a, 0), tt.Int16)
	hasType(t, p, expr.Coalesce(a, 70000), tt.Int64)
	hasType(t, p, expr.When(a.Gt(0), 1).Else(2.5), tt.Float64)
	wantError(t, p.Select(expr.When(a.Gt(1), expr.Lit(1).IntDiv(0)).Else(1)), volley.ErrDivideByZero)
	refused(t, p, expr.Coalesce(a, s), "no common type")
	refused(t, p, expr.When(a, 1).End(), "must be boolean")
	refused(t, p, expr.Coalesce(), "coalesce()")
	refused(t, p, expr.Case{}.Else(1), "zero Expr")
}

func TestTwoCasesGuardOneCast(t *testing.T) {
	p, s := from(tt.JSON("s", tt.String, "'14', 'n/a'")), col("s")
	number := s.Cast(tt.Int64)
	wantInOrder(t, p.Select(expr.When(s.Ne("n/a"), number).End(), expr.When(s.Eq("n/a"), nil).Else(number)), "14 14; NULL NULL")
}

func TestLongChainOfWhen(t *testing.T) {
	chain := expr.When(col("v").Eq(0), 0)
	for i := 1; i < 10_000; i++ {
		chain = chain.When(col("v").Eq(i), col("v").Mul(2))
	}
	lines, _ := profiled(t, from(tt.Ints("v", 3000, rowNumber)).Agg(expr.Sum(chain.End())))
	if lines[0] != strconv.Itoa(2999*3000) {
		t.Errorf("got %v", lines)
	}
}

func TestIn(t *testing.T) {
	p := from(tt.JSON("a", tt.Int16, "1, 2, null"), tt.JSON("u", tt.Uint64, "18446744073709551615, 2, 3"), floats("f", nil, math.NaN(), math.Copysign(0, -1), 2),
		tt.JSON("s", tt.String, "'MAIL', 'a string of some length', ''"), tt.JSON("d", tt.Decimal(9, 2), "'0.05', '2', null"))
	a, s := col("a"), col("s")
	for _, padding := range []int{0, 20} { // for a hash table
		numbers, words := make([]int, padding), make([]string, padding)
		for i := range padding {
			numbers[i], words[i] = 100+i, strconv.Itoa(i)
		}
		gives(t, p, a.In(1, numbers, 65538, 2.5), "true; false; NULL")
		gives(t, p, a.In(2.0, nil, numbers), "NULL; true; NULL")
		gives(t, p, a.In(col("u"), numbers), "false; true; NULL")
		gives(t, p, col("u").In(-1, expr.Decimal("3.0"), numbers), "false; false; true")
		gives(t, p, col("f").In(math.NaN(), 0, numbers), "true; true; false")
		gives(t, p, col("d").In(0.05, 2.001, numbers), "true; false; NULL")
		gives(t, p, s.In("MAIL", "a string of some lengtH", words), "true; false; false")
		gives(t, p, s.In("", []byte("a string of some length"), words).Not(), "true; false; false")
	}
	gives(t, p, a.In(), "false; false; false")
	gives(t, p, a.In(nil), "NULL; NULL; NULL")
	gives(t, p, expr.Lit(2).In(a, 7), "false; true; NULL")
	refused(t, p, a.In(1, "x"), "cannot be compared with 'x'")
}

func TestInAMillion(t *testing.T) {
	members := make([]int64, 1_100_000)
	for i := range members {
		members[i] = 1000 * int64(i)
	}
	lines, _ := profiled(t, from(tt.Ints("v", 30_000, rowNumber)).Filter(col("v").In(members)).Agg(expr.CountAll()))
	if lines[0] != "30" {
		t.Errorf("got %v", lines)
	}
}

func TestFirstTextFunctions(t *testing.T) {
	p, s := from(tt.JSON("s", tt.String, "'special requests', 'requests special', 'héllo', null, '1998-12-01'")), col("s")
	gives(t, p, s.Like("%special%requests%"), "true; false; false; NULL; false")
	gives(t, p, s.Like("h_l%"), "false; false; true; NULL; false")
	gives(t, p, s.Substr(2, 2), "pe; eq; él; NULL; 99")
	gives(t, p, s.Gt("requests"), "true; true; false; NULL; false")
	gives(t, p, s.TryCast(arrow.FixedWidthTypes.Date32).Year(), "NULL; NULL; NULL; NULL; 1998")
}
