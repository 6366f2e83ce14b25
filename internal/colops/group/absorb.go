package group

import (
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/kernels"
)

// An absorbStage takes the place of a group-join's output while its table is a chunk, whose keys other tables
// have too. It merges the states, once they are repeated, into the ordinary aggregation. It loads only the keys.
type absorbStage struct{ *joinReader }

func (absorbStage) Flush() error { return nil }

func (a absorbStage) Push(b *batch.Batch) error {
	s := a.spec.absorbers.take(a.spec.plain.newStage)
	defer a.spec.absorbers.put(s)
	keys := s.vectors[:s.keys]
	if err := b.Columns(keys, colops.FirstColumns(s.keys)); err != nil {
		return err
	}
	g := s.localGroups()
	if err := s.find(g, keys, b.Len); err != nil {
		return err
	}
	probed := batch.Scratch(s.arena, &s.from, b.Len)
	for i, group := range a.live {
		probed[i] = int32(a.batchFrom) + group
	}
	for state, accumulator := range s.layout.Accumulators {
		var err error
		if source, ok := a.stateLike(s.Spec, state); ok {
			err = accumulator.Merge(g.states.Column(state), s.ids, a.groups.states.Column(source), probed)
		} else {
			source, _ = a.built.stateLike(s.Spec, state)
			err = accumulator.Merge(g.states.Column(state), s.ids, a.built.local.states.Column(source), a.live)
		}
		if err != nil {
			return err
		}
	}
	if err := s.limitLocal(b.Len); err != nil || a.innermost().drained == nil {
		return err
	}
	return a.absorbDrained(s, batch.CloneRow(keys, 0))
}

// stateLike returns the state of a call that another spec has too, given the state that it has there.
func (s *Spec) stateLike(other *Spec, state int) (int, bool) {
	for i, call := range s.calls {
		if j := slices.Index(other.calls, call); j >= 0 && other.states[j] == state {
			return s.states[i], true
		}
	}
	return 0, false
}

// absorbDrained adds the values on disk of a lone group, which has the given key.
func (a absorbStage) absorbDrained(s *stage, key []*batch.Vector) error {
	times := int64(1)
	if !a.op.Table().Unique() {
		times = a.repeats[0]
	}
	weights, factors := batch.NewVector(s.arena), batch.NewVector(s.arena)
	defer weights.Free()
	defer factors.Free()
	for i, state := range s.holders {
		source, ok := a.stateLike(s.Spec, state)
		if !ok {
			continue
		}
		holder := s.holder(i)
		err := s.play(a.innermost().drained[slices.Index(a.holders, source)], false, func(values []*batch.Vector) error {
			g, n := s.localGroups(), values[0].Len
			if err := s.find(g, key, 1); err != nil {
				return err
			}
			id := s.ids[0]
			if kernels.Fill(batch.Scratch(s.arena, &s.ids, n), id); holder.Inner() == nil {
				factors.Repeat(batch.Of(batch.Int64, []int64{times}), n)
				if !kernels.Multiply(batch.Make[int64](weights, batch.Int64, n), factors.Word(0), values[1].Word(0)) {
					return aggregate.ErrTooManyRows
				}
				values = []*batch.Vector{values[0], weights}
			}
			if err := holder.Refill(g.states.Column(state), s.ids, values); err != nil {
				return err
			}
			return s.limitLocal(n)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
