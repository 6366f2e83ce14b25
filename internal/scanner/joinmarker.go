package scanner

import (
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/kernels"
)

// NewMarker implements [Filter].
func (f *JoinFilter) NewMarker(arena *batch.Arena, keys KeyLoader) Marker {
	return &joinMarker{JoinFilter: f, scratch: arena, load: keys, keys: make([]*batch.Vector, len(f.ranges))}
}

// A joinMarker is one worker's test of rows against a [JoinFilter].
type joinMarker struct {
	*JoinFilter
	scratch *batch.Arena
	load    KeyLoader
	keys    []*batch.Vector
	cursor  *hashtable.Cursor

	untilRanges   int // batches
	masks, hashes []uint64
	ids           []int32
}

const rangeInterval = 32

func (m *joinMarker) Mark(b *batch.Batch) (kernels.Mask, error) {
	words := kernels.MaskWords(b.Len)
	masks := kernels.Mask(batch.Scratch(m.scratch, &m.masks, 2*words))
	passed, marks := masks[:words], masks[words:]
	if passed.Fill(b.Len); m.load(b, m.keys) != nil {
		return passed, nil
	}
	set := m.set.Load()
	// A Bloom filter makes the ranges redundant, so they are tried only while they rule out whole batches.
	m.untilRanges--
	useRanges := set == nil || set.bloom == nil || m.untilRanges < 0
	for i, key := range m.keys {
		if !m.nullsEqual {
			passed.And(key.Valid)
		}
		if r := m.ranges[i]; useRanges && r.known && key.Kind.OneWord() {
			batch.InRange(marks, key, r.lo, r.hi)
			andUnlessNull(passed, marks, key)
		}
	}
	if useRanges {
		if passed.Count() == 0 {
			return passed, nil
		}
		m.untilRanges = rangeInterval
	}

	switch {
	case set == nil && m.whole:
		return passed, m.askTable(passed, marks, b.Len)
	case set == nil:
	case set.bloom != nil:
		set.bloom.Probe(marks, batch.Fingerprints(m.keys, set.bloom.Seed(), m.scratch, &m.hashes), m.keys[0].Ahead)
		passed.And(marks)
	default:
		kernels.ProbeBitmap(marks, set.bitmap, m.keys[0].Word(0), m.ranges[0].lo)
		andUnlessNull(passed, marks, m.keys[0])
	}
	return passed, nil
}

// andUnlessNull narrows passed to marks, which say nothing about NULLs.
func andUnlessNull(passed, marks kernels.Mask, key *batch.Vector) {
	for i, valid := range key.Valid {
		marks[i] |= ^valid
	}
	passed.And(marks)
}

func (m *joinMarker) askTable(passed, marks kernels.Mask, n int) error {
	if m.cursor == nil {
		m.cursor = hashtable.NewCursor(m.scratch)
	}
	ids, before := batch.Scratch(m.scratch, &m.ids, n), passed.Count()
	if err := m.cursor.Find(m.table, ids, m.keys); err != nil {
		return err
	}
	kernels.InRange(marks, ids, 0, math.MaxInt32, nil)
	passed.And(marks)
	// Adding a key to a set costs about a quarter of what the set saves on a row.
	if 4*m.rejected.Add(int64(before-passed.Count())) >= int64(m.table.Len()) {
		_ = m.buildSet() // it can only lack memory
	}
	return nil
}
