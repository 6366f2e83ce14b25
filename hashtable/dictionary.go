package hashtable

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// dictionaryIDs remembers the id of each entry of the last dictionary, and after them that of NULL.
type dictionaryIDs struct {
	of  dictionaryUse
	ids []int32

	unknown, found []int32
	keys           []*batch.Vector
}

// A dictionaryUse is what remembered ids depend on.
type dictionaryUse struct {
	table   *Table
	entries *batch.Vector
	version uint64
	findsAt int // the table's length, for a search: an absent key may be added later
}

const unknownID = -2

// byEntry finds or inserts a dictionary key. Each entry meets the table once, when a row first uses it.
func (c *Cursor) byEntry(t *Table, ids []int32, key *batch.Vector, insert bool) error {
	d, use, resolve := &c.dictionary, dictionaryUse{t, key.Dict, key.Dict.Version(), t.Len()}, (*Cursor).Find
	if insert {
		use.findsAt, resolve = -1, (*Cursor).Insert
	}
	if d.of != use {
		d.of = use
		kernels.Fill(batch.Scratch(c.arena, &d.ids, key.Dict.Len+1), unknownID)
	}
	codes, null := key.Codes(), int32(key.Dict.Len)
	slot := func(row int32) *int32 {
		if key.IsNull(int(row)) {
			return &d.ids[null]
		}
		return &d.ids[codes[row]]
	}
	recall := func() {
		kernels.Gather(ids, d.ids, codes)
		for row := range key.Valid.Unmarked(len(ids)) {
			ids[row] = d.ids[null]
		}
	}

	recall()
	unknown := batch.Scratch(c.arena, &d.unknown, len(ids))[:0]
	for _, row := range c.list(ids, unknownID) {
		if id := slot(row); *id == unknownID {
			*id, unknown = Absent, append(unknown, row)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	if d.keys == nil {
		d.keys = batch.NewVectors(c.arena, 2)
	}
	picked, found := d.keys[0], batch.Scratch(c.arena, &d.found, len(unknown))
	picked.Take(key, batch.Selection{Rows: unknown})
	d.keys[1] = picked.Flat()
	if err := resolve(c, t, found, d.keys[1:]); err != nil {
		return err
	}
	for i, row := range unknown {
		*slot(row) = found[i]
	}
	recall()
	return nil
}
