package batch

import (
	"math/bits"
	"sync"
	"unsafe"
)

// A sizeClass is a size of block: 256 bytes, and then four steps to each doubling.
type sizeClass uint8

// SmallestBlock is the least that a buffer takes from an arena.
const SmallestBlock = 256

const classes = 4 * 56

// pools hold the free blocks that are on the Go heap, until the garbage collector finds them idle.
var pools [classes]sync.Pool

func classOf(bytes int) sizeClass {
	last := uint(max(bytes, SmallestBlock) - 1)
	doublings := bits.Len(last) - bits.Len(SmallestBlock)
	return sizeClass(4*doublings + int(last>>(doublings+6)) - 3)
}

func (c sizeClass) bytes() int { return (4 + int(c&3)) << (c/4 + 6) }

func (c sizeClass) get() *byte {
	if block, ok := pools[c].Get().(*byte); ok {
		return block
	}
	block := make([]byte, c.bytes())
	adviseHugePages(block)
	scribble(block)
	return &block[0]
}

func (c sizeClass) put(block *byte) {
	scribble(unsafe.Slice(block, c.bytes()))
	pools[c].Put(block)
}

// scribble exposes, in builds with invariants, code that reads a buffer before writing or after freeing it.
func scribble(block []byte) {
	if invariants {
		for i := range View[uint64](block) {
			View[uint64](block)[i] = 0xa5a5a5a5a5a5a5a5
		}
	}
}

// Recycler is an Arrow allocator over the pools. Fresh memory costs a fault for each page,
// which for a large result is more than the copying does. Its buffers arrive dirty.
type Recycler struct{}

// Allocate implements Arrow's allocator.
func (Recycler) Allocate(size int) []byte {
	class := classOf(size)
	buffer := unsafe.Slice(class.get(), class.bytes())[:size]
	clear(buffer[max(size-64, 0):]) // the padding, which nobody writes
	return buffer
}

// Reallocate implements Arrow's allocator.
func (r Recycler) Reallocate(size int, old []byte) []byte {
	buffer := r.Allocate(size)
	copy(buffer, old)
	r.Free(old)
	return buffer
}

// Free implements Arrow's allocator.
func (Recycler) Free(buffer []byte) {
	if cap(buffer) > 0 {
		classOf(cap(buffer)).put(unsafe.SliceData(buffer))
	}
}
