package kernels

import (
	"iter"
	"runtime"
	"unsafe"
)

// CacheBytes is about the size of a second-level cache. Random reads of more are worth prefetching.
const CacheBytes = 1 << 20

// prefetchRows is how far ahead random reads are prefetched. They go to the second-level cache,
// which takes more misses at once than the first: on Zen 4, a probe takes 6 ns rather than 10.
const prefetchRows = blockRows

// An Ahead is the memory that the caller will read next, or nil. A kernel that takes one
// prefetches as much of it as it reads itself.
//
// The hardware's prefetcher starts anew at each page, and so reads short buffers at half speed.
// A burst of prefetches does not help, since most are dropped; those paced by a loop do.
type Ahead []byte

// or returns the address for a routine, which needs one that is mapped.
func (a Ahead) or(current *byte) *byte {
	if len(a) == 0 {
		return current
	}
	return &a[0]
}

// streamed is [blocks] for a twin that looks ahead.
func streamed[T any](values []T, done int, ahead Ahead) iter.Seq2[int, []T] {
	return func(yield func(int, []T) bool) {
		for size := sizeOf[T](); done < len(values); done += blockRows {
			if canPrefetch && done*size < len(ahead) {
				prefetchLines(&ahead[done*size], blockRows*size)
			}
			if !yield(done>>6, values[done:min(done+blockRows, len(values))]) {
				return
			}
		}
	}
}

// prefetch starts to fetch the byte at base+stride*row for each of the rows in the block after the i'th.
// Go has no such instruction, so it takes a call of assembly, of which a block bears the cost easily.
func prefetch[R ~int32 | ~int64](base *byte, stride int, rows []R, i int) {
	from := (i + 1) * blockRows
	switch n := min(len(rows)-from, blockRows); {
	case !canPrefetch || n <= 0:
	case sizeOf[R]() == 4:
		prefetchRows32(base, stride, first(rows[from:], n), n)
	default:
		prefetchRows64(base, stride, first(rows[from:], n), n)
	}
}

// Touch brings values[stride*row] into the cache for each of the rows, which are not checked,
// with many misses in flight at once. A loop that then has a branch or a store for each row runs
// several times as fast, if the values are far too many for the cache.
func Touch[T Value](values []T, stride int, rows []int32) {
	base := first(values, 0)
	stride *= sizeOf[T]()
	if f := active.Load().touch; f != nil && len(rows) > prefetchRows {
		done := len(rows) - prefetchRows
		f(base, first(rows, done), nil, nil, done, uint64(stride), 0)
		rows = rows[done:]
	}
	for i, block := range blocks(rows, 0) {
		prefetch(base, stride, rows, i)
		touch(base, stride, block)
	}
}

// touch reads the byte at base+stride*row for each of the rows.
func touch(base *byte, stride int, rows []int32) {
	var sum byte
	for _, row := range rows {
		sum += *(*byte)(unsafe.Add(unsafe.Pointer(base), int(row)*stride))
	}
	runtime.KeepAlive(sum)
}
