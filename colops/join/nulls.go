package join

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/kernels"
)

// This file holds SQL's rule for IN and NOT IN: a pair of rows in which either key is NULL, and
// which passes the conditions, leaves in doubt a row that has no match.

// everyRow stands for an id whose rows are all those of the table.
const everyRow = -3

func (h *Hash) findNulls() (err error) {
	arena, ids := h.meter.Arena, []int32{hashtable.Absent}
	if h.table.Len() > 0 {
		null := batch.NewVector(arena)
		null.MakeNulls(h.table.Keys().Kind(0), 1)
		err = hashtable.NewCursor(arena).Find(h.table, ids, []*batch.Vector{null})
	}
	h.nullID = ids[0]
	return err
}

// doubt returns the probe rows that are in doubt, and marks the build rows that are. It changes the ids.
func (s *probeStage) doubt(b *batch.Batch, ids []int32, valid kernels.Mask) (kernels.Mask, error) {
	doubted := kernels.Mask(batch.Scratch(s.arena, &s.doubted, kernels.MaskWords(b.Len)))
	if s.sieve != nil {
		kernels.Fill(ids, s.nullID)
		for row := range valid.Unmarked(b.Len) {
			ids[row] = everyRow
		}
		return doubted, s.testPairs(b, ids, doubted, s.own.doubtedRows())
	}
	hasNull := valid != nil && valid.Count() < b.Len
	switch clear(doubted); {
	case s.own != nil:
		s.own.doubtsAll = s.own.doubtsAll || hasNull
		if s.nullID != hashtable.Absent {
			s.own.doubted.Set(int(s.nullID))
		}
	case s.nullID != hashtable.Absent:
		doubted.Fill(b.Len)
	case hasNull && s.table.Len() > 0:
		copy(doubted, valid)
		doubted.Not(b.Len)
	}
	return doubted, nil
}
