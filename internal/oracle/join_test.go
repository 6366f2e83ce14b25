package oracle

import (
	"slices"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

func (g *generator) join(left relation) relation {
	before := g.outlook
	right := g.relation(g.IntN(3))
	giveUp := func() relation {
		g.outlook = before
		return left
	}
	var keys [2][]term
	var opts []volley.JoinOption
	for range pick(g.Rand, 1, 1, 1, 2, 3) {
		a := g.operand(left.columns, g.IntN(2)*g.IntN(2))
		b, ok := g.someColumn(right.columns, comparesWith(a.typ))
		if ok && isNumber(a.typ) && g.oneIn(6) {
			b, _ = g.number(right.columns, 1)
		}
		if ok {
			keys[0], keys[1], opts = append(keys[0], a), append(keys[1], b), append(opts, volley.On(a.Expr, b.Expr))
		}
	}
	if opts == nil || len(left.rows)*len(right.rows) > 100*maxRows {
		return giveUp()
	}
	nullsEqual := g.oneIn(4)
	if nullsEqual {
		opts = append(opts, volley.NullsEqual())
	}
	opts = append(opts, pick(g.Rand, volley.JoinOption{}, volley.BuildLeft(), volley.BuildRight()))

	result := relation{columns: slices.Concat(left.columns, right.columns), hint: pick(g.Rand, left.hint, left.hint, right.hint)}
	kind, residual := pick(g.Rand, volley.Inner, volley.Inner, volley.Left), boolean(expr.Expr{}, func(row) value { return true })
	if g.oneIn(4) {
		residual = g.condition(result.columns, 1)
		opts = append(opts, volley.Where(residual.Expr))
	}
	leftKeys, _ := g.project(left, keys[0])
	rightKeys, _ := g.project(right, keys[1])
	pairs := 0
	for i, a := range leftKeys.rows {
		before := len(result.rows)
		for j, b := range rightKeys.rows {
			match := true
			for k := 0; k < len(a) && match; k++ {
				if a[k] == nil || b[k] == nil {
					match = nullsEqual && a[k] == nil && b[k] == nil
				} else {
					match = compare(a[k], keys[0][k].typ, b[k], keys[1][k].typ) == 0
				}
			}
			if !match {
				continue
			}
			pairs++
			if pair := slices.Concat(left.rows[i], right.rows[j]); residual.passes(pair) {
				result.rows = append(result.rows, pair)
			}
		}
		if kind == volley.Left && len(result.rows) == before {
			result.rows = append(result.rows, slices.Concat(left.rows[i], make(row, len(right.columns))))
		}
		if pairs > maxRows {
			return giveUp()
		}
	}
	result.places = make([]int, len(result.rows))
	result.plan = func(l *layout) volley.Plan { return left.plan(l).Join(right.plan(l), kind, opts...) }
	return result
}
