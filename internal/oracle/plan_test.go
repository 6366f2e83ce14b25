package oracle

import (
	"math/big"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// A relation is a plan, and the rows that the reference gives for it.
type relation struct {
	plan    func(*layout) volley.Plan
	columns []column
	rows    []row
	places  []int // rows with one number may come in any order
	hint    order // that its sources have
}

// then returns r with a further step.
func (r relation) then(step func(volley.Plan) volley.Plan) relation {
	input := r.plan
	r.plan = func(l *layout) volley.Plan { return step(input(l)) }
	return r
}

// maxRows keeps the reference quick.
const maxRows = 8000

func (t table) relation() relation {
	return relation{plan: func(l *layout) volley.Plan { return volley.From(l.source(&t)) }, columns: t.columns, rows: t.rows, places: inSequence(t.rows)}
}

func (g *generator) relation(depth int) relation {
	if depth == 0 && g.oneIn(2) {
		return g.combined()
	} else if depth == 0 {
		return g.table().relation()
	}
	input := g.relation(depth - 1)
	if _, ok := g.someColumn(input.columns, isFlat); !ok {
		return input
	}
	// A step that fails or leaves no rows tests little, so most of those are tried again.
	step, before := pick(g.Rand, g.filter, g.filter, g.with, g.choose, g.group, g.join, g.join, g.sort, g.sort, g.sort, g.limit, g.topN, g.topN), g.outlook
	for tries := 1; ; tries++ {
		r := step(input)
		if g.mustFail == before.mustFail && g.unknown == before.unknown && (len(r.rows) > 0 || len(input.rows) == 0) || tries == 5 || g.oneIn(8) {
			return r
		}
		g.outlook = before
	}
}

func (g *generator) filter(r relation) relation {
	var conditions []expr.Expr
	for range 1 + g.IntN(2)*g.IntN(3) {
		t := g.condition(r.columns, g.IntN(3))
		conditions = append(conditions, t.Expr)
		var rows []row
		var places []int
		for i, row := range r.rows {
			if t.passes(row) {
				rows, places = append(rows, row), append(places, r.places[i])
			}
		}
		r.rows, r.places = rows, places
	}
	return r.then(func(p volley.Plan) volley.Plan { return p.Filter(conditions...) })
}

// project returns the terms' values, under new names.
func (g *generator) project(r relation, terms []term) (relation, []expr.Expr) {
	exprs, rows := make([]expr.Expr, len(terms)), make([]row, len(r.rows))
	r.columns = nil
	for i, t := range terms {
		if t.name == "" {
			t.name = g.name()
		}
		exprs[i], r.columns = t.As(t.name), append(r.columns, t.column)
		for j := range rows {
			rows[j] = append(rows[j], t.eval(r.rows[j]))
		}
	}
	r.rows = rows
	return r, exprs
}

func (g *generator) computed(columns []column) term {
	t := g.operand(columns, 1+g.IntN(3))
	t.name = ""
	return t
}

func (g *generator) with(r relation) relation {
	var terms []term
	for i := range r.columns {
		terms = append(terms, ref(r.columns, i))
	}
	at, added := len(terms), g.computed(r.columns)
	if terms = append(terms, added); g.oneIn(3) {
		terms, at = terms[:at], g.IntN(at)
		added.name = terms[at].name
		terms[at] = added
	}
	r, exprs := g.project(r, terms)
	return r.then(func(p volley.Plan) volley.Plan { return p.With(exprs[at]) })
}

func (g *generator) choose(r relation) relation {
	var terms []term
	for _, i := range g.Perm(len(r.columns))[:1+g.IntN(len(r.columns))] {
		terms = append(terms, ref(r.columns, i))
	}
	for range g.IntN(3) {
		terms = slices.Insert(terms, g.IntN(len(terms)+1), g.computed(r.columns))
	}
	r, exprs := g.project(r, terms)
	return r.then(func(p volley.Plan) volley.Plan { return p.Select(exprs) })
}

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
