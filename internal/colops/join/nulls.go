package join

import (
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/kernels"
)

// This file holds SQL's rule for IN and NOT IN: a pair of rows in which either key is NULL, and
// which passes the conditions, leaves in doubt a row that has no match.

// everyRow stands for an id whose rows are all those of the table.
const everyRow = -3

// facts are about the whole of both sides, and decide the doubts of a join without conditions.
type facts struct{ build, probe sideFacts }

type sideFacts struct{ hasRow, hasNull atomic.Bool }

func (f *sideFacts) see(valid kernels.Mask, n int) {
	if !f.hasRow.Load() {
		f.hasRow.Store(true)
	}
	if valid != nil && valid.Count() < n {
		f.hasNull.Store(true)
	}
}

func (h *Hash) findNulls() (err error) {
	arena, ids := h.meter.Arena, []int32{hashtable.Absent}
	if h.NullsUnknown && h.table.Len() > 0 {
		null := batch.NewVector(arena)
		null.MakeNulls(h.table.Keys().Kind(0), 1)
		err = hashtable.NewCursor(arena).Find(h.table, ids, []*batch.Vector{null})
	}
	h.nullID = ids[0]
	return err
}

// doubt returns the probe rows that are in doubt. With conditions, it marks the build rows that are, and changes the ids.
func (s *probeStage) doubt(b *batch.Batch, ids []int32, valid kernels.Mask) (kernels.Mask, error) {
	doubted := kernels.Mask(batch.Scratch(s.arena, &s.doubted, kernels.MaskWords(b.Len)))
	if s.sieve != nil {
		kernels.Fill(ids, s.nullID)
		for row := range valid.Unmarked(b.Len) {
			ids[row] = everyRow
		}
		return doubted, s.testPairs(b, ids, doubted, s.own.doubtedRows())
	}
	s.facts.probe.see(valid, b.Len)
	switch clear(doubted); {
	case s.facts.build.hasNull.Load():
		doubted.Fill(b.Len)
	case s.facts.build.hasRow.Load() && valid != nil:
		copy(doubted, valid)
		doubted.Not(b.Len)
	}
	return doubted, nil
}

// doubtIDs marks the ids that are in doubt in a join without conditions, once every probe row has been seen.
func (h *Hash) doubtIDs(doubted kernels.Mask) {
	if h.facts.probe.hasNull.Load() {
		doubted.Fill(h.table.Len())
	} else if h.facts.probe.hasRow.Load() && h.nullID != hashtable.Absent {
		doubted.Set(int(h.nullID))
	}
}
