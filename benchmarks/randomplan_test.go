//go:build duckdb_arrow

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

func (g *generator) relation(depth int) relation {
	if depth == 0 {
		return g.table()
	}
	input := g.relation(depth - 1)
	if len(comparableOf(input.columns)) == 0 {
		return input
	}
	step := pick(g.Rand, g.filter, g.with, g.with, g.group, g.group, g.join, g.join, g.join, g.groupJoin, g.groupJoin, g.twice, g.sort, g.topN)
	// A step that leaves no rows tests little, so most of those are tried again.
	for tries, before := 0, len(g.steps); tries < 4; tries++ {
		r := step(input)
		if !slices.ContainsFunc(g.steps[before:], func(r relation) bool { return r.rows > mostRows }) && (r.rows > 0 || input.rows == 0 || g.oneIn(4)) {
			return r
		}
		g.steps = g.steps[:before]
	}
	return input
}

// named gives terms new names, and returns them as columns and as what to select in each engine.
func (g *generator) named(terms []term) (columns []term, exprs []expr.Expr, selected []string) {
	for _, t := range terms {
		name := g.name("c")
		columns, exprs, selected = append(columns, columnNamed(name, t.traits)), append(exprs, t.As(name)), append(selected, t.sql+" AS "+name)
	}
	return columns, exprs, selected
}

func (g *generator) filter(r relation) relation {
	condition := g.condition(r.columns)
	return g.step(r.plan.Filter(condition.Expr), r.columns, "FROM %s WHERE %s", r.name, condition.sql)
}

func (g *generator) with(r relation) relation {
	terms := []term{g.term(r.columns, 3, flatKinds...)}
	for range 4 {
		if t, ok := g.call(r.columns, g.IntN(3)); ok {
			terms = append(terms, t)
		}
	}
	columns, exprs, selected := g.named(terms)
	return g.step(r.plan.With(exprs...), slices.Concat(r.columns, columns), "SELECT *, %s FROM %s", strings.Join(selected, ", "), r.name)
}

// twice uses a plan in two places.
func (g *generator) twice(r relation) relation {
	if !g.oneIn(4) {
		r.plan = r.plan.Shared()
	}
	if g.oneIn(2) {
		a, b := g.filter(r), g.filter(r)
		return g.step(volley.Union(a.plan, b.plan), r.columns, "FROM %s UNION ALL BY NAME FROM %s", a.name, b.name)
	}
	columns, exprs, selected := g.named(r.columns)
	renamed := g.step(r.plan.Select(exprs), columns, "SELECT %s FROM %s", strings.Join(selected, ", "), r.name)
	joined, _ := g.joinWith(r, pick(g.Rand, g.filter, g.group)(renamed), pick(g.Rand, joinKinds...))
	return joined
}

// sortKeys returns random keys, followed if asked by all columns, which leaves no ties that matter.
func (g *generator) sortKeys(columns []term, total bool) (keys []expr.SortKey, sql string) {
	terms := []term{g.term(columns, g.IntN(2), flatKinds...), g.term(columns, 0, flatKinds...)}[:1+g.IntN(2)]
	if total {
		terms = append(terms, comparableOf(columns)...)
	}
	var texts []string
	for _, t := range terms {
		key, text := expr.Asc(t.Expr), t.sql
		if g.oneIn(2) {
			key, text = expr.Desc(t.Expr), text+" DESC"
		}
		if g.oneIn(3) {
			key, text = key.NullsFirst(), text+" NULLS FIRST"
		}
		keys, texts = append(keys, key), append(texts, text)
	}
	return keys, strings.Join(texts, ", ")
}

func (g *generator) sort(r relation) relation {
	columns := comparableOf(r.columns)
	keys, order := g.sortKeys(columns, true)
	plan := r.plan.Sort(keys...)
	if g.oneIn(2) {
		limit, offset := pick[int64](g.Rand, 1, 5, 30, 3000), pick[int64](g.Rand, 0, 0, 2, 20)
		plan, order = plan.Offset(offset).Limit(limit), fmt.Sprintf("%s LIMIT %d OFFSET %d", order, limit, offset)
	}
	sorted := g.step(plan, columns, "SELECT %s FROM %s ORDER BY %s", strings.Join(namesOf(columns), ", "), r.name, order)
	sorted.ordered = true
	g.steps[len(g.steps)-1] = sorted
	return sorted
}

func (g *generator) topN(r relation) relation {
	rank, columns, partition := g.IntN(3), r.columns, ""
	top := volley.TopN{N: pick[int64](g.Rand, 1, 1, 2, 3, 20), Rank: []volley.RankFunc{volley.RowNumber, volley.Rank, volley.DenseRank}[rank], As: g.name("c")}
	if top.Rank == volley.RowNumber {
		columns = comparableOf(columns)
	}
	for range g.IntN(3) {
		if c, _ := g.column(columns, flatKinds...); !slices.Contains(top.Per, c.name) {
			top.Per = append(top.Per, c.name)
			partition = "PARTITION BY " + strings.Join(top.Per, ", ")
		}
	}
	var order string
	top.By, order = g.sortKeys(columns, top.Rank == volley.RowNumber)
	return g.step(r.plan.TopN(top), append(slices.Clip(columns), columnNamed(top.As, aCount)), "SELECT *, %s() OVER (%s ORDER BY %s) AS %s FROM %s QUALIFY %[4]s <= %[6]d",
		[]string{"row_number", "rank", "dense_rank"}[rank], partition, order, top.As, r.name, top.N)
}
