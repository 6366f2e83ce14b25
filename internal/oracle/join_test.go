package oracle

import (
	"slices"

	"github.com/volley-arrow/volley"
)

// A joining is a join that the reference computes by testing every pair of rows.
type joining struct {
	sides      [2]relation
	keys       [2][]term
	kind       volley.JoinKind
	nullsEqual bool
	residual   *term
	mark       string
}

func (j *joining) pairs() bool {
	return slices.Contains([]volley.JoinKind{volley.Inner, volley.Left, volley.Right, volley.Full, volley.Cross}, j.kind)
}

func (j *joining) isIn() bool { return j.kind == volley.In || j.kind == volley.NotIn }

func (g *generator) join(left relation) relation {
	result, _ := g.joinOf(left, volley.Inner, volley.Inner, volley.Inner, volley.Left, volley.Left, volley.Right, volley.Full,
		volley.Semi, volley.Anti, volley.In, volley.NotIn, volley.NotIn, volley.Cross)
	return result
}

// groupJoin groups a join by its keys, mostly, and now and then by a further column.
func (g *generator) groupJoin(left relation) relation {
	r, j := g.joinOf(left, volley.Inner, volley.Inner, volley.Left, volley.Right, volley.Full, volley.Semi)
	if j == nil || len(j.keys[0]) == 0 {
		return r
	}
	if g.oneIn(8) {
		r = g.filter(r)
	}
	var keys []term
	for i, side := 0, g.IntN(2); i < len(j.keys[0]); i++ {
		if g.oneIn(6) {
			side = 1 - side
		}
		if !j.pairs() {
			side = 0
		}
		key := j.keys[side][i]
		if eval, before := key.eval, len(left.columns); side == 1 {
			key.eval = func(r row) value { return eval(r[before:]) }
		}
		keys = append(keys, key)
	}
	if further, ok := g.someColumn(r.columns, isFlat); ok && g.oneIn(4) {
		keys = append(keys, further)
	}
	return g.groupBy(r, keys)
}

// joinOf returns the left relation and nil if the join would be too large.
func (g *generator) joinOf(left relation, kinds ...volley.JoinKind) (relation, *joining) {
	before := g.outlook
	j := &joining{sides: [2]relation{left, g.relation(g.IntN(3))}, kind: pick(g.Rand, kinds...)}
	if g.oneIn(4) {
		j.sides[1] = g.unique(j.sides[1])
	}
	right, columns := j.sides[1], slices.Concat(left.columns, j.sides[1].columns)
	opts := []volley.JoinOption{pick(g.Rand, volley.JoinOption{}, volley.BuildLeft(), volley.BuildRight())}
	count := pick(g.Rand, 0, 1, 1, 1, 1, 1, 2, 2, 3)
	if j.isIn() {
		count = 1
	}
	for i := 0; i < count && j.kind != volley.Cross; i++ {
		a := g.operand(left.columns, g.IntN(2)*g.IntN(2))
		b, ok := g.someColumn(right.columns, comparesWith(a.typ))
		if ok && isNumber(a.typ) && g.oneIn(6) {
			b, _ = g.number(right.columns, 1)
		}
		if ok {
			j.keys[0], j.keys[1], opts = append(j.keys[0], a), append(j.keys[1], b), append(opts, volley.On(a.Expr, b.Expr))
		}
	}
	if j.nullsEqual = !j.isIn() && g.oneIn(4); j.nullsEqual {
		opts = append(opts, volley.NullsEqual())
	}
	if g.oneIn(4) || len(j.keys[0]) == 0 && j.kind != volley.Cross {
		residual := g.condition(columns, 1+g.IntN(2))
		j.residual, opts = &residual, append(opts, volley.Where(residual.Expr))
	}
	if !j.pairs() && g.oneIn(2) {
		j.mark = g.name()
		opts = append(opts, volley.Mark(j.mark))
	}

	var rows []row
	ok := len(left.rows)*len(right.rows) <= 100*maxRows && (!j.isIn() || len(j.keys[0]) == 1)
	if ok {
		rows, ok = g.joinRows(j)
	}
	if !ok {
		g.outlook = before
		return left, nil
	}
	result := relation{columns: columns, rows: rows, places: make([]int, len(rows)), hint: pick(g.Rand, left.hint, left.hint, right.hint)}
	if !j.pairs() {
		result.columns = slices.Clip(left.columns)
	}
	if j.mark != "" {
		result.columns = append(result.columns, column{name: j.mark, typ: fixed.Boolean})
	}
	result.plan = func(l *layout) volley.Plan { return left.plan(l).Join(right.plan(l), j.kind, opts...) }
	return result, j
}

// unique keeps a few aggregates for each value of a column.
func (g *generator) unique(r relation) relation {
	if key, ok := g.someColumn(r.columns, isFlat); ok {
		return g.groupBy(r, []term{key})
	}
	return r
}

// matches compares two rows' keys, in SQL's three values.
func (j *joining) matches(a, b row) value {
	var result value = true
	for k := range a {
		switch {
		case a[k] != nil && b[k] != nil:
			if compare(a[k], j.keys[0][k].typ, b[k], j.keys[1][k].typ) != 0 {
				return false
			}
		case !j.nullsEqual:
			result = nil
		case a[k] != nil || b[k] != nil:
			return false
		}
	}
	return result
}

func (g *generator) joinRows(j *joining) (rows []row, ok bool) {
	left, right := j.sides[0], j.sides[1]
	leftKeys, _ := g.project(left, j.keys[0])
	rightKeys, _ := g.project(right, j.keys[1])
	if j.residual != nil { // an equality in it becomes a key, and a test of existence stops at the first pair that passes
		failed := g.mustFail
		defer func() {
			if !failed {
				g.cutShort()
			}
		}()
	}
	tested, rightMatched := 0, make([]bool, len(right.rows))
	for i, l := range left.rows {
		var found value = false
		for k, r := range right.rows {
			match := j.matches(leftKeys.rows[i], rightKeys.rows[k])
			if match == false || match == nil && !j.isIn() {
				continue
			}
			if tested++; tested > maxRows {
				return nil, false
			}
			pair := slices.Concat(l, r)
			if j.residual != nil && !j.residual.passes(pair) {
				continue
			}
			if found != true {
				found = match
			}
			if rightMatched[k] = true; j.pairs() {
				rows = append(rows, pair)
			}
		}
		if found != nil && (j.kind == volley.Anti || j.kind == volley.NotIn) {
			found = found == false
		}
		switch {
		case j.mark != "":
			rows = append(rows, append(slices.Clip(l), found))
		case !j.pairs() && found == true:
			rows = append(rows, l)
		case found == false && (j.kind == volley.Left || j.kind == volley.Full):
			rows = append(rows, slices.Concat(l, make(row, len(right.columns))))
		}
	}
	for k, r := range right.rows {
		if !rightMatched[k] && (j.kind == volley.Right || j.kind == volley.Full) {
			rows = append(rows, slices.Concat(make(row, len(left.columns)), r))
		}
	}
	return rows, true
}

// shared uses a relation twice, in a union with some of its own rows, or once.
func (g *generator) shared(r relation) relation {
	if g.oneIn(3) {
		return r.then(volley.Plan.Shared)
	}
	t := g.condition(r.columns, 1)
	r.rows = slices.Concat(r.rows, slices.DeleteFunc(slices.Clone(r.rows), func(r row) bool { return !t.passes(r) }))
	r.places = make([]int, len(r.rows))
	return r.then(func(p volley.Plan) volley.Plan {
		p = p.Shared()
		return volley.Union(p, p.Filter(t.Expr))
	})
}
