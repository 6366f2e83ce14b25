package oracle

import (
	"math/big"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// An aggregate is a call, and the reference's result for the values of a group that are not NULL.
type aggregate struct {
	expr.Agg
	column
	arg    term
	result func([]value) value
}

func (g *generator) aggregate(columns []column) aggregate {
	a := aggregate{arg: g.operand(columns, g.IntN(2)), column: column{typ: primitive.Int64}}
	t, op := a.arg.typ, pick(g.Rand, "count", "all", "min", "max", "sum", "sum", "avg")
	if number, ok := g.number(columns, g.IntN(2)); ok && (op == "sum" || op == "avg") {
		a.arg, t = number, number.typ
	}
	if (op == "sum" || op == "avg") && classOf(t) != exacts && (classOf(t) != floats || !a.arg.summable) {
		op = "max"
	}
	switch op {
	case "all", "count":
		if a.Agg = expr.Count(a.arg.Expr); op == "all" {
			a.Agg, a.arg = expr.CountAll(), constant(expr.Lit(true), fixed.Boolean, true)
		}
		a.result = func(values []value) value { return big.NewRat(int64(len(values)), 1) }
		return a
	case "min", "max":
		extreme := slices.MinFunc[[]value]
		if a.Agg, a.typ = expr.Min(a.arg.Expr), t; op == "max" {
			a.Agg, extreme = expr.Max(a.arg.Expr), slices.MaxFunc
		}
		a.result = func(values []value) value {
			return extreme(values, func(x, y value) int { return compare(x, t, y, t) })
		}
	case "avg":
		a.Agg, a.typ, a.inexact = expr.Avg(a.arg.Expr), primitive.Float64, true
		a.result = func(values []value) value { return toFloat(sum(values), t) / float64(len(values)) }
	default:
		switch a.Agg = expr.Sum(a.arg.Expr); {
		case classOf(t) == floats:
			a.typ = primitive.Float64
		case arrow.IsDecimal(t.ID()):
			a.typ = decimalType(38, scaleOf(t))
		case arrow.IsUnsignedInteger(t.ID()):
			a.typ = primitive.Uint64
		}
		a.result = func(values []value) value {
			if total, ok := sum(values).(*big.Rat); ok && !fits(total, a.typ) {
				return g.fail()
			}
			return sum(values)
		}
	}
	a.signless = true
	some := a.result
	a.result = func(values []value) value {
		if len(values) == 0 {
			return nil
		}
		return some(values)
	}
	return a
}

func sum(values []value) value {
	exact, float := new(big.Rat), 0.0
	for _, v := range values {
		if f, ok := v.(float64); ok {
			float += f
		} else {
			exact.Add(exact, v.(*big.Rat))
		}
	}
	if _, ok := values[0].(float64); ok {
		return float
	}
	return exact
}

func keyText(key row) string {
	texts := make([]string, len(key))
	for i, v := range key {
		texts[i] = text(v, true)
	}
	return strings.Join(texts, " | ")
}

func (g *generator) group(r relation) relation {
	keys := make([]term, pick(g.Rand, 0, 1, 1, 1, 2, 2, 4))
	for i := range keys {
		keys[i] = g.operand(r.columns, g.IntN(2)*g.IntN(2))
		keys[i].name, keys[i].signless = "", true
	}
	keyed, keyExprs := g.project(r, keys)
	result := relation{plan: r.plan, columns: keyed.columns}
	members, numbers := [][]row{}, map[string]int{}
	if len(keys) == 0 {
		result.rows, members, numbers[""] = []row{nil}, [][]row{nil}, 0
	}
	for i, key := range keyed.rows {
		number, ok := numbers[keyText(key)]
		if !ok {
			number, numbers[keyText(key)] = len(members), len(members)
			result.rows, members = append(result.rows, slices.Clip(key)), append(members, nil)
		}
		members[number] = append(members[number], r.rows[i])
	}

	var aggs []expr.Agg
	for range max(g.IntN(5), 1-len(keys)) {
		a := g.aggregate(r.columns)
		a.name = g.name()
		aggs, result.columns = append(aggs, a.As(a.name)), append(result.columns, a.column)
		for i, rows := range members {
			var values []value
			for _, r := range rows {
				if v := a.arg.eval(r); v != nil {
					values = append(values, v)
				}
			}
			result.rows[i] = append(result.rows[i], a.result(values))
		}
	}
	result.places = make([]int, len(result.rows))
	return result.then(func(p volley.Plan) volley.Plan { return p.GroupBy(keyExprs).Agg(aggs...) })
}
