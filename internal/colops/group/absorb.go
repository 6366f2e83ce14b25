package group

import (
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/kernels"
)

// This file merges the states of a group-join's two sides, once they are repeated, into its ordinary aggregation.

// sideGroups is some groups of one side.
type sideGroups struct {
	spec *Spec
	*groups
	listed []int32
}

// absorb adds the listed groups of each side to the groups of some keys.
func (s *stage) absorb(keys []*batch.Vector, sides ...sideGroups) error {
	g, n := s.localGroups(), keys[0].Len
	if err := s.find(g, keys, n); err != nil {
		return err
	}
	for state, accumulator := range s.layout.Accumulators {
		for _, side := range sides {
			if source, ok := side.spec.stateLike(s.Spec, state); ok {
				if err := accumulator.Merge(g.states.Column(state), s.ids, side.states.Column(source), side.listed); err != nil {
					return err
				}
				break
			}
		}
	}
	return s.limitLocal(n)
}

// absorbChunk takes the place of the output while the table is a chunk, whose keys other tables have too.
func (r *joinReader) absorbChunk(keys []*batch.Vector) error {
	s := r.spec.absorbers.take(r.spec.plain.newStage)
	defer r.spec.absorbers.put(s)
	probed := batch.Scratch(r.arena, &r.probed, len(r.live))
	for i, group := range r.live {
		probed[i] = int32(r.batchFrom) + group
	}
	err := s.absorb(keys, sideGroups{r.Spec, r.groups, probed}, sideGroups{r.built.Spec, r.built.local, r.live})
	if err != nil || r.innermost().drained == nil {
		return err
	}
	return r.absorbDrained(s, batch.CloneRow(keys, 0))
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
func (r *joinReader) absorbDrained(s *stage, key []*batch.Vector) error {
	times := int64(1)
	if r.repeats != nil {
		times = r.repeats[0]
	}
	weights, factors := batch.NewVector(s.arena), batch.NewVector(s.arena)
	defer weights.Free()
	defer factors.Free()
	for i, state := range s.holders {
		source, ok := r.stateLike(s.Spec, state)
		if !ok {
			continue
		}
		holder := s.holder(i)
		err := s.play(r.innermost().drained[slices.Index(r.holders, source)], false, func(values []*batch.Vector) error {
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
