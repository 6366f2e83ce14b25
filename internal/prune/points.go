package prune

import (
	"math"
	"sort"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/kernels"
)

// points are a set of values.
type points struct {
	sorted    *batch.Vector // the ordinary ones, each once
	null, nan bool
}

// fewPoints is the most values that a Bloom filter is asked about. Among more, one is likely to be a false positive.
const fewPoints = 128

// newPoints returns the set of a flat vector's values, to whose text it refers.
func newPoints(values *batch.Vector) *points {
	set, distinct := &points{sorted: batch.NewVector(nil)}, []int32{}
	if values.Len == 0 {
		return set
	}
	for _, row := range new(collate.Sorter).Sort([]*batch.Vector{values}, ascending, values.Len) {
		switch last := len(distinct) - 1; {
		case values.IsNull(int(row)):
			set.null = true
		case isNaN(values, int(row)):
			set.nan = true
		case last < 0 || compare(values, int(distinct[last]), values, int(row)) != 0:
			distinct = append(distinct, row)
		}
	}
	if len(distinct) > 0 {
		set.sorted.Take(values, batch.Selection{Rows: distinct})
	}
	return set
}

// constant returns the set of a constant's one value, or nil if that fails.
func (p *Pruner) constant(e *eval.Expr) *points {
	v := view{compiler: eval.Compiler{Params: p.Params}, batch: batch.New(nil, 0)}
	if value := v.evaluate(e, 1); value != nil {
		return newPoints(value)
	}
	return nil
}

// within returns the range of the sorted values that a zone may have.
func (set *points) within(s *span, zone int) (from, to int) {
	if !s.ordinary.Has(zone) {
		return 0, 0
	}
	n := set.sorted.Len
	from = sort.Search(n, func(i int) bool { return !above(s.lo, zone, set.sorted, i) })
	return from, sort.Search(n, func(i int) bool { return above(set.sorted, i, s.hi, zone) })
}

// among returns the test of whether a value may be in a set, NULL aside. A nil set may hold anything.
// It is not asked for until some statistics are there to compare it with.
func (p *Pruner) among(e *eval.Expr, wanted func() *points) test {
	return func(v *view, open kernels.Mask) {
		var mayHold func(int, *batch.Vector) bool
		if id, plain := e.Column(); plain && v.probing {
			mayHold = v.statsOf(p.Positions[id]).MayHold
		}
		s := v.spanOf(e)
		if mayHold == nil && (v.probing || !s.bounded(v.n)) {
			return
		}
		set := wanted()
		if set == nil {
			return
		}
		keepIf(open, func(zone int) bool {
			from, to := set.within(s, zone)
			switch {
			case set.nan && s.nan.Has(zone):
				return true
			case from >= to:
				return false
			case mayHold == nil || to-from > fewPoints:
				return true
			}
			few := batch.NewVector(nil)
			few.Slice(set.sorted, from, to-from)
			return mayHold(zone, asKind(few, batch.KindOf(e.Type)))
		})
	}
}

// bounded reports whether anything is known of the values of any of n zones.
func (s *span) bounded(n int) bool {
	return s.lo.Valid == nil || s.hi.Valid == nil || s.lo.Valid.Count()+s.hi.Valid.Count() > 0 || s.ordinary.Count() < n
}

// asKind returns values in the kind of a column that they were compared with.
// One that does not fit becomes some other value, which can only keep a zone in.
func asKind(values *batch.Vector, kind batch.Kind) *batch.Vector {
	switch {
	case kind == batch.Bytes || kind == batch.Bool:
		return values
	case kind == batch.Int128:
		return batch.Of(kind, values.Int128s())
	case kind.IsFloat():
		var floats []float64
		for _, f := range values.Float64s() {
			floats = append(floats, f)
			if f == 0 || kind == batch.Float32 && float32(f) == 0 {
				floats = append(floats, math.Copysign(0, -math.Copysign(1, f)))
			}
		}
		if kind == batch.Float64 {
			return batch.Of(kind, floats)
		}
		narrow := make([]float32, len(floats))
		kernels.Convert(narrow, floats)
		return batch.Of(kind, narrow)
	}
	integers, converted := make([]int64, values.Len), batch.NewVector(nil)
	for i, value := range values.Int128s() {
		integers[i] = int64(value.Lo)
	}
	converted.SetIntegers(kind, integers)
	return converted
}
