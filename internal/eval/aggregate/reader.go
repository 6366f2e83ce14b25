package aggregate

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/volley-arrow/volley/batch"
)

// A form is what stored states are expected to be of.
type form struct {
	signature string
	tag       uint32
	args      [mostArgs]bounds
}

// A reader reads a batch of stored states. Once one proves to be malformed, it gives harmless zeros.
type reader struct {
	*form  // nil for what States.Write wrote, where each state is followed by the next
	ids    []int32
	states *batch.Vector
	nested *batch.Vector // the values that go with them, if any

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
		if r.row = row; r.form == nil {
			r.payload = r.states.At(row)
			if err := read(id); err != nil {
				return err
			}
			r.states.Starts[row] = r.states.Ends[row] - uint32(len(r.payload))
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
	r.payload = state[headerBytes:end]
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

// value reads a value of one of the aggregate's arguments. It refers to the batch.
func (r *reader) value(d domain, arg int) (v value) {
	switch {
	case d.nested && r.form != nil:
		v = d.ofBytes(r.nested.At(r.row))
	case d.kind == batch.Bytes:
		v = d.ofBytes(r.bytes(r.number(0, math.MaxUint32)))
	case d.kind == batch.Int128:
		v = d.ofBytes(r.bytes(16))
	default:
		v.word = int64(r.word())
	}
	r.require(r.form == nil || r.args[arg].holds(v))
	return v
}

// mergeWords reads states that are stored as their words, and merges those that are possible.
func (r *reader) mergeWords(a Accumulator, s Column, possible func(state []uint64) bool) error {
	var stored Column // with a stride of 0
	stored.Words = a.Empty()
	return r.each(func(int32) error {
		for i := range stored.Words {
			stored.Words[i] = r.word()
		}
		if !r.require(r.form == nil || possible(stored.Words)) {
			return nil
		}
		id := r.ids[r.row : r.row+1]
		return a.Merge(s, id, stored, id)
	})
}
