package opaque

import (
	"encoding/binary"
	"math/bits"
)

// The run headers of a span of one slot.
const (
	oneNull  = 2
	oneValue = 3
)

// A writer appends an encoding to out or, when measuring, only adds up its
// size. One traversal thus serves both Size and Encode.
type writer struct {
	out       buffer
	measuring bool
	size      int
}

func (w *writer) number(v int) {
	if w.measuring {
		w.size += (bits.Len(uint(v)|1) + 6) / 7
	} else {
		w.out = binary.AppendUvarint(w.out, uint64(v))
	}
}

func (w *writer) bytes(b []byte) {
	if w.measuring {
		w.size += len(b)
	} else {
		w.out = append(w.out, b...)
	}
}

func (w *writer) blob(b []byte) {
	w.number(len(b))
	w.bytes(b)
}

// A reader consumes one row. An error does not disturb its position, so
// decoding runs on to the end of the row and checks err there.
type reader struct {
	in  []byte
	err error
}

func (r *reader) number() int {
	v, size := binary.Uvarint(r.in)
	r.in = r.in[size:]
	return int(v)
}

func (r *reader) bytes(size int) []byte {
	b := r.in[:size]
	r.in = r.in[size:]
	return b
}

func (r *reader) blob() []byte { return r.bytes(r.number()) }
