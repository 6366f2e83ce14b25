package oracle

import (
	"math/big"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

type sortKey struct {
	term
	descending, nullsFirst bool
}

type order []sortKey

func (o order) keys() (keys []expr.SortKey) {
	for _, k := range o {
		key := expr.Asc(k.Expr)
		if k.descending {
			key = expr.Desc(k.Expr)
		}
		if k.nullsFirst {
			key = key.NullsFirst()
		}
		keys = append(keys, key)
	}
	return keys
}

func (o order) compare(a, b row) int {
	for _, k := range o {
		x, y, result := k.eval(a), k.eval(b), 0
		switch {
		case x == nil && y == nil:
		case x == nil || y == nil:
			if result = 1; (x == nil) == k.nullsFirst {
				result = -1
			}
		case k.descending:
			result = compare(y, k.typ, x, k.typ)
		default:
			result = compare(x, k.typ, y, k.typ)
		}
		if result != 0 {
			return result
		}
	}
	return 0
}

// sort returns the rows in a stable order.
func (o order) sort(rows []row) []row {
	for _, r := range rows { // a key may fail though it is never compared
		for _, k := range o {
			k.eval(r)
		}
	}
	return slices.SortedStableFunc(slices.Values(rows), o.compare)
}

// places numbers sorted rows so that those which tie have one number.
func (o order) places(rows []row) []int {
	places := make([]int, len(rows))
	for i := 1; i < len(rows); i++ {
		if places[i] = places[i-1]; o.compare(rows[i-1], rows[i]) != 0 {
			places[i]++
		}
	}
	return places
}

func inSequence(rows []row) []int {
	places := make([]int, len(rows))
	for i := range places {
		places[i] = i
	}
	return places
}

func (g *generator) order(columns []column, depth int) (o order) {
	for range pick(g.Rand, 1, 1, 2, 3) {
		o = append(o, sortKey{g.operand(columns, depth*g.IntN(2)*g.IntN(2)), g.oneIn(3), g.oneIn(4)})
	}
	return o
}

// likely returns an order that is often near to one that the relation's sources have.
func (g *generator) likely(r relation) order {
	var o order
	opposite, nulls := g.oneIn(2), g.oneIn(2)
	for _, k := range r.hint {
		i := slices.IndexFunc(r.columns, func(c column) bool { return c.name == k.name })
		if i < 0 || r.columns[i].inexact || !isFlat(r.columns[i].typ) || g.oneIn(8) {
			break
		}
		o = append(o, sortKey{ref(r.columns, i), k.descending != opposite, k.nullsFirst != (opposite && nulls)})
	}
	if len(o) == 0 || g.oneIn(3) {
		o = append(o, g.order(r.columns, 1)...)
	}
	return o
}

func (g *generator) sort(r relation) relation {
	o := g.likely(r)
	r.rows = o.sort(r.rows)
	r.places, r.hint = o.places(r.rows), o
	if r = r.then(func(p volley.Plan) volley.Plan { return p.Sort(o.keys()...) }); g.oneIn(2) {
		return g.limit(r)
	}
	return r
}

// limit cuts only between rows whose order is defined.
func (g *generator) limit(r relation) relation {
	cut := func() int {
		at := g.IntN(min(len(r.rows), pick(g.Rand, 3, 20, maxRows)) + 1)
		for 0 < at && at < len(r.rows) && r.places[at] == r.places[at-1] {
			at++
		}
		return at
	}
	from, to := cut()*g.IntN(2)*g.IntN(2), cut()
	from, to = min(from, to), max(from, to)
	count, unlimited := int64(to-from), to == len(r.rows) && g.oneIn(2)
	if to == len(r.rows) {
		count += int64(g.IntN(3))
	}
	g.cutShort()
	r.rows, r.places = r.rows[from:to], r.places[from:to]
	limitFirst := g.oneIn(2)
	return r.then(func(p volley.Plan) volley.Plan {
		switch {
		case unlimited:
			return p.Offset(int64(from))
		case limitFirst:
			return p.Limit(int64(from) + count).Offset(int64(from))
		}
		return p.Offset(int64(from)).Limit(count)
	})
}

// cutShort notes that rows which fail may never be reached.
func (g *generator) cutShort() {
	g.unknown, g.mayFail, g.mustFail = g.unknown || g.mustFail, g.mayFail || g.mustFail, false
}

func (g *generator) topN(r relation) relation {
	top := volley.TopN{N: pick[int64](g.Rand, 1, 1, 2, 3, 3, 12, 100), Rank: pick(g.Rand, volley.RowNumber, volley.Rank, volley.DenseRank)}
	var per order
	for range g.IntN(3) {
		c, _ := g.someColumn(r.columns, isFlat)
		per, top.Per = append(per, sortKey{term: c}), append(top.Per, c.name)
	}
	by := g.likely(r)
	if top.By = by.keys(); g.oneIn(2) {
		top.As = g.name()
	}
	all := slices.Concat(per, by)
	sorted := all.sort(r.rows)
	partitions, places := per.places(sorted), all.places(sorted)

	for {
		result, decided := relation{plan: r.plan, columns: r.columns}, true
		var ranks [3]int64
		for i, r := range sorted {
			if i > 0 && partitions[i] != partitions[i-1] {
				ranks = [3]int64{}
			}
			if ranks[volley.RowNumber]++; i == 0 || places[i] != places[i-1] {
				ranks[volley.Rank], ranks[volley.DenseRank] = ranks[volley.RowNumber], ranks[volley.DenseRank]+1
			} else if top.Rank == volley.RowNumber && ranks[volley.Rank] <= top.N && (top.As != "" || ranks[volley.RowNumber] > top.N) {
				decided = false // which of the tied rows gets which number
			}
			if ranks[top.Rank] > top.N {
				continue
			}
			if top.As != "" {
				r = append(slices.Clip(r), big.NewRat(ranks[top.Rank], 1))
			}
			result.rows, result.places = append(result.rows, r), append(result.places, places[i])
		}
		if !decided {
			top.Rank = volley.Rank
			continue
		}
		if top.As != "" {
			result.columns = append(slices.Clip(r.columns), column{name: top.As, typ: primitive.Int64})
		}
		return result.then(func(p volley.Plan) volley.Plan { return p.TopN(top) })
	}
}

// parts deals the rows of a new table to several that are sorted, some by stretches.
func (g *generator) parts() (parts []relation, o order) {
	whole := g.table()
	whole.columns = append(whole.columns, column{name: g.name(), typ: pick[arrow.DataType](g.Rand, fixed.Boolean, primitive.Uint8, primitive.Uint64)})
	for i := range whole.rows {
		whole.rows[i] = append(whole.rows[i], pick(g.Rand, nil, nth(whole.columns[len(whole.columns)-1].typ, 1, ""), nth(whole.columns[len(whole.columns)-1].typ, 0, "")))
	}
	for len(o) == 0 || g.oneIn(3) {
		c, _ := g.someColumn(whole.columns, isFlat)
		o = append(o, sortKey{c, g.oneIn(3), g.oneIn(4)})
	}
	tables, stretch, part := make([]table, pick(g.Rand, 1, 1, 2, 2, 3, 4, 20)), pick(g.Rand, 1, 1, 7, 1+len(whole.rows)/5), 0
	for _, r := range o.sort(whole.rows) {
		if g.oneIn(stretch) {
			part = g.IntN(len(tables))
		}
		tables[part].rows = append(tables[part].rows, r)
	}
	for _, t := range tables {
		if t.columns = whole.columns; !g.oneIn(3 * len(tables)) {
			t.sortedBy = o[:pick(g.Rand, len(o), len(o), 1)].keys()
		}
		r := t.relation()
		if r.hint = o; g.oneIn(3 * len(tables)) {
			r = g.filter(r)
		}
		parts = append(parts, r)
	}
	return parts, o
}

// combined returns a union, a merge or the latest rows of some parts, or just one of them.
func (g *generator) combined() relation {
	parts, o := g.parts()
	result := relation{columns: parts[0].columns, hint: o}
	for _, part := range parts {
		result.rows = append(result.rows, part.rows...)
	}
	united := g.IntN(len(parts)) * g.IntN(2) // the first few parts may be one input
	plans := func(l *layout) (plans []volley.Plan) {
		for _, part := range parts {
			plans = append(plans, part.plan(l))
		}
		return slices.Insert(plans[united+1:], 0, volley.Union(plans[:united+1]...))
	}
	switch kind := g.IntN(5); {
	case kind < 3 && len(parts) == 1:
		return parts[0]
	case kind == 0:
		result.plan, result.places = func(l *layout) volley.Plan { return volley.Union(plans(l)...) }, make([]int, len(result.rows))
		return result
	case kind == 1:
		result.plan, result.rows = func(l *layout) volley.Plan { return volley.Merge(plans(l), o.keys()...) }, o.sort(result.rows)
	default:
		spec := g.latest(&result, o)
		result.plan = func(l *layout) volley.Plan { return volley.Latest(plans(l), spec) }
	}
	result.places = inSequence(result.rows)
	return result
}

func (g *generator) latest(r *relation, o order) volley.LatestBy {
	spec, last := volley.LatestBy{Key: o.keys(), KeepDeleted: g.oneIn(4)}, len(r.columns)-1
	all := o
	if version, ok := g.someColumn(r.columns, isFlat); ok && !g.oneIn(3) {
		spec.Version, all = version.name, append(slices.Clip(o), sortKey{term: version, nullsFirst: true})
	}
	if g.oneIn(2) {
		spec.Deleted = r.columns[last].name
	}
	sorted := all.sort(r.rows)
	r.rows = nil
	for i, winner := range sorted {
		deleted := spec.Deleted != "" && !spec.KeepDeleted && (winner[last] == true || text(winner[last], true) == "1")
		if !deleted && (i == len(sorted)-1 || o.compare(winner, sorted[i+1]) != 0) {
			r.rows = append(r.rows, winner)
		}
	}
	return spec
}
