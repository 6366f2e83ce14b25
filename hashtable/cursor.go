package hashtable

import (
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A Cursor searches tables and inserts into them, a batch at a time. It holds the scratch of
// one goroutine. All the keys given for one column of a table must be of one type.
type Cursor struct {
	arena *batch.Arena

	// The encoded batch.
	hashes []uint64 // for an array, the cells
	extra  []int64  // extras or zeros

	extras, words, zeros []int64
	fits, marks, same    []uint64
	listed, rows         []int32
	entries              []kernels.Entry
	stored               []*batch.Vector
	dictionary           dictionaryIDs
}

// NewCursor returns a cursor whose scratch comes from an arena, which may be nil.
func NewCursor(arena *batch.Arena) *Cursor { return &Cursor{arena: arena} }

// Free gives the cursor's scratch back.
func (c *Cursor) Free() {
	for _, buffer := range []*[]int64{&c.extras, &c.words, &c.zeros} {
		batch.Free(c.arena, buffer)
	}
	for _, buffer := range []*[]uint64{&c.hashes, &c.fits, &c.marks, &c.same} {
		batch.Free(c.arena, buffer)
	}
	for _, buffer := range []*[]int32{&c.listed, &c.rows, &c.dictionary.ids, &c.dictionary.unknown, &c.dictionary.found} {
		batch.Free(c.arena, buffer)
	}
	batch.Free(c.arena, &c.entries)
	for _, v := range c.stored {
		v.Free()
	}
	if c.dictionary.keys != nil {
		c.dictionary.keys[0].Free()
	}
	*c = Cursor{arena: c.arena}
}

// Find sets ids[i] to the id of row i's key, or to [Absent].
func (c *Cursor) Find(t *Table, ids []int32, keys []*batch.Vector) error {
	switch {
	case t.Len() == 0 || len(ids) == 0:
		kernels.Fill(ids, Absent)
		return nil
	case len(keys) == 1 && keys[0].Dict != nil:
		return c.byEntry(t, ids, keys[0], false)
	}
	fits := c.encode(t, keys, true)
	for {
		c.probe(t, ids)
		if t.layout.form != array {
			for _, row := range c.list(ids, kernels.Further) {
				ids[row] = t.claim(c.hashes[row], c.extra[row], Absent)
			}
		}
		for row := range fits.Unmarked(len(ids)) {
			ids[row] = Absent
		}
		if confirmed, err := c.confirm(t, ids, keys); confirmed || err != nil {
			return err
		}
	}
}

// firstRows go into an empty array before the others look: they mostly have every key, and to find one is far quicker than to add it.
const firstRows = 64

// Insert sets ids[i] to the id of row i's key. A new key gets the next id, counting from 0.
// The table must be from [New].
func (c *Cursor) Insert(t *Table, ids []int32, keys []*batch.Vector) error {
	switch {
	case len(ids) == 0:
		return nil
	case len(keys) == 1 && keys[0].Dict != nil:
		return c.byEntry(t, ids, keys[0], true)
	}
	if c.observe(&t.layout, keys); t.Len() == 0 || !t.layout.holdsSeen() {
		if err := c.reform(t, t.Len()+len(ids)); err != nil {
			return err
		}
	}
	c.encode(t, keys, false)
	for {
		c.probe(t, ids)
		missing := c.list(ids, Absent)
		if t.Len() == 0 && t.layout.form == array && len(missing) > 4*firstRows {
			if err := c.add(t, ids, keys, missing[:firstRows]); err != nil {
				return err
			}
			continue
		}
		if most := t.Len() + len(missing); t.layout.form != array && t.full(most) {
			if t.layout.bestForm(most, t.layout.neededBits(true)) == array {
				if err := c.reform(t, most); err != nil {
					return err
				}
				return c.Insert(t, ids, keys)
			}
			if err := c.grow(t, most); err != nil {
				return err
			}
		}
		if err := c.add(t, ids, keys, missing); err != nil {
			return err
		}
		if confirmed, err := c.confirm(t, ids, keys); confirmed || err != nil {
			return err
		}
	}
}

// probe looks once for each encoded key.
func (c *Cursor) probe(t *Table, ids []int32) {
	if t.layout.form != array {
		var extras []int64
		if t.layout.hasExtras() {
			extras = c.extra
		}
		kernels.ProbeBuckets(ids, t.buckets, c.hashes, extras, t.cold || 64*len(t.buckets) > kernels.CacheBytes)
		return
	}
	kernels.Gather(ids, t.cells, batch.View[int64](c.hashes))
}

// list returns the rows whose id is no more than hi.
func (c *Cursor) list(ids []int32, hi int32) []int32 {
	marks := batch.Scratch(c.arena, &c.marks, kernels.MaskWords(len(ids)))
	kernels.InRange(marks, ids, math.MinInt32, hi, nil)
	return kernels.Select(batch.Scratch(c.arena, &c.listed, len(ids)), marks, len(ids))
}

// add finds or adds the keys of the missing rows, and stores the new ones.
func (c *Cursor) add(t *Table, ids []int32, keys []*batch.Vector, missing []int32) error {
	var added []int32
	if t.layout.form == array {
		added = claimCells(t.cells, c.hashes, ids, missing, int32(t.Len()))
	} else {
		added = c.claimSlots(t, ids, missing)
	}
	if len(added) == 0 {
		return nil
	}
	return t.keys.Append(keys, len(ids), batch.Selection{Rows: added})
}

// claimCells is add for an array. It overwrites the missing rows with those that are new.
func claimCells(cells []int32, codes []uint64, ids, missing []int32, next int32) (added []int32) {
	count := 0
	for _, row := range missing {
		id := cells[codes[row]]
		if id == Absent {
			id = next + int32(count)
			cells[codes[row]], missing[count] = id, row
			count++
		}
		ids[row] = id
	}
	return missing[:count]
}

// claimSlots is claimCells for buckets.
func (c *Cursor) claimSlots(t *Table, ids, missing []int32) (added []int32) {
	entries, next := batch.Scratch(c.arena, &c.entries, len(missing)), int32(t.Len())
	for i, row := range missing {
		entries[i] = kernels.Entry{Hash: c.hashes[row], ID: int32(i), Extra: uint32(c.extra[row])}
	}
	added = missing[:0]
	for i := 0; i < len(missing); {
		count, found := kernels.AddEntries(t.buckets, t.region, entries[i:], next-int32(i))
		for _, row := range missing[i:][:count] {
			ids[row], added = next, append(added, row)
			next++
		}
		i += count
		// Sorted input repeats a key.
		for first := i; i < len(missing) && entries[i].Hash == entries[first].Hash && entries[i].Extra == entries[first].Extra; i++ {
			ids[missing[i]] = found
		}
	}
	return added
}

// confirm reports whether each id stands for its row's key. Two keys with one hash are told
// apart by their extras, so a row that found another key must look again with the next extra.
func (c *Cursor) confirm(t *Table, ids []int32, keys []*batch.Vector) (bool, error) {
	if t.layout.form != hashed {
		return true, nil
	}
	rows := batch.Scratch(c.arena, &c.rows, len(ids))
	for i, id := range ids {
		if rows[i] = max(id, 0); !t.Unique() {
			rows[i] = t.rows[t.starts[rows[i]]]
		}
	}
	same, err := c.match(t, rows, keys)
	if err != nil {
		return false, err
	}
	confirmed := true
	for row := range same.Unmarked(len(ids)) {
		if ids[row] != Absent {
			c.extra[row]++
			confirmed = false
		}
	}
	return confirmed, nil
}

// match marks the keys that equal those of the given stored rows.
func (c *Cursor) match(t *Table, rows []int32, keys []*batch.Vector) (kernels.Mask, error) {
	stored, err := c.load(t, 0, t.Len(), batch.Selection{Rows: rows})
	if err != nil {
		return nil, err
	}
	words := kernels.MaskWords(len(rows))
	same, equal := kernels.Mask(batch.Scratch(c.arena, &c.same, words)), kernels.Mask(batch.Scratch(c.arena, &c.marks, words))
	same.Fill(len(rows))
	for i, key := range keys {
		batch.Same(equal, key, stored[i])
		same.And(equal)
	}
	return same, nil
}

// load returns stored keys, which are valid until the next call.
func (c *Cursor) load(t *Table, from, n int, sel batch.Selection) ([]*batch.Vector, error) {
	columns := t.Columns()
	if len(c.stored) < columns {
		c.stored = append(c.stored, batch.NewVectors(c.arena, columns-len(c.stored))...)
	}
	return c.stored[:columns], t.keys.LoadFirst(c.stored[:columns], from, n, sel)
}
