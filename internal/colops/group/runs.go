package group

import (
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/kernels"
)

// This file groups keys that arrive in ascending order, as ids and times do, without a table.
//
//	worker 1: [1 1 2 4] [4 5 7 7]           [12 13 13 15]
//	worker 2:                     [7 8 9 9]
//
// Each run of equal keys is a group. Nothing promises the order, so it is checked: within a worker
// as rows arrive, and between the workers at the end, when the runs that a morsel cut are joined.
// If it fails anywhere, the runs so far are merged into tables like any other groups.

// partBatches is about how many batches of runs are kept in one piece.
const partBatches = 16

// A span is consecutive groups.
type span struct {
	*groups
	from, to int
}

// runs is one worker's ascending groups.
type runs struct {
	parts    []*groups
	spans    []span // the groups that each batch added
	comparer collate.Comparer
	last     []*batch.Vector // the key of the last group
	starts   []int32
}

// mayAscend reports whether a glance at some keys finds them in order.
func (s *stage) mayAscend(keys []*batch.Vector, n int) bool {
	if s.lone || s.nested || s.numbers > 0 || !s.query.Uses(colops.SortedGroups) || slices.ContainsFunc(keys, isCoded) {
		return false
	}
	for row := 1; row < min(n, 16); row++ {
		if collate.Compare(keys, row-1, keys, row, s.ascending) > 0 {
			return false
		}
	}
	return true
}

func isCoded(v *batch.Vector) bool { return v.Dict != nil }

// addRuns adds a batch, or reports false if its keys do not go on ascending.
func (s *stage) addRuns(n int) (bool, error) {
	r, keys, order := s.runs, s.vectors[:s.keys], -1
	if slices.ContainsFunc(keys, isCoded) {
		return false, nil
	}
	if len(r.parts) > 0 {
		order = collate.Compare(r.last, 0, keys, 0, s.ascending)
	}
	var falls, tied kernels.Mask
	if n > 1 {
		falls, tied = r.comparer.Adjacent(keys, s.ascending, n)
	}
	if order > 0 || falls.Count() > 0 {
		return false, nil
	}
	if len(r.parts) == 0 || r.parts[len(r.parts)-1].len() > (partBatches-1)*s.query.BatchRows {
		if err := s.startPart(); err != nil {
			return false, err
		}
		order = -1
	}

	g := r.parts[len(r.parts)-1]
	from, starts := g.len(), batch.Scratch(s.arena, &r.starts, n)
	first := from - 1 - order
	starts = kernels.NumberRuns(batch.Scratch(s.arena, &s.ids, n), starts, tied, int32(first))[1+order:]
	if len(starts) > 0 {
		if err := g.keys.Append(keys, n, batch.Selection{Rows: starts}); err != nil {
			return false, err
		}
		if err := g.loadKeys(r.last, g.len()-1, 1, batch.Selection{}); err != nil {
			return false, err
		}
		r.spans = append(r.spans, span{g, from, g.len()})
	}
	if err := g.states.Grow(g.len()); err != nil {
		return false, err
	}
	return true, s.update(g, s.vectors, first, g.len())
}

// limitRuns moves the runs so far into the partitions, which can spill, if there is no room for more.
func (s *stage) limitRuns() error {
	r := s.runs
	if size := r.parts[len(r.parts)-1].bytes(); len(r.parts) == 1 && size <= s.workerBytes() || s.fits(size) {
		return nil
	}
	parts := r.parts
	r.parts, r.spans = nil, nil
	for _, g := range parts {
		if err := s.share(g); err != nil {
			return err
		}
	}
	return nil
}

// startPart gives all but a worker's first part their room at once.
func (s *stage) startPart() error {
	g := &groups{keys: batch.NewStore(s.arena, s.keys), states: aggregate.NewStates(s.arena, &s.layout)}
	if s.runs.parts = append(s.runs.parts, g); len(s.runs.parts) == 1 {
		return nil
	}
	err := g.states.Grow(partBatches*s.query.BatchRows - 1)
	g.states.Reset()
	return err
}

// joinRuns returns spans that have no key in common, or nil if the workers' runs overlap.
func (s *stage) joinRuns(spans []span) ([]span, error) {
	edges, ends := batch.NewStore(s.arena, s.keys), s.vectorsFor(s.keys)
	defer edges.Free()
	for _, p := range spans {
		err := p.loadKeys(ends, 0, p.len(), batch.Selection{Rows: []int32{int32(p.from), int32(p.to - 1)}})
		if err == nil {
			err = edges.Append(ends, 2, batch.Selection{})
		}
		if err != nil {
			return nil, err
		}
	}
	if err := edges.LoadFirst(ends, 0, edges.Len(), batch.Selection{}); err != nil {
		return nil, err
	}
	compare := func(i, j int) int { return collate.Compare(ends, i, ends, j, s.ascending) }
	sorted := colops.FirstColumns(len(spans))
	slices.SortFunc(sorted, func(a, b int) int {
		if order := compare(2*a, 2*b); order != 0 {
			return order
		}
		return compare(2*a+1, 2*b+1)
	})
	for i := 1; i < len(sorted); i++ {
		if compare(2*sorted[i-1]+1, 2*sorted[i]) > 0 {
			return nil, nil
		}
	}

	joined := []span{spans[sorted[0]]}
	for i, next := range sorted[1:] {
		before, p := &joined[len(joined)-1], spans[next]
		if compare(2*sorted[i]+1, 2*next) == 0 {
			if err := s.mergeStates(before.groups, []int32{int32(before.to - 1)}, p.groups, []int32{int32(p.from)}); err != nil {
				return nil, err
			}
			p.from++
		}
		if before.groups == p.groups && before.to == p.from {
			before.to = p.to
		} else if p.from < p.to {
			joined = append(joined, p)
		}
	}
	return joined, nil
}

func (s *stage) endRuns() {
	if s.runs != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.runParts, s.runSpans, s.runs = append(s.runParts, s.runs.parts...), append(s.runSpans, s.runs.spans...), nil
	}
}
