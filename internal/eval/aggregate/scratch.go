package aggregate

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/kernels"
)

// Scratch is one worker's buffers, for whichever states it is working on. They come from those states' arena.
type Scratch struct {
	cursor                                *hashtable.Cursor
	keys, added, chosen, drained          []*batch.Vector
	entries, rows, chain, owners, targets []int32
	words                                 []int64
	items                                 []item
	mask                                  []uint64
}

// vectors returns the first n of some vectors, adding those that are missing.
func vectors(arena *batch.Arena, all *[]*batch.Vector, n int) []*batch.Vector {
	if len(*all) < n {
		*all = append(*all, batch.NewVectors(arena, n-len(*all))...)
	}
	return (*all)[:n]
}

// selectGroups selects the rows whose ids are from lo to hi, in the scratch.
func (s *States) selectGroups(ids []int32, lo, hi int32) batch.Selection {
	mask := batch.Scratch(s.arena, &s.work.mask, kernels.MaskWords(len(ids)))
	kernels.InRange(mask, ids, lo, hi, nil)
	return batch.Selection{Mask: mask, Rows: kernels.Select(batch.Scratch(s.arena, &s.work.rows, len(ids)), mask, len(ids))}
}

func (w *Scratch) free(arena *batch.Arena) {
	if w.cursor != nil {
		w.cursor.Free()
	}
	for _, list := range [][]*batch.Vector{w.keys, w.added, w.chosen, w.drained} {
		for _, v := range list {
			v.Free()
		}
	}
	batch.Free(arena, &w.words)
	batch.Free(arena, &w.mask)
	batch.Free(arena, &w.items)
	for _, buffer := range []*[]int32{&w.entries, &w.rows, &w.chain, &w.owners, &w.targets} {
		batch.Free(arena, buffer)
	}
}
