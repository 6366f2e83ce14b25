//go:build duckdb_arrow

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/volley-arrow/volley"
)

var (
	joinKinds = []volley.JoinKind{volley.Inner, volley.Left, volley.Right, volley.Full, volley.Semi, volley.Anti, volley.In, volley.NotIn, volley.Cross}
	pairings  = map[volley.JoinKind]string{volley.Inner: "INNER", volley.Left: "LEFT", volley.Right: "RIGHT", volley.Full: "FULL", volley.Cross: "INNER"}
)

// mostPairs limits a join that may test every pair.
const mostPairs = 500_000

func (g *generator) join(left relation) relation {
	joined, _ := g.joinWith(left, g.relation(g.IntN(2)), pick(g.Rand, joinKinds...))
	return joined
}

// groupJoin groups by a join's keys, and sometimes by more.
func (g *generator) groupJoin(left relation) relation {
	right := g.relation(g.IntN(2))
	joined, pairs := g.joinWith(left, right, pick(g.Rand, joinKinds[:5]...))
	sides := [][]term{left.columns}
	if len(joined.columns) > len(left.columns)+1 {
		sides = append(sides, left.columns, right.columns, right.columns, joined.columns)
	}
	var keys []term
	for _, pair := range pairs {
		keys = append(keys, pair[g.IntN(min(len(sides), 2))])
	}
	if g.oneIn(5) {
		keys = append(keys, g.term(pick(g.Rand, sides...), 0, flatKinds...))
	}
	return g.groupBy(joined, keys, sides...)
}

// joinWith returns a join, and its keys.
func (g *generator) joinWith(left, right relation, how volley.JoinKind) (_ relation, pairs [][2]term) {
	both, small, listed := slices.Concat(left.columns, right.columns), left.rows*right.rows <= mostPairs, how == volley.In || how == volley.NotIn
	keys := pick(g.Rand, 1, 1, 1, 1, 1, 2, 2, 0)
	switch {
	case how == volley.Cross && small:
		keys = 0
	case how == volley.Cross:
		how, keys = volley.Inner, 1
	case listed || keys == 0 && !small:
		keys = 1
	}
	opts, conditions, equals := []volley.JoinOption{pick(g.Rand, volley.JoinOption{}, volley.BuildLeft(), volley.BuildRight())}, []string{"true"}, " = "
	if keys > 0 && !listed && g.oneIn(5) {
		opts, equals = append(opts, volley.NullsEqual()), " IS NOT DISTINCT FROM "
	}
	for range keys {
		pair := g.keyPair(left.columns, right.columns)
		if pairs, opts = append(pairs, pair), append(opts, volley.On(pair[0].Expr, pair[1].Expr)); !listed {
			conditions = append(conditions, pair[0].sql+equals+pair[1].sql)
		}
	}
	if keys == 0 && how != volley.Cross || small && g.oneIn(3) {
		pair := g.keyPair(left.columns, right.columns)
		condition := pick(g.Rand, g.condition(both), g.test(pair[0], func(kinds ...kind) term {
			if slices.Contains(kinds, pair[1].kind) {
				return pair[1]
			}
			return g.literal(kinds[0])
		}))
		opts, conditions = append(opts, volley.Where(condition.Expr)), append(conditions, condition.sql)
	}
	on := strings.Join(conditions, " AND ")
	if pairing, ok := pairings[how]; ok {
		return g.step(left.plan.Join(right.plan, how, opts...), both, "FROM %s %s JOIN %s ON %s", left.name, pairing, right.name, on), pairs
	}

	test := fmt.Sprintf("EXISTS (FROM %s WHERE %s)", right.name, on)
	if listed {
		test = fmt.Sprintf("%s IN (SELECT %s FROM %s WHERE %s)", pairs[0][0].sql, pairs[0][1].sql, right.name, on)
	}
	if how == volley.Anti || how == volley.NotIn {
		test = "NOT " + test
	}
	if !g.oneIn(3) {
		return g.step(left.plan.Join(right.plan, how, opts...), left.columns, "FROM %s WHERE %s", left.name, test), pairs
	}
	mark := columnNamed(g.name("c"), aBoolean)
	plan := left.plan.Join(right.plan, how, append(opts, volley.Mark(mark.name))...)
	return g.step(plan, append(slices.Clip(left.columns), mark), "SELECT *, %s AS %s FROM %s", test, mark.name, left.name), pairs
}

// keyPair returns a term of each side that can be compared: mostly columns, and often of different types.
func (g *generator) keyPair(left, right []term) (pair [2]term) {
	for tries := range 8 {
		pair[0] = g.term(left, tries/4+g.IntN(6)/5, flatKinds...)
		if _, ok := g.column(right, peers(pair[0].kind)...); ok {
			break
		}
	}
	pair[1] = g.term(right, g.IntN(6)/5, peers(pair[0].kind)...)
	return pair
}
