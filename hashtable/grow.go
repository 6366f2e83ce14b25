package hashtable

import (
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// eachStored calls visit for each batch of the stored keys in the rows [from, to).
func (c *Cursor) eachStored(t *Table, from, to int, visit func(from int, keys []*batch.Vector)) error {
	for ; from < to; from += batch.DefaultRows {
		keys, err := c.load(t, from, min(batch.DefaultRows, to-from), batch.Selection{})
		if err != nil {
			return err
		}
		visit(from, keys)
	}
	return nil
}

// reform plans a layout for up to so many keys, and indexes the stored ones in it.
func (c *Cursor) reform(t *Table, keys int) (err error) {
	t.freeIndex()
	t.layout.plan(keys, t.Len() > 0, true)
	if t.layout.form == array {
		t.cells, err = batch.Alloc[int32](t.arena, 1<<t.layout.bits)
		kernels.Fill(t.cells, Absent)
	} else {
		err = c.grow(t, keys)
	}
	if err != nil {
		return err
	}
	return c.eachStored(t, 0, t.Len(), func(from int, keys []*batch.Vector) {
		c.encode(t, keys, false)
		c.probe(t, batch.Scratch(c.arena, &c.rows, keys[0].Len)) // for its prefetching
		for i, code := range c.hashes {
			for id, extra := int32(from+i), c.extra[i]; t.claim(code, extra, id) != id; {
				extra++
			}
		}
	})
}

// grow moves the buckets to a larger array, which suits at least so many keys.
func (c *Cursor) grow(t *Table, keys int) error {
	buckets, err := batch.Alloc[kernels.Bucket](t.arena, max(bucketsFor(keys), 2*len(t.buckets)))
	if err != nil {
		return err
	}
	buckets = buckets[:cap(buckets)]
	clear(buckets)
	for old := range slices.Chunk(t.buckets, 128) {
		kernels.AddEntries(buckets, len(buckets), kernels.ListEntries(batch.Scratch(c.arena, &c.entries, 4*len(old)), old), 0)
	}
	batch.Free(t.arena, &t.buckets)
	t.buckets, t.region = buckets, len(buckets)
	return nil
}
