package oracle

import (
	"slices"
	"strings"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

func keyText(key row) string {
	texts := make([]string, len(key))
	for i, v := range key {
		texts[i] = text(v, true)
	}
	return strings.Join(texts, " | ")
}

// onceEach drops the rows that equal an earlier one.
func onceEach(rows []row) []row {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
		key := keyText(r)
		defer func() { seen[key] = true }()
		return seen[key]
	})
}

func (g *generator) group(r relation) relation {
	if g.oneIn(10) && !slices.ContainsFunc(r.columns, func(c column) bool { return !isFlat(c.typ) || c.inexact }) {
		result := relation{plan: r.plan, columns: slices.Clone(r.columns), rows: onceEach(r.rows)}
		for i := range result.columns {
			result.columns[i].signless = true
		}
		result.places = make([]int, len(result.rows))
		return result.then(volley.Plan.Distinct)
	}
	keys := make([]term, pick(g.Rand, 0, 1, 1, 1, 2, 2, 4))
	for i := range keys {
		keys[i] = g.operand(r.columns, g.IntN(2)*g.IntN(2))
	}
	return g.groupBy(r, keys)
}

func (g *generator) groupBy(r relation, keys []term) relation {
	for i := range keys {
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
	for count := max(g.IntN(5), 1-len(keys)); len(aggs) < count; {
		before, a := g.outlook, g.aggregate(r.columns)
		results := make([]value, len(members))
		for i, rows := range members {
			results[i] = a.over(rows)
		}
		if slices.Contains(results, value(unspecified{})) {
			g.outlook = before
			continue
		}
		a.name = g.name()
		aggs, result.columns = append(aggs, a.As(a.name)), append(result.columns, a.column)
		for i, v := range results {
			result.rows[i] = append(result.rows[i], v)
		}
	}
	result.places = make([]int, len(result.rows))
	if g.oneIn(3) {
		return result.then(g.inSteps(r.columns, keyed.columns, keyExprs, aggs))
	}
	return result.then(func(p volley.Plan) volley.Plan { return p.GroupBy(keyExprs).Agg(aggs...) })
}

// inSteps aggregates by further keys into states, and merges those level by level.
func (g *generator) inSteps(columns, keys []column, keyExprs []expr.Expr, aggs []expr.Agg) func(volley.Plan) volley.Plan {
	var names []string
	for _, key := range keys {
		names = append(names, key.name)
	}
	for range g.IntN(3) {
		shard, name := g.operand(columns, 0), g.name()
		keyExprs, names = append(slices.Clip(keyExprs), shard.As(name)), append(names, name)
	}
	return func(p volley.Plan) volley.Plan {
		p = p.GroupBy(keyExprs).Partial(aggs...)
		for level := len(names) - 1; level > len(keys); level-- {
			p = p.GroupBy(names[:level]).Combine(aggs...)
		}
		return p.GroupBy(names[:len(keys)]).Final(aggs...)
	}
}
