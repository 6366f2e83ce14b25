package order

import (
	"github.com/volley-arrow/volley/internal/colops"
)

// NewSegments returns the sort of an input that is sorted by so many first keys already.
// It streams: only rows that share those keys wait for each other, and they spill if need be.
func NewSegments(q *colops.Query, m *colops.Meter, spec Spec, sorted int, input colops.Input) *Merge {
	merge := NewMerge(q, m, Spec{spec.Kinds, spec.Order[:sorted]}, []Input{{Input: input}})
	merge.Spec, merge.group, merge.whole = spec, sorted, true
	merge.newReducer = func(r *reader) reducer { return &segments{reader: r} }
	return merge
}

type segments struct {
	*reader
	long *sortStage // has the rows to emit, if they were too many for a chunk
	held bool       // the chunk's rows are in the carry
}

func (s *segments) reduce(c *chunk, state *carry, open bool) error {
	m := s.merge
	if s.long, s.held = nil, open; !open && state.segment == nil {
		c.reset(c.pieces)
		return c.sort()
	}
	if state.segment == nil {
		state.segment = newSort(m.query, m.meter, m.Spec, colops.FirstColumns(len(m.Kinds)), nil).newStage()
	}
	if !open {
		s.long = state.segment
	}
	return s.pushTo(state.segment, c, c.rows)
}

func (s *segments) emit(c *chunk) error {
	switch {
	case s.held:
		return nil
	case s.long == nil:
		return s.push(c, c.rows)
	}
	defer s.merge.query.Borrow(&s.long.forRuns, 0)
	defer s.merge.query.Borrow(&s.long.forMerging, 0)
	if err := s.long.Flush(); err != nil {
		return err
	}
	if err := s.long.thin(); err != nil {
		return err
	}
	return s.long.drain(s.long.runs, s.worker, s.next)
}
