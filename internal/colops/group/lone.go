package group

import (
	"cmp"
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/kernels"
)

// This file spills a single group, which no hash of its keys can split. Only the states that keep values
// outgrow memory. They are drained to a tape each, and at the end filled with no more than the results need:
//
//	a set's values ──────▶ grouped by themselves ─▶ each once, to the state behind the set
//	a quantile's values ─▶ sorted ────────────────▶ those around the wanted ranks, with the weight of the rest

// drains reports whether the group's values may leave memory. Those of a stored state are its result.
func (h *Hash) drains() bool {
	return len(h.holders) > 0 && (h.partial || !slices.ContainsFunc(h.calls, func(c *aggregate.Call) bool { return c.Stores }))
}

func (s *stage) limitLone() error {
	if bytes := s.local.states.GrowingBytes(); s.drains() && bytes > s.workerBytes()/4 && s.outgrows(bytes) {
		return s.drainLone(s.local.states)
	}
	return nil
}

func (s *stage) drainLone(states *aggregate.States) error {
	s.mu.Lock()
	if s.drained == nil {
		s.drained = s.newTapes(len(s.holders))
	}
	s.mu.Unlock()
	states.WorkIn(&s.scratch)
	for i, state := range s.holders {
		err := s.holder(i).Drain(states.Column(state), []int32{0}, func(_ []int32, values []*batch.Vector) error { return s.write(s.drained[i], values) })
		if err != nil {
			return err
		}
	}
	return states.DropValues()
}

// combineLone merges the workers' states into the first, and brings back what was drained.
func (s *stage) combineLone() error {
	if s.drained != nil || s.drains() && !s.fitsTwice(s.locals) {
		for _, g := range s.locals {
			if err := s.drainLone(g.states); err != nil {
				return err
			}
		}
	}
	err := s.mergeLocals()
	for i := 0; i < len(s.drained) && err == nil && !s.partial; i++ {
		s.giveBack()
		if _, rows, _ := s.drained[i].Size(); rows > 0 {
			err = s.restore(s.holders[i], s.holder(i), s.drained[i])
		}
	}
	return err
}

func (s *stage) restore(state int, holder aggregate.Holder, tape *colops.Tape) error {
	inner, column := holder.Inner(), s.locals[0].states.Column(state)
	if inner == nil {
		return s.restoreRanks(state, holder, tape)
	}
	if holder = aggregate.HolderOf(inner); holder == nil {
		return s.eachOnce(tape, func(values []*batch.Vector) error { return inner.Add(column, s.onlyGroup(values[0].Len), values) })
	}
	weighed, ones := s.query.NewTape(s.meter), batch.NewVector(s.arena)
	err := s.eachOnce(tape, func(values []*batch.Vector) error {
		kernels.Fill(batch.Make[int64](ones, batch.Int64, values[0].Len), 1)
		return s.write(weighed, []*batch.Vector{values[0], ones})
	})
	if err != nil {
		return err
	}
	return s.restoreRanks(state, holder, weighed)
}

// onlyGroup returns the ids of n rows.
func (s *stage) onlyGroup(n int) []int32 {
	clear(batch.Scratch(s.arena, &s.ids, n))
	return s.ids
}

// eachOnce visits each different row of a tape.
func (s *stage) eachOnce(tape *colops.Tape, visit func(values []*batch.Vector) error) error {
	loader, p := colops.NewTapeLoader(s.arena), s.newSpilled(0)
	defer loader.Close()
	if err := loader.Read(tape, 0); err != nil {
		return err
	}
	p.rows = tape
	result, err := s.replay(NewSpec(colops.FirstColumns(loader.Width())), p)
	if err != nil {
		return err
	}
	r, values := &reader{result: result}, batch.NewVectors(s.arena, loader.Width())
	defer s.query.CloseMeter(result.meter)
	defer r.Close()
	for {
		g, from, n, err := r.advance()
		if n > 0 {
			if err = g.loadKeys(values, from, n, batch.Selection{}); err == nil {
				err = visit(values)
			}
		}
		if err = cmp.Or(err, s.query.Err()); err != nil || n == 0 && !r.claim(result) {
			return err
		}
	}
}
