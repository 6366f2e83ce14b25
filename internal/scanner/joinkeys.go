package scanner

import "github.com/volley-arrow/volley/batch"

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
