package opaque

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// maxScratch is the largest capacity that a buffer keeps between arrays.
const maxScratch = 4 << 20

// A buffer gathers the bytes of one Arrow buffer, whose size is unknown until
// the last row. Gathering outside the allocator gives the array buffers of the
// exact size, and leaves nothing to release on failure.
type buffer []byte

// extend adds size bytes, of any content, and returns them.
func (b *buffer) extend(size int) []byte {
	start := len(*b)
	if size > cap(*b)-start {
		*b = slices.Grow(*b, max(size, start))
	}
	*b = (*b)[:start+size]
	return (*b)[start:]
}

func (b *buffer) add(p []byte) { copy(b.extend(len(p)), p) }

// cover extends a bitmap with copies of fill until it has n bits.
func (b *buffer) cover(n int, fill byte) {
	added := b.extend((n+7)/8 - len(*b))
	for i := range added {
		added[i] = fill
	}
}

// flush moves the contents into mem.
func (b *buffer) flush(mem memory.Allocator) *memory.Buffer {
	out := memory.NewResizableBuffer(mem)
	out.Resize(len(*b))
	size := copy(out.Buf(), *b)
	clear(out.Buf()[size:])
	if *b = (*b)[:0]; cap(*b) > maxScratch {
		*b = nil
	}
	return out
}

// bytesAt returns the contents of buffers[i], or nil if there is no such buffer.
func bytesAt(buffers []*memory.Buffer, i int) []byte {
	if i >= len(buffers) || buffers[i] == nil {
		return nil
	}
	return buffers[i].Bytes()
}
