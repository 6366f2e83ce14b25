package aggregate

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
)

// scratch is the buffers of whoever is adding to some states.
type scratch struct {
	cursor                        *hashtable.Cursor
	keys, added, chosen           []*batch.Vector
	entries, rows, chain, targets []int32
	words                         []int64
	mask                          []uint64
}

// vectors returns the first n of some vectors, adding those that are missing.
func vectors(arena *batch.Arena, all *[]*batch.Vector, n int) []*batch.Vector {
	if len(*all) < n {
		*all = append(*all, batch.NewVectors(arena, n-len(*all))...)
	}
	return (*all)[:n]
}

func (w *scratch) free(arena *batch.Arena) {
	if w.cursor != nil {
		w.cursor.Free()
	}
	for _, list := range [][]*batch.Vector{w.keys, w.added, w.chosen} {
		for _, v := range list {
			v.Free()
		}
	}
	batch.Free(arena, &w.words)
	batch.Free(arena, &w.mask)
	for _, buffer := range []*[]int32{&w.entries, &w.rows, &w.chain, &w.targets} {
		batch.Free(arena, buffer)
	}
}
