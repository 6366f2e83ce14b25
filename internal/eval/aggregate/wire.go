package aggregate

import (
	"encoding/binary"
	"fmt"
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
	work   scratch
	err    error
}

// store sets out to the stored states of n groups, starting at from.
func store(out *batch.Vector, a Accumulator, tag uint32, s Column, from, n int) error {
	w := &writer{arena: s.all.arena}
	ends, err := batch.Alloc[int](w.arena, n+1)
	if err != nil {
		return err
	}
	defer func() {
		batch.Free(w.arena, &ends)
		batch.Free(w.arena, &w.buffer)
		w.work.free(w.arena)
	}()
	var header [headerBytes]byte
	header[0], ends[0] = version, 0
	binary.LittleEndian.PutUint32(header[1:], tag)
	for i := range n {
		w.bytes(header[:])
		if a.write(w, s, s.Of(int32(from+i))); w.room(trailerBytes) {
			w.buffer = binary.LittleEndian.AppendUint32(w.buffer, checksum(w.buffer[ends[i]:]))
		}
		ends[i+1] = len(w.buffer)
	}
	if w.err != nil {
		return w.err
	}
	return out.SetText(n, func(i int) []byte { return w.buffer[ends[i]:ends[i+1]] })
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
	case d.nested:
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

// A reader reads a batch of stored states. Once one proves to be malformed, it gives harmless zeros.
type reader struct {
	signature string
	tag       uint32
	ids       []int32
	states    *batch.Vector
	nested    *batch.Vector // the values that go with them, if any

	row       int
	payload   []byte // what is left of it
	malformed bool
}

// each checks each state that counts, and has it read to its end.
func (r *reader) each(read func(id int32) error) error {
	for row, id := range r.ids {
		if id == Skip {
			continue
		}
		if err := r.open(row); err != nil {
			return err
		}
		err := read(id)
		if r.malformed || err == nil && len(r.payload) > 0 {
			return r.refuse("is malformed")
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) open(row int) error {
	state := r.states.At(row)
	end := len(state) - trailerBytes
	switch {
	case len(state) > 0 && state[0] != version:
		return r.refuse(fmt.Sprintf("has the version %d, and only %d is known", state[0], version))
	case end < headerBytes || checksum(state[:end]) != binary.LittleEndian.Uint32(state[end:]):
		return r.refuse("is damaged: its checksum does not match")
	case binary.LittleEndian.Uint32(state[1:]) != r.tag:
		return r.refuse("is of another aggregate, or of other types")
	}
	r.row, r.payload = row, state[headerBytes:end]
	return nil
}

func (r *reader) refuse(why string) error {
	return fmt.Errorf("%w: a state given for %s %s", batch.ErrCorrupt, r.signature, why)
}

// require notes a malformed state unless something holds, and reports whether all is well.
func (r *reader) require(holds bool) bool {
	if !holds {
		r.malformed, r.payload = true, nil
	}
	return !r.malformed
}

func (r *reader) more() bool { return len(r.payload) > 0 }

// bytes returns nil if there are not as many.
func (r *reader) bytes(n uint64) []byte {
	if !r.require(n <= uint64(len(r.payload))) {
		return nil
	}
	data := r.payload[:n]
	r.payload = r.payload[n:]
	return data
}

// number reads a varint, and returns one from lo to hi.
func (r *reader) number(lo, hi uint64) uint64 {
	n, size := binary.Uvarint(r.payload)
	if !r.require(size > 0 && lo <= n && n <= hi) {
		return lo
	}
	r.payload = r.payload[size:]
	return n
}

func (r *reader) flag() bool { return r.number(0, 1) == 1 }

func (r *reader) word() uint64 {
	if data := r.bytes(8); data != nil {
		return binary.LittleEndian.Uint64(data)
	}
	return 0
}

// value returns one that refers to the batch.
func (r *reader) value(d domain) value {
	var whole []byte
	switch {
	case d.nested:
		whole = r.nested.At(r.row)
	case d.kind == batch.Bytes:
		whole = r.bytes(r.number(0, math.MaxUint32))
		r.require(d.width < 0 || len(whole) == d.width)
	case d.kind == batch.Int128:
		whole = r.bytes(16)
	default:
		word := int64(r.word())
		r.require(d.holds(word))
		return value{word: word}
	}
	return d.ofBytes(whole)
}

// mergeWords reads states that are stored as their words, and merges those that are possible.
func (r *reader) mergeWords(a Accumulator, s Column, possible func(state []uint64) bool) error {
	var stored Column // with a stride of 0
	stored.Words = a.Empty()
	return r.each(func(int32) error {
		for i := range stored.Words {
			stored.Words[i] = r.word()
		}
		if !r.require(possible(stored.Words)) {
			return nil
		}
		id := r.ids[r.row : r.row+1]
		return a.Merge(s, id, stored, id)
	})
}
