package aggregate

import (
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/volley-arrow/volley/batch"
)

// A stored state is a byte string, whose numbers are little-endian. docs/aggregates.md has the payloads.
//
//	version (1 byte)  tag (4)  payload  CRC-32C of all that (4)
//
// The tag is the CRC-32C of the aggregate's signature.
const (
	version      = 1
	headerBytes  = 5
	trailerBytes = 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// A writer appends stored states to a buffer. After an error it does nothing.
type writer struct {
	arena  *batch.Arena
	buffer []byte
	work   Scratch
	inline bool // nested values are written too, in a form that only this process reads
	err    error
}

// encode sets out to the byte strings that write appends, for up to n rows: fewer once they have so many bytes.
func (w *writer) encode(out *batch.Vector, n, bytes int, write func(row int)) error {
	ends, err := batch.Alloc[int](w.arena, n+1)
	if err != nil {
		return err
	}
	defer func() {
		batch.Free(w.arena, &ends)
		batch.Free(w.arena, &w.buffer)
		w.work.free(w.arena)
	}()
	rows := 0
	for ends[0] = 0; rows < n && len(w.buffer) <= bytes; rows++ {
		write(rows)
		ends[rows+1] = len(w.buffer)
	}
	if w.err != nil {
		return w.err
	}
	return out.SetText(rows, func(i int) []byte { return w.buffer[ends[i]:ends[i+1]] })
}

// store sets out to the stored states of n groups, starting at from.
func store(out *batch.Vector, a Accumulator, tag uint32, s Column, from, n int) error {
	w, header := &writer{arena: s.all.arena}, binary.LittleEndian.AppendUint32([]byte{version}, tag)
	return w.encode(out, n, math.MaxInt, func(row int) {
		start := len(w.buffer)
		w.bytes(header)
		if a.write(w, s, s.Of(int32(from+row))); w.room(trailerBytes) {
			w.buffer = binary.LittleEndian.AppendUint32(w.buffer, checksum(w.buffer[start:]))
		}
	})
}

// room reports whether so many bytes can now be appended in place.
func (w *writer) room(bytes int) bool {
	if at := len(w.buffer); w.err == nil && at+bytes > cap(w.buffer) {
		w.err = batch.Resize(w.arena, &w.buffer, at+bytes)
		w.buffer = w.buffer[:at]
	}
	return w.err == nil
}

func (w *writer) bytes(data []byte) {
	if w.room(len(data)) {
		w.buffer = append(w.buffer, data...)
	}
}

// number writes a varint.
func (w *writer) number(n uint64) {
	if w.room(binary.MaxVarintLen64) {
		w.buffer = binary.AppendUvarint(w.buffer, n)
	}
}

func (w *writer) words(words []uint64) {
	if w.room(8 * len(words)) {
		for _, word := range words {
			w.buffer = binary.LittleEndian.AppendUint64(w.buffer, word)
		}
	}
}

// value writes nothing for a nested one, which travels in a column of its own type.
func (w *writer) value(d domain, v value) {
	switch {
	case d.nested && !w.inline:
	case d.kind == batch.Bytes:
		var buffer [8]byte
		text := v.text(&buffer)
		w.number(uint64(len(text)))
		w.bytes(text)
	case d.kind == batch.Int128:
		w.words([]uint64{v.decimal().Lo, uint64(v.decimal().Hi)})
	default:
		w.words([]uint64{uint64(v.word)})
	}
}
