package prune

import (
	"math"
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/kernels"
)

// A span is what an expression may be in each zone: NULL, NaN, or an ordinary value from lo to hi.
type span struct {
	lo, hi              *batch.Vector // NULL where unknown
	null, nan, ordinary kernels.Mask
}

var ascending = []collate.Direction{{}}

func compare(a *batch.Vector, i int, b *batch.Vector, j int) int {
	return collate.Compare([]*batch.Vector{a}, i, []*batch.Vector{b}, j, ascending)
}

func isNaN(v *batch.Vector, row int) bool {
	return v.Kind.IsFloat() && !v.IsNull(row) && v.WordAt(row) == kernels.FloatWord(math.NaN())
}

func (v *view) spanOf(e *eval.Expr) *span {
	id := e.Identity()
	if v.spans[id] == nil {
		v.spans[id] = v.derive(e)
	}
	return v.spans[id]
}

func (v *view) derive(e *eval.Expr) *span {
	if e.Constant() {
		if value := v.evaluate(e, 1); value != nil {
			return v.fixed(value, 0)
		}
	}
	unknown := batch.NewVector(nil)
	unknown.MakeNulls(batch.KindOf(e.Type), v.n)
	s := &span{unknown, unknown, v.mask(true), v.mask(unknown.Kind.IsFloat()), v.mask(true)}
	column, falls, ok := e.Monotone()
	if !ok {
		return s
	}
	id, _ := column.Column()
	if column == e {
		v.describe(s, v.positions[id], !batch.IsOpaque(e.Type))
		return s
	}
	of := v.spanOf(column)
	apply := func(bound *batch.Vector) *batch.Vector {
		v.columns[v.positions[id]] = bound
		return v.evaluate(e, v.n)
	}
	lo, hi := apply(of.lo), apply(of.hi)
	if lo == nil || hi == nil {
		return s
	}
	if falls {
		lo, hi = hi, lo
	}
	s = &span{lo, hi, slices.Clone(of.null), of.nan, of.ordinary}
	for zone := range lo.Valid.Unmarked(v.n) { // another operand may be NULL
		s.null.Set(zone)
	}
	return s
}

// fixed returns the span of one row of a vector.
func (v *view) fixed(values *batch.Vector, row int) *span {
	one, repeated := batch.NewVector(nil), batch.NewVector(nil)
	one.Slice(values, row, 1)
	repeated.Repeat(one, v.n)
	null, nan := one.IsNull(0), isNaN(one, 0)
	return &span{repeated, repeated, v.mask(null), v.mask(nan), v.mask(!null && !nan)}
}

// describe narrows the span of a column, which knows nothing yet, by its statistics.
func (v *view) describe(s *span, column int, ordered bool) {
	stats := v.statsOf(column)
	s.null, s.ordinary = v.unless(stats.NoNulls), v.unless(stats.AllNull)
	s.nan.And(v.unless(stats.NoNaN))
	s.nan.And(s.ordinary)
	if !ordered {
		return
	}
	trusted := slices.Clone(s.ordinary)
	bound := func(given, unknown *batch.Vector) *batch.Vector {
		if given == nil || given.Len != v.n {
			return unknown
		}
		keepIf(trusted, func(zone int) bool { return !isNaN(given, zone) })
		own := batch.NewVector(nil)
		own.Alias(given.Flat())
		own.Const = false
		return own
	}
	s.lo, s.hi = bound(stats.Min, s.lo), bound(stats.Max, s.hi)
	keepIf(trusted, func(zone int) bool { return !above(s.lo, zone, s.hi, zone) })
	s.lo.Restrict(trusted)
	s.hi.Restrict(trusted)
}

// above reports whether two bounds are known, and the first exceeds the second.
func above(a *batch.Vector, i int, b *batch.Vector, j int) bool {
	return !a.IsNull(i) && !b.IsNull(j) && compare(a, i, b, j) > 0
}

// atLeast is like above, but is also true of bounds that are equal.
func atLeast(a *batch.Vector, i int, b *batch.Vector, j int) bool {
	return !a.IsNull(i) && !b.IsNull(j) && compare(a, i, b, j) >= 0
}

// An outcome is a set of the ways in which two values compare.
type outcome uint8

const (
	less outcome = 1 << iota
	equal
	greater
	anyOutcome = less | equal | greater
)

var outcomes = map[string]outcome{"<": less, "<=": less | equal, "=": equal, "<>": less | greater, ">=": equal | greater, ">": greater}

// mayCompare reports whether a value of a may compare in one of some ways with a value of b.
func mayCompare(a, b *span, zone int, wanted outcome) bool {
	x, y := a.ordinary.Has(zone), b.ordinary.Has(zone)
	xNaN, yNaN := a.nan.Has(zone), b.nan.Has(zone)
	return wanted&less != 0 && x && (yNaN || y && !atLeast(a.lo, zone, b.hi, zone)) ||
		wanted&greater != 0 && y && (xNaN || x && !atLeast(b.lo, zone, a.hi, zone)) ||
		wanted&equal != 0 && (xNaN && yNaN || x && y && !above(a.lo, zone, b.hi, zone) && !above(b.lo, zone, a.hi, zone))
}
