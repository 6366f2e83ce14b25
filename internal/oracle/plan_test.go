package oracle

import (
	"slices"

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
	step, before := pick(g.Rand, g.filter, g.filter, g.with, g.choose, g.group, g.join, g.join, g.join, g.groupJoin, g.groupJoin, g.shared, g.sort, g.sort, g.sort, g.limit, g.topN, g.topN), g.outlook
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
