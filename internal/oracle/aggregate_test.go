package oracle

import (
	"math/big"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/expr"
)

// An aggregate is a call, and the reference's result for it.
type aggregate struct {
	expr.Agg
	column
	args     []term
	where    []term
	distinct bool
	none     value             // the result of no rows
	result   func([]row) value // of the arguments, in one or more rows without NULL
}

// unspecified is the result where several are right. Such an aggregate is not used.
type unspecified struct{}

func (a aggregate) over(group []row) value {
	var rows []row
	for _, r := range group {
		if slices.ContainsFunc(a.where, func(t term) bool { return !t.passes(r) }) {
			continue
		}
		var args row
		for _, arg := range a.args {
			args = append(args, arg.eval(r))
		}
		if !slices.Contains(args, nil) {
			rows = append(rows, args)
		}
	}
	if a.distinct {
		rows = onceEach(rows)
	}
	if len(rows) == 0 {
		return a.none
	}
	return a.result(rows)
}

func (g *generator) aggregate(columns []column) aggregate {
	a := pick(g.Rand, g.count, g.count, g.total, g.total, g.total, g.extreme, g.extreme, g.choice, g.moment, g.quantile, g.quantile, g.ownAggregate)(columns)
	a.signless = true
	if len(a.args) > 0 && isFlat(a.args[0].typ) && g.oneIn(4) {
		a.Agg, a.distinct = a.Distinct(), true
	}
	for g.oneIn(4) {
		condition := g.condition(columns, g.IntN(2))
		a.Agg, a.where = a.Where(condition.Expr), append(a.where, condition)
	}
	return a
}

func anyType(arrow.DataType) bool { return true }

func (g *generator) count(columns []column) aggregate {
	a := aggregate{Agg: expr.CountAll(), column: column{typ: primitive.Int64}, none: new(big.Rat)}
	a.result = func(rows []row) value { return big.NewRat(int64(len(rows)), 1) }
	switch arg := g.operand(columns, g.IntN(2)); g.IntN(6) {
	case 0, 1:
	case 2:
		a.Agg, a.args, a.distinct = expr.CountDistinct(arg.Expr), []term{arg}, true
	case 3:
		a.Agg, a.args, a.distinct = expr.ApproxCountDistinct(arg.Expr), []term{arg}, true
		a.result = func(rows []row) value {
			if len(rows) > 12 { // two of them then share a mark more often than once in a million
				return unspecified{}
			}
			return big.NewRat(int64(len(rows)), 1)
		}
	case 4:
		arg, _ = g.someColumn(columns, anyType)
		fallthrough
	default:
		a.Agg, a.args = expr.Count(arg.Expr), []term{arg}
	}
	return a
}

func (g *generator) total(columns []column) aggregate {
	arg, ok := g.number(columns, g.IntN(2))
	if !ok || classOf(arg.typ) == floats && !arg.summable {
		return g.extreme(columns)
	}
	a, t := aggregate{Agg: expr.Sum(arg.Expr), args: []term{arg}, column: column{typ: primitive.Int64}}, arg.typ
	switch {
	case g.oneIn(3):
		a.Agg, a.typ, a.inexact = expr.Avg(arg.Expr), primitive.Float64, true
		a.result = func(rows []row) value { return toFloat(sum(rows), t) / float64(len(rows)) }
		return a
	case classOf(t) == floats:
		a.typ = primitive.Float64
	case arrow.IsDecimal(t.ID()):
		a.typ = decimalType(38, scaleOf(t))
	case arrow.IsUnsignedInteger(t.ID()):
		a.typ = primitive.Uint64
	}
	a.result = func(rows []row) value {
		if total, ok := sum(rows).(*big.Rat); ok && !fits(total, a.typ) {
			return g.fail()
		}
		return sum(rows)
	}
	return a
}

func sum(rows []row) value {
	exact, float := new(big.Rat), 0.0
	for _, r := range rows {
		if f, ok := r[0].(float64); ok {
			float += f
		} else {
			exact.Add(exact, r[0].(*big.Rat))
		}
	}
	if _, ok := rows[0][0].(float64); ok {
		return float
	}
	return exact
}

// byLast compares rows by their last value, which has the given type, times a sign.
func byLast(t arrow.DataType, sign int) func(x, y row) int {
	return func(x, y row) int { return sign * compare(x[len(x)-1], t, y[len(y)-1], t) }
}

func (g *generator) extreme(columns []column) aggregate {
	arg, sign := g.operand(columns, g.IntN(2)), pick(g.Rand, -1, 1)
	build := map[int]func(any) expr.Agg{-1: expr.Min, 1: expr.Max}[sign]
	if g.oneIn(5) {
		arg, build = g.condition(columns, g.IntN(2)), map[int]func(any) expr.Agg{-1: expr.BoolAnd, 1: expr.BoolOr}[sign]
	}
	return aggregate{Agg: build(arg.Expr), column: column{typ: arg.typ}, args: []term{arg}, result: func(rows []row) value {
		return slices.MaxFunc(rows, byLast(arg.typ, sign))[0]
	}}
}

func (g *generator) choice(columns []column) aggregate {
	arg, _ := g.someColumn(columns, anyType)
	by, sign := g.operand(columns, g.IntN(2)), pick(g.Rand, -1, 0, 1)
	a := aggregate{Agg: expr.AnyValue(arg.Expr), column: column{typ: arg.typ}, args: []term{arg}}
	order := func(_, _ row) int { return 0 }
	if sign != 0 {
		build := map[int]func(v, by any) expr.Agg{-1: expr.ArgMin, 1: expr.ArgMax}[sign]
		a.Agg, a.args, order = build(arg.Expr, by.Expr), []term{arg, by}, byLast(by.typ, sign)
	}
	a.result = func(rows []row) value {
		best := slices.MaxFunc(rows, order)
		if slices.ContainsFunc(rows, func(r row) bool { return order(r, best) == 0 && text(r[0], true) != text(best[0], true) }) {
			return unspecified{}
		}
		return best[0]
	}
	return a
}
