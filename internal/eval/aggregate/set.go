package aggregate

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
)

// A set holds the values of all groups. Its entries count from 1, so that 0 is none.
type set struct {
	table  *hashtable.Table // of the group and the value
	before []int32          // for each key, the entry before it in its group
}

func (t *set) bytes() int {
	if t == nil {
		return 0
	}
	const perKey = 4 + 32 // before, and about what the index takes
	return t.table.Keys().Bytes() + perKey*len(t.before)
}

func (t *set) free(arena *batch.Arena) {
	if t != nil {
		t.table.Free()
		batch.Free(arena, &t.before)
	}
}

// set returns the column's set, which is nil until it has a value.
func (c Column) set() *set {
	if c.all.sets == nil {
		return nil
	}
	return c.all.sets[c.number]
}

func (c Column) makeSet(args int) *set {
	all := c.all
	if all.sets == nil {
		all.sets = make([]*set, len(all.layout.Accumulators))
	}
	if all.work.cursor == nil {
		all.work.cursor = hashtable.NewCursor(all.arena)
	}
	if all.sets[c.number] == nil {
		all.sets[c.number] = &set{table: hashtable.New(hashtable.Config{Columns: 1 + args, Arena: all.arena})}
	}
	return all.sets[c.number]
}
