package oracle

import (
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/expr"
)

type column struct {
	name     string
	typ      arrow.DataType // a computed decimal's precision is not modelled, and stands as 38
	summable bool           // if a float, its sums are exact
	inexact  bool           // its last digits may differ, so nothing is computed from it
	signless bool           // the sign of a zero may differ
}

// A term is an expression, and what the reference makes of it.
type term struct {
	expr.Expr
	column
	eval      func(row) value
	conjuncts []term
	literal   bool
}

func (g *generator) fail() value {
	g.mustFail = true
	return nil
}

func ref(columns []column, i int) term {
	return term{Expr: expr.Col(columns[i].name), column: columns[i], eval: func(r row) value { return r[i] }}
}

// someColumn returns a column whose type passes a test, if there is one.
func (g *generator) someColumn(columns []column, test func(arrow.DataType) bool) (term, bool) {
	for _, i := range g.Perm(len(columns)) {
		if test(columns[i].typ) && !columns[i].inexact {
			return ref(columns, i), true
		}
	}
	return term{}, false
}

func isFlat(t arrow.DataType) bool { return classOf(t) != nesteds }

func comparesWith(a arrow.DataType) func(arrow.DataType) bool {
	return func(b arrow.DataType) bool { return classOf(a) == classOf(b) || isNumber(a) && isNumber(b) }
}

func constant(e expr.Expr, t arrow.DataType, v value) term {
	return term{Expr: e, column: column{typ: t}, eval: func(row) value { return v }, literal: true}
}

// literal returns a constant to stand beside a type, with the type that it then takes.
func (g *generator) literal(beside arrow.DataType) term {
	v := nth(beside, g.IntN(pick(g.Rand, 3, 5, 8, 400))-1, pick(g.Rand, "", "é", "sixsix"))
	if g.oneIn(6) {
		v = g.edge(beside)
	}
	if g.oneIn(30) {
		return constant(expr.Lit(nil), beside, nil)
	}
	r, ok := v.(*big.Rat)
	switch class := classOf(beside); {
	case !ok:
		return constant(expr.Lit(v), beside, v)
	case class == instants:
		nanos := big.NewInt(g.Int64N(10)*86400e9 + pick[int64](g.Rand, 0, 0, 1, -1000))
		return constant(expr.Lit(time.Unix(0, nanos.Int64())), beside, new(big.Rat).SetInt(nanos))
	case class == times:
		return constant(expr.Lit("00:00:02.0000005"), beside, big.NewRat(2000000500, 1))
	case class == durations:
		d := time.Duration(g.IntN(8)) * 500 * time.Millisecond
		return constant(expr.Lit(d), beside, big.NewRat(int64(d), 1))
	case arrow.IsDecimal(beside.ID()) && g.oneIn(2):
		return constant(expr.Decimal(r.FloatString(scaleOf(beside))), decimalType(38, scaleOf(beside)), r)
	case arrow.IsDecimal(beside.ID()):
		thousandths := int64(10*g.IntN(400) + 5)
		return constant(expr.Lit(float64(thousandths)/1000), decimalType(38, 3), big.NewRat(thousandths, 1000))
	case g.oneIn(8):
		return constant(expr.Lit(1.5), primitive.Float64, 1.5)
	case g.oneIn(8):
		r = big.NewRat(pick[int64](g.Rand, -1, 300, 1<<40, math.MinInt64), 1)
	}
	if !fits(r, beside) {
		beside = primitive.Int64
	}
	if r.Num().IsInt64() {
		return constant(expr.Lit(r.Num().Int64()), beside, r)
	}
	return constant(expr.Lit(r.Num().Uint64()), beside, r)
}

// operand returns a flat term. There must be a flat column.
func (g *generator) operand(columns []column, depth int) term {
	if _, ok := g.someColumn(columns, isFlat); ok && depth > 0 && g.oneIn(4) {
		return g.function(columns, depth)
	}
	if depth > 0 && g.oneIn(3) {
		if t, ok := g.number(columns, depth); ok {
			return t
		}
	}
	if t, ok := g.someColumn(columns, isFlat); ok && (depth == 0 || !g.oneIn(8)) {
		return t
	}
	return g.condition(columns, depth-1)
}

func (g *generator) number(columns []column, depth int) (term, bool) {
	if depth <= 0 {
		return g.someColumn(columns, isNumber)
	}
	a, ok := g.number(columns, g.IntN(depth))
	if !ok {
		return a, false
	}
	b, _ := g.number(columns, g.IntN(depth))
	if g.oneIn(2) {
		b = g.literal(a.typ)
	}
	if g.oneIn(3) {
		a, b = b, a
	}
	op := pick(g.Rand, "+", "+", "-", "-", "*", "*", "/", "//", "%")
	if b.signless && (op == "/" || op == "//") || op == "*" && scaleOf(a.typ)+scaleOf(b.typ) > 38 {
		op = "-"
	}
	return g.arithmetic(op, a, b), true
}

func (g *generator) arithmetic(op string, a, b term) term {
	build := map[string]func(expr.Expr, any) expr.Expr{
		"+": expr.Expr.Add, "-": expr.Expr.Sub, "*": expr.Expr.Mul, "/": expr.Expr.Div, "//": expr.Expr.IntDiv, "%": expr.Expr.Mod,
	}
	t := term{Expr: build[op](a.Expr, b.Expr), column: column{signless: a.signless || b.signless}}
	exact, scale := classOf(a.typ) == exacts && classOf(b.typ) == exacts, max(scaleOf(a.typ), scaleOf(b.typ))
	switch {
	case !exact || op == "/":
		t.typ = primitive.Float64
	case arrow.IsUnsignedInteger(a.typ.ID()) && arrow.IsUnsignedInteger(b.typ.ID()):
		t.typ = primitive.Uint64
	case arrow.IsInteger(a.typ.ID()) && arrow.IsInteger(b.typ.ID()):
		t.typ = primitive.Int64
	case op == "*":
		t.typ = decimalType(38, scaleOf(a.typ)+scaleOf(b.typ))
	case op == "//":
		t.typ = decimalType(38, 0)
	default:
		t.typ = decimalType(38, scale)
	}
	t.eval = func(r row) value {
		x, y := a.eval(r), b.eval(r)
		for _, v := range []value{x, y} { // operands are brought to one scale first, in 128 bits
			if v, ok := v.(*big.Rat); ok && exact && op != "*" && !fits(v, decimalType(38, scale)) {
				g.mayFail = true
			}
		}
		switch {
		case x == nil || y == nil:
			return nil
		case exact && (op == "/" || op == "//" || op == "%") && y.(*big.Rat).Sign() == 0:
			return g.fail()
		case classOf(t.typ) == floats:
			p, q := toFloat(x, a.typ), toFloat(y, b.typ)
			return map[string]float64{"+": p + q, "-": p - q, "*": p * q, "/": p / q, "//": math.Trunc(p / q), "%": math.Mod(p, q)}[op]
		}
		if result := exactly(op, x.(*big.Rat), y.(*big.Rat)); fits(result, t.typ) {
			return result
		}
		return g.fail()
	}
	return t
}

func exactly(op string, p, q *big.Rat) *big.Rat {
	switch z := new(big.Rat); op {
	case "+":
		return z.Add(p, q)
	case "-":
		return z.Sub(p, q)
	case "*":
		return z.Mul(p, q)
	case "//":
		return z.SetInt(truncate(z.Quo(p, q)))
	default:
		return z.Sub(p, z.Mul(q, exactly("//", p, q)))
	}
}

func boolean(e expr.Expr, eval func(row) value) term {
	return term{Expr: e, column: column{typ: fixed.Boolean}, eval: eval}
}

func (g *generator) condition(columns []column, depth int) term {
	if _, ok := g.someColumn(columns, isFlat); !ok || g.oneIn(40) {
		return g.literal(fixed.Boolean).typed()
	}
	if depth > 0 && g.oneIn(2) {
		a := g.condition(columns, depth-1)
		if g.oneIn(5) {
			return boolean(a.Not(), func(r row) value {
				if v := a.eval(r); v != nil {
					return v == false
				}
				return nil
			})
		}
		return connect(g.oneIn(2), a, g.condition(columns, depth-1))
	}
	if c, ok := g.someColumn(columns, func(arrow.DataType) bool { return true }); ok && g.oneIn(10) {
		if g.oneIn(2) {
			return boolean(c.IsNull(), func(r row) value { return c.eval(r) == nil })
		}
		return boolean(c.IsNotNull(), func(r row) value { return c.eval(r) != nil })
	}
	a := g.operand(columns, max(depth, 0))
	switch b := g.comparand(columns, a); {
	case classOf(a.typ) == booleans && g.oneIn(2):
		return a
	case g.oneIn(6):
		c := g.comparand(columns, a)
		t := connect(false, comparison(">=", a, b), comparison("<=", a, c))
		t.Expr = a.Between(b.Expr, c.Expr)
		return t
	case g.oneIn(4):
		return comparison(pick(g.Rand, "=", "<>", "<", "<=", ">", ">="), b, a)
	default:
		return comparison(pick(g.Rand, "=", "<>", "<>", "<", "<=", ">", ">=", ">="), a, b)
	}
}

// comparand returns a column or a literal to compare a term with.
func (g *generator) comparand(columns []column, a term) term {
	if b, ok := g.someColumn(columns, comparesWith(a.typ)); ok && g.oneIn(3) {
		return b
	}
	return g.literal(a.typ)
}

// typed turns a boolean literal, which may be an untyped NULL, into an expression.
func (t term) typed() term { return boolean(t.Not().Not(), t.eval) }

func comparison(op string, a, b term) term {
	build := map[string]func(expr.Expr, any) expr.Expr{
		"=": expr.Expr.Eq, "<>": expr.Expr.Ne, "<": expr.Expr.Lt, "<=": expr.Expr.Le, ">": expr.Expr.Gt, ">=": expr.Expr.Ge,
	}
	holds := map[string][]int{"=": {0}, "<>": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}[op]
	return boolean(build[op](a.Expr, b.Expr), func(r row) value {
		x, y := a.eval(r), b.eval(r)
		if x == nil || y == nil {
			return nil
		}
		return slices.Contains(holds, compare(x, a.typ, y, b.typ))
	})
}

// connect returns a or b, or a and b.
func connect(or bool, a, b term) term {
	t := boolean(a.Or(b.Expr), func(r row) value {
		x := a.eval(r)
		if x == or {
			return or
		}
		if y := b.eval(r); y == or || x != nil {
			return y
		}
		return nil
	})
	if !or {
		t.Expr, t.conjuncts = a.And(b.Expr), []term{a, b}
	}
	return t
}

// passes reports whether a filter keeps a row. It stops at the first conjunct that is not true.
func (t term) passes(r row) bool {
	if t.conjuncts == nil {
		return t.eval(r) == true
	}
	return t.conjuncts[0].passes(r) && t.conjuncts[1].passes(r)
}
