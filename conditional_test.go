package volley_test

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/bits-and-blooms/bloom/v3"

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

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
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

func TestLongChainsOverTextTakeLittleMemory(t *testing.T) {
	skipIfShort(t)
	s := col("s")
	or, when := s.Eq("0"), expr.When(s.Eq("0"), 0)
	for i := 1; i < 10_000; i++ {
		or, when = or.Or(s.Eq(strconv.Itoa(i))), when.When(s.Eq(strconv.Itoa(i)), i)
	}
	p := from(tt.Strings("s", 2000, func(row int) string { return strconv.Itoa(row + row/1500*10_000) }))
	lines, _ := profiled(t, p.Agg(expr.CountAll().Where(or), expr.Max(when.End())), volley.MemoryLimit(48<<20))
	if lines[0] != "1500 1499" {
		t.Errorf("got %v", lines)
	}
}

func TestDeepNesting(t *testing.T) {
	p, nested := from(tt.Ints("v", 100, rowNumber)), expr.Lit(-1)
	for i := range 1900 {
		nested = expr.When(col("v").Eq(i), col("v").Add(1)).Else(nested)
	}
	if lines, _ := profiled(t, p.Agg(expr.Sum(nested))); lines[0] != "5050" {
		t.Errorf("got %v", lines)
	}
	for range 200 {
		nested = nested.Abs()
	}
	refused(t, p, nested, "2000 deep")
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
	skipIfShort(t)
	members := make([]int64, 1_100_000)
	for i := range members {
		members[i] = 1000 * int64(i)
	}
	test := col("v").In(members)
	for range 10 { // the list is read once
		test = test.Or(test)
	}
	lines, _ := profiled(t, from(tt.Ints("v", 30_000, rowNumber)).Filter(test).Agg(expr.CountAll()))
	if lines[0] != "30" {
		t.Errorf("got %v", lines)
	}
}

func TestSets(t *testing.T) {
	p := from(tt.JSON("a", tt.Int64, "-1, 5, null, 6"), tt.JSON("u", tt.Uint64, "18446744073709551615, 5, 0, 6"), tt.JSON("s", tt.String, "'in', 'out', null, ''"))
	members := roaring64.BitmapOf(5, math.MaxUint64)
	signed, unsigned := col("a").InBitmap(members), col("u").InBitmap(members)
	members.Add(6) // too late
	wantInOrder(t, p.Select(signed, unsigned, col("a").InBitmap(members), col("a").InBitmap(roaring64.New())),
		"false true false false; true true true false; NULL false NULL NULL; false false true false")
	gives(t, p, col("s").MaybeIn(bloom.New(1000, 4).AddString("in")), "true; false; NULL; false")
	refused(t, p, col("a").InBitmap(nil), "nil")
	refused(t, p, col("s").InBitmap(members), "must be an integer")
	refused(t, p, col("s").MaybeIn(&bloom.BloomFilter{}), "no bits")
}

func TestFunctionsThatSeeNulls(t *testing.T) {
	p, a, b := from(tt.JSON("a", tt.Int16, "1, 2, null, null"), tt.JSON("b", tt.Uint64, "1, null, 3, null")), col("a"), col("b")
	gives(t, p, a.NullIf(b), "NULL; 2; NULL; NULL")
	gives(t, p, b.NullIf(a), "NULL; NULL; 3; NULL")
	gives(t, p, a.IsNotDistinctFrom(b), "true; false; false; true")
	gives(t, p, expr.Greatest(a, b, nil), "1; 2; 3; NULL")
	gives(t, p, expr.Least(a, 1.5, math.NaN()), "1; 1.5; 1.5; 1.5")
	gives(t, p, expr.ConcatWith("-", a.Cast(tt.String), b.Cast(tt.String), "z"), "1-1-z; 2-z; 3-z; z")
}

func TestNamesOfFunctions(t *testing.T) {
	a, s, d := col("a"), col("s"), col("d")
	p := from(tt.JSON("a", tt.Int16, "1"), tt.JSON("s", tt.String, "'x'"), tt.JSON("d", arrow.FixedWidthTypes.Date32, "1"))
	for name, e := range map[string]expr.Expr{
		"case when a > 1 then 'x' else s end":        expr.When(a.Gt(1), "x").Else(s),
		"case when a > 1 then a end":                 expr.When(a.Gt(1), a).End(),
		"not a in (1, 2)":                            a.In(1, 2).Not(),
		"s ilike 'it''s\\n%'":                        s.ILike("it's\n%"),
		"try_cast(s as int64)":                       s.TryCast(tt.Int64),
		"nullif(a, 1.5)":                             a.NullIf(1.5),
		"(a is distinct from 1) = true":              a.IsDistinctFrom(1).Eq(true),
		"round(a, -1) + abs(neg(a))":                 a.Round(-1).Add(a.Neg().Abs()),
		"trim(s || 'a' || s, 'x')":                   s.Concat("a", s).Trim("x"),
		"d + interval '2 months 3 days'":             d.Add(expr.Interval(2, 3, 0)),
		"time_bucket(d, interval '48h0m0s')":         d.TimeBucket(48 * time.Hour),
		"d < date '1998-12-01' - interval '90 days'": d.Lt(expr.Date("1998-12-01").Sub(expr.Interval(0, 90, 0))),
	} {
		stmt, err := newEngine(t, volley.Config{}).Prepare(p.Select(e))
		if err != nil {
			t.Fatal(err)
		}
		named, _ := newEngine(t, volley.Config{}).Prepare(p.Select(e.As("x")))
		if got := stmt.Schema().Field(0).Name; got != name || !strings.Contains(named.Explain(), name) {
			t.Errorf("got the name %s, want %s, in\n%s", got, name, named.Explain())
		}
	}
}
