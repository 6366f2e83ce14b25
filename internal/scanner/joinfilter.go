package scanner

import (
	"errors"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/bloom"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/kernels"
)

// A JoinFilter is the keys of a join's build side, as a test for the rows of its probe side.
// It may pass a row that has no match, but never rejects one that has. It is safe for concurrent use.
//
// It is a range for each key column, and a set: a bitmap if there is one column and its keys
// are dense, and else a Bloom filter. A set that rejects nothing would be built in vain, so the
// join's own table stands in for it until enough rows have been rejected to pay for it.
type JoinFilter struct {
	arena      *batch.Arena
	keys       BuildKeys
	table      *hashtable.Table // nil if the keys are not all in one
	columns    []int            // of the table's key
	whole      bool             // they are all of it, in order
	nullsEqual bool
	ranges     []keyRange

	rejected atomic.Int64
	building sync.Mutex
	built    bool // or it was tried
	set      atomic.Pointer[keySet]
}

type keyRange struct {
	lo, hi int64
	known  bool
	kind   batch.Kind
}

type keySet struct {
	bitmap kernels.Mask // from the range's lo on
	bloom  *bloom.Filter
}

// BuildKeys are some columns of the keys of a join's build side.
type BuildKeys struct {
	Rows  int
	Bytes int // the most that a set of them may take
	Each  func(visit func(keys []*batch.Vector)) error
}

// NewJoinFilter returns a filter on some columns of the key of a table from [hashtable.Build].
func NewJoinFilter(arena *batch.Arena, table *hashtable.Table, columns []int, nullsEqual bool) *JoinFilter {
	f := &JoinFilter{arena: arena, table: table, columns: columns, whole: len(columns) == table.Columns(), nullsEqual: nullsEqual}
	f.keys = BuildKeys{table.Len(), math.MaxInt, f.eachInTable}
	for i, column := range columns {
		f.whole = f.whole && column == i
		lo, hi, known := table.Range(column)
		f.ranges = append(f.ranges, keyRange{lo, hi, known, table.Keys().Kind(column)})
	}
	if !f.whole {
		_ = f.buildSet() // it can only lack memory
	}
	return f
}

func (f *JoinFilter) eachInTable(visit func(keys []*batch.Vector)) error {
	rows, keys := f.table.Keys(), batch.NewVectors(f.arena, len(f.columns))
	for from := 0; from < rows.Len(); from += batch.DefaultRows {
		for i, key := range keys {
			if err := rows.Load(key, f.columns[i], from, min(batch.DefaultRows, rows.Len()-from), batch.Selection{}); err != nil {
				return err
			}
		}
		visit(keys)
	}
	return nil
}

// NewSpilledJoinFilter returns a filter on keys of so many columns that are in no one table. It reads them twice.
func NewSpilledJoinFilter(arena *batch.Arena, keys BuildKeys, columns int, nullsEqual bool) (*JoinFilter, error) {
	f := &JoinFilter{arena: arena, keys: keys, nullsEqual: nullsEqual}
	f.ranges = slices.Repeat([]keyRange{{lo: math.MaxInt64, hi: math.MinInt64, known: true}}, columns)
	err := keys.Each(func(keys []*batch.Vector) {
		for i, key := range keys {
			if r := &f.ranges[i]; r.known && key.Kind.OneWord() {
				lo, hi := kernels.MinMax(key.Word(0), nil) // what is under a NULL only widens it
				*r = keyRange{min(r.lo, lo), max(r.hi, hi), true, key.Kind}
			} else {
				r.known = false
			}
		}
	})
	if err == nil {
		err = f.buildSet()
	}
	if errors.Is(err, batch.ErrMemoryLimit) {
		f.ranges, err = make([]keyRange, columns), nil
	}
	return f, err
}

// Empty implements [Filter].
func (f *JoinFilter) Empty() bool { return f.keys.Rows == 0 }

// Form implements [Filter].
func (f *JoinFilter) Form() string {
	switch set := f.set.Load(); {
	case set == nil && f.whole:
		return "table"
	case set == nil:
		return "range"
	case set.bloom != nil:
		return "bloom"
	}
	return "bitmap"
}

// bitmapBits is the widest range for which a bitmap suits so many keys: one that is not much
// larger than a Bloom filter, or fits the second-level cache and takes little time to clear.
func bitmapBits(keys int) uint64 { return max(64*uint64(keys), min(1024*uint64(keys+64), 1<<23)) }

// buildSet does so once. After an error, the filter does without.
func (f *JoinFilter) buildSet() error {
	if !f.building.TryLock() {
		return nil
	}
	defer f.building.Unlock()
	return f.buildLocked()
}

func (f *JoinFilter) buildLocked() (err error) {
	if f.Empty() || f.built {
		return nil
	}
	f.built = true
	set, r := &keySet{}, f.ranges[0]
	if span := uint64(r.hi - r.lo); len(f.ranges) == 1 && r.known && span < bitmapBits(f.keys.Rows) && span/4 < uint64(f.keys.Bytes) {
		set.bitmap, err = batch.Alloc[uint64](f.arena, 1<<bits.Len64(span>>6))
		clear(set.bitmap)
	} else {
		set.bloom, err = bloom.New(f.arena, min(f.keys.Rows, f.keys.Bytes/4), rand.Uint64())
	}
	if err != nil {
		return err
	}
	var hashes []uint64
	err = f.keys.Each(func(keys []*batch.Vector) {
		if set.bloom != nil {
			set.bloom.Insert(batch.Fingerprints(keys, set.bloom.Seed(), f.arena, &hashes))
			return
		}
		for row, word := range keys[0].Word(0) {
			if !keys[0].IsNull(row) {
				set.bitmap.Set(int(word - r.lo))
			}
		}
	})
	if err == nil {
		f.set.Store(set)
	}
	return err
}

// Range returns two rows, the least and the greatest of the i'th key with NULLs aside, or nil if they are not at hand.
func (f *JoinFilter) Range(i int) *batch.Vector {
	r := f.ranges[i]
	if !r.known {
		return nil
	}
	ends := batch.NewVector(nil)
	ends.SetWords(r.kind, 2, func(words []int64) { words[0], words[1] = r.lo, r.hi })
	return ends
}

// NullsEqual reports whether a NULL key may have a match.
func (f *JoinFilter) NullsEqual() bool { return f.nullsEqual }

// Keys returns the rows that the filter was made of, or none if they are not at hand, and which of their columns is its i'th key.
func (f *JoinFilter) Keys(i int) (rows *batch.Store, column int) {
	if f.table == nil {
		return batch.NewStore(nil, 0), 0
	}
	return f.table.Keys(), f.columns[i]
}
