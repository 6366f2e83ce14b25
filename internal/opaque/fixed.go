package opaque

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// FixedRow returns the row of a value of fixed width.
func FixedRow(value []byte) []byte { return append([]byte{oneValue}, value...) }

// FixedValue is the inverse of [FixedRow].
func FixedValue(row []byte) []byte { return row[1:] }

// fixed is the layout of values that each take the same number of bytes.
type fixed struct {
	width int
	in    []byte
	out   buffer
}

func (l *fixed) bind(buffers []*memory.Buffer) { l.in = bytesAt(buffers, 1) }
func (l *fixed) encode(w *writer, i, n int)    { w.bytes(l.in[i*l.width : (i+n)*l.width]) }
func (l *fixed) decode(r *reader, n int)       { l.out.add(r.bytes(n * l.width)) }
func (l *fixed) pad(_ *reader, n int, _ bool)  { clear(l.out.extend(n * l.width)) }

func (l *fixed) finish(mem memory.Allocator) []*memory.Buffer {
	return []*memory.Buffer{l.out.flush(mem)}
}

// sizeRows, encodeRows and decodeRows are the codec's loops for a root of this
// layout, whose rows are so short that dispatch would be most of their cost.

func (l *fixed) sizeRows(root *node, rows, sizes []int) {
	for i, row := range rows {
		size := 1 + l.width
		if root.masked(row) {
			size = 0
		}
		sizes[i] = size
	}
}

func (l *fixed) encodeRows(root *node, dst []byte, rows []int) {
	for _, row := range rows {
		if !root.masked(row) {
			dst[0] = oneValue
			copy(dst[1:1+l.width], l.in[(root.offset+row)*l.width:])
			dst = dst[1+l.width:]
		}
	}
}

func (l *fixed) decodeRows(root *node, buf []byte, starts, ends []uint32) {
	out := l.out.extend(len(starts) * l.width)
	for i, start := range starts {
		slot := out[i*l.width : (i+1)*l.width]
		if start == ends[i] {
			clear(slot)
			root.mask(i, 1)
		} else {
			copy(slot, buf[start+1:])
		}
	}
	root.length = len(starts)
}

// ints is a fixed layout of offsets, sizes, indices or run ends: integers that
// are never negative, and whose type limits what one array can hold.
type ints struct {
	fixed
	limit uint64
}

func newInts(t arrow.DataType) ints {
	width := t.(arrow.FixedWidthDataType).Bytes()
	limit := uint64(math.MaxUint64) >> (64 - 8*width)
	if arrow.IsSignedInteger(t.ID()) {
		limit /= 2
	}
	return ints{fixed{width: width}, limit}
}

// at returns the input's integer at position i.
func (l *ints) at(i int) int {
	switch l.width {
	case 4:
		return int(binary.NativeEndian.Uint32(l.in[4*i:]))
	case 8:
		return int(binary.NativeEndian.Uint64(l.in[8*i:]))
	case 2:
		return int(binary.NativeEndian.Uint16(l.in[2*i:]))
	}
	return int(l.in[i])
}

// put appends v to the output.
func (l *ints) put(r *reader, v int) {
	if uint64(v) > l.limit {
		r.err = ErrTooLarge
	}
	switch slot := l.out.extend(l.width); l.width {
	case 4:
		binary.NativeEndian.PutUint32(slot, uint32(v))
	case 8:
		binary.NativeEndian.PutUint64(slot, uint64(v))
	case 2:
		binary.NativeEndian.PutUint16(slot, uint16(v))
	default:
		slot[0] = byte(v)
	}
}

// putEnd appends the offset at which a slot ends, n times.
func (l *ints) putEnd(r *reader, end, n int) {
	l.open()
	for range n {
		l.put(r, end)
	}
}

// open makes sure that an output of offsets has its leading zero.
func (l *ints) open() {
	if len(l.out) == 0 {
		clear(l.out.extend(l.width))
	}
}

// boolean is the layout of values that each take one bit.
type boolean struct {
	in     []byte
	out    buffer
	length int
}

func (l *boolean) bind(buffers []*memory.Buffer) { l.in = bytesAt(buffers, 1) }

func (l *boolean) encode(w *writer, i, n int) {
	size := (n + 7) / 8
	if w.measuring {
		w.size += size
		return
	}
	packed := w.out.extend(size)
	packed[size-1] = 0
	bitutil.CopyBitmap(l.in, i, n, packed, 0)
}

func (l *boolean) decode(r *reader, n int) {
	l.pad(r, n, false)
	bitutil.CopyBitmap(r.bytes((n+7)/8), 0, n, l.out, l.length-n)
}

func (l *boolean) pad(_ *reader, n int, _ bool) {
	l.length += n
	l.out.cover(l.length, 0)
}

func (l *boolean) finish(mem memory.Allocator) []*memory.Buffer {
	l.length = 0
	return []*memory.Buffer{l.out.flush(mem)}
}
