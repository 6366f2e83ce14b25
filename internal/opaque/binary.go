package opaque

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// varBinary is the layout of byte strings that lie between offsets.
type varBinary struct {
	offsets ints
	in      []byte
	out     buffer
}

func (l *varBinary) bind(buffers []*memory.Buffer) {
	l.offsets.in, l.in = bytesAt(buffers, 1), bytesAt(buffers, 2)
}

func (l *varBinary) encode(w *writer, i, n int) {
	start := l.offsets.at(i)
	for j := range n {
		end := l.offsets.at(i + j + 1)
		w.blob(l.in[start:end])
		start = end
	}
}

func (l *varBinary) decode(r *reader, n int) {
	for range n {
		value := r.blob()
		if l.offsets.putEnd(r, len(l.out)+len(value), 1); r.err == nil {
			l.out.add(value)
		}
	}
}

func (l *varBinary) pad(r *reader, n int, _ bool) { l.offsets.putEnd(r, len(l.out), n) }

func (l *varBinary) finish(mem memory.Allocator) []*memory.Buffer {
	l.offsets.open()
	return []*memory.Buffer{l.offsets.out.flush(mem), l.out.flush(mem)}
}

// The positions of the fields of a view, which starts with the value's length.
const (
	viewInline = 4 // a short value, or the prefix of a long one
	viewBuffer = 8
	viewOffset = 12
	viewSize   = 16
)

// binaryView is the layout of byte strings that lie in or behind views. The
// output has one data buffer.
type binaryView struct {
	in          []*memory.Buffer
	views, data buffer
}

func (l *binaryView) bind(buffers []*memory.Buffer) { l.in = buffers }

func (l *binaryView) encode(w *writer, i, n int) {
	views := l.in[1].Bytes()
	for j := range n {
		view := views[(i+j)*viewSize:]
		length := int(binary.NativeEndian.Uint32(view))
		value := view[viewInline:]
		if !arrow.IsViewInline(length) {
			data := l.in[2+binary.NativeEndian.Uint32(view[viewBuffer:])]
			value = data.Bytes()[binary.NativeEndian.Uint32(view[viewOffset:]):]
		}
		w.blob(value[:length])
	}
}

func (l *binaryView) decode(r *reader, n int) {
	for range n {
		value := r.blob()
		view := l.views.extend(viewSize)
		clear(view)
		binary.NativeEndian.PutUint32(view, uint32(len(value)))
		switch {
		case arrow.IsViewInline(len(value)):
			copy(view[viewInline:], value)
		case len(value) > math.MaxInt32-len(l.data):
			r.err = ErrTooLarge
		default:
			copy(view[viewInline:viewBuffer], value)
			binary.NativeEndian.PutUint32(view[viewOffset:], uint32(len(l.data)))
			l.data.add(value)
		}
	}
}

func (l *binaryView) pad(_ *reader, n int, _ bool) { clear(l.views.extend(n * viewSize)) }

func (l *binaryView) finish(mem memory.Allocator) []*memory.Buffer {
	return []*memory.Buffer{l.views.flush(mem), l.data.flush(mem)}
}
