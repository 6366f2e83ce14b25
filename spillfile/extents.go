package spillfile

import (
	"cmp"
	"slices"
)

// An extent is a range of the file's bytes.
type extent struct{ offset, size int64 }

func (e extent) end() int64 { return e.offset + e.size }

// A freeList hands out extents, each at the lowest offset where it fits.
//
// Its holes are in order, and touch neither each other nor end, from which on everything is free.
type freeList struct {
	holes []extent
	end   int64
}

func (f *freeList) take(size int64) extent {
	for i, hole := range f.holes {
		if hole.size < size {
			continue
		}
		if f.holes[i] = (extent{hole.offset + size, hole.size - size}); hole.size == size {
			f.holes = slices.Delete(f.holes, i, i+1)
		}
		return extent{hole.offset, size}
	}
	f.end += size
	return extent{f.end - size, size}
}

func (f *freeList) give(e extent) {
	from, _ := slices.BinarySearchFunc(f.holes, e, func(a, b extent) int { return cmp.Compare(a.offset, b.offset) })
	to := from
	if to < len(f.holes) && f.holes[to].offset == e.end() {
		e.size += f.holes[to].size
		to++
	}
	if from > 0 && f.holes[from-1].end() == e.offset {
		from--
		e = extent{f.holes[from].offset, f.holes[from].size + e.size}
	}
	if e.end() == f.end {
		f.holes, f.end = f.holes[:from], e.offset
		return
	}
	f.holes = slices.Replace(f.holes, from, to, e)
}
