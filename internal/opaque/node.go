package opaque

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A node stands for one array in the tree of a type. It reads from the input
// that is bound to it, and appends to an output that finish hands over. The
// node deals with offsets and validity, and its layout with values.
type node struct {
	typ      arrow.DataType
	layout   layout
	children []*node // a dictionary's values count as its only child
	nulls    nullKind
	nullable bool // whether fill appends NULLs

	// Input.
	offset, inputLen int
	validity         []byte // empty if no bit is clear

	// Output.
	length, nullCount int
	bitmap            buffer // reaches only as far as the last NULL
}

// A nullKind tells where an array records its NULLs.
type nullKind uint8

const (
	inBitmap nullKind = iota
	inChildren
	everywhere
)

// A layout converts the values of one physical layout. Its positions include
// the array's offset; those that it passes to a child node exclude the child's.
type layout interface {
	// bind takes the input's buffers, or lets go of them when given nil.
	bind(buffers []*memory.Buffer)
	// encode writes the n values from position i, all of them valid.
	encode(w *writer, i, n int)
	// decode appends the n values that one call of encode wrote.
	decode(r *reader, n int)
	// pad appends n slots that have no encoding: NULLs or fillers.
	pad(r *reader, n int, null bool)
	// finish returns the output's buffers after the bitmap, and starts afresh.
	finish(mem memory.Allocator) []*memory.Buffer
}

// An indirect layout has valid slots that can refer to a NULL in a child.
type indirect interface {
	refersToNull(i int) bool
}

func (a *node) bind(data arrow.ArrayData) {
	if data.Len() == 0 {
		return // nothing reads an empty array, and its dictionary may be missing
	}
	a.offset, a.inputLen = data.Offset(), data.Len()
	if a.nulls == inBitmap && data.NullN() != 0 {
		a.validity = bytesAt(data.Buffers(), 0)
	}
	a.layout.bind(data.Buffers())
	if d, ok := a.layout.(*dictionary); ok {
		d.values.bind(data.Dictionary())
		return
	}
	for i, child := range a.children {
		child.bind(data.Children()[i])
	}
}

func (a *node) unbind() {
	a.validity = nil
	a.layout.bind(nil)
	for _, child := range a.children {
		child.unbind()
	}
}

// masked reports whether the input's validity bit is clear for slot i.
func (a *node) masked(i int) bool {
	at := uint(a.offset + i)
	return len(a.validity) > 0 && a.validity[at/8]>>(at%8)&1 == 0
}

// isNull reports whether slot i of the input, as a row, is NULL.
func (a *node) isNull(i int) bool {
	if a.nulls == everywhere || a.masked(i) {
		return true
	}
	l, ok := a.layout.(indirect)
	return ok && l.refersToNull(a.offset+i)
}

// run returns how many of the n slots from i are valid, or NULL, like the first.
func (a *node) run(i, n int) (length int, valid bool) {
	if len(a.validity) == 0 {
		return n, a.nulls != everywhere
	}
	var flip byte
	if valid = !a.masked(i); valid {
		flip = 0xff
	}
	for length < n {
		at := a.offset + i + length
		if unlike := (a.validity[at/8] ^ flip) >> (at % 8); unlike != 0 {
			length += bits.TrailingZeros8(unlike)
			break
		}
		length += 8 - at%8
	}
	return min(length, n), valid
}

// encode writes the span of the n slots from i.
func (a *node) encode(w *writer, i, n int) {
	for n > 0 {
		length, valid := a.run(i, n)
		if valid {
			w.number(2*length + 1)
			a.layout.encode(w, a.offset+i, length)
		} else {
			w.number(2 * length)
		}
		i, n = i+length, n-length
	}
}

// span returns the span of slot i alone, which lasts until scratch is next used.
func (a *node) span(scratch *writer, i int) []byte {
	scratch.out = scratch.out[:0]
	a.encode(scratch, i, 1)
	return scratch.out
}

// decode appends a span of n slots.
func (a *node) decode(r *reader, n int) {
	for n > 0 {
		header := r.number()
		length := header / 2
		if header%2 == 1 {
			a.layout.decode(r, length)
			a.length += length
		} else {
			a.pad(r, length, true)
		}
		n -= length
	}
}

// decodeSpan appends a span of one slot that r has already passed.
func (a *node) decodeSpan(r *reader, span []byte) {
	rest := r.in
	r.in = span
	a.decode(r, 1)
	r.in = rest
}

// pad appends n NULLs or n fillers.
func (a *node) pad(r *reader, n int, null bool) {
	if n == 0 {
		return
	}
	a.layout.pad(r, n, null)
	if null && a.nulls == inBitmap {
		a.mask(a.length, n)
	}
	a.length += n
}

// fill appends n slots that the parent needs but never looks at.
func (a *node) fill(r *reader, n int) { a.pad(r, n, a.nullable) }

// mask clears the output's validity bits for the n slots from i, which follow
// every earlier NULL.
func (a *node) mask(i, n int) {
	a.bitmap.cover(i+n, 0xff)
	bitutil.SetBitsTo(a.bitmap, int64(i), int64(n), false)
	a.nullCount += n
}

// seal completes the output, after which finish cannot fail.
func (a *node) seal(r *reader) {
	if d, ok := a.layout.(*dictionary); ok && a.length > a.nullCount && d.values.length == 0 {
		d.values.pad(r, 1, false) // the entry that fillers refer to
	}
	for _, child := range a.children {
		child.seal(r)
	}
}

// finish moves the output into mem and starts afresh.
func (a *node) finish(mem memory.Allocator) *array.Data {
	buffers := append([]*memory.Buffer{nil}, a.layout.finish(mem)...)
	for _, b := range buffers[1:] {
		defer b.Release()
	}
	length, nullCount := a.length, a.nullCount
	a.length, a.nullCount = 0, 0
	if a.nulls == everywhere {
		nullCount = length
	} else if nullCount > 0 {
		a.bitmap.cover(length, 0xff)
		buffers[0] = a.bitmap.flush(mem)
		defer buffers[0].Release()
	}

	if d, ok := a.layout.(*dictionary); ok {
		values := d.values.finish(mem)
		defer values.Release()
		return array.NewDataWithDictionary(a.typ, length, buffers, nullCount, 0, values)
	}
	children := make([]arrow.ArrayData, len(a.children))
	for i, child := range a.children {
		children[i] = child.finish(mem)
		defer children[i].Release()
	}
	return array.NewData(a.typ, length, buffers, children, nullCount, 0)
}
