package aggregate

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/native"
)

// This file holds the stored form of a user's states.

// write writes 0 for no rows, or else 1 more than the number of elements, and those without their padding.
func (a *own) write(w *writer, s Column, state []uint64) {
	c := a.cell(s, state)
	if state[0] == 0 {
		w.number(0)
		return
	}
	if state[0] > 1 && w.err == nil {
		copies := a.copier(nil, w.arena)
		defer copies.free()
		w.err = a.with(func(worker native.Worker) (err error) {
			copies.worker = worker
			c, err = copies.repeated(c, state[0])
			return err
		})
	}
	w.number(uint64(1 + c.Len))
	for data := a.bytesOf(c); len(data) > 0; data = data[a.Size:] {
		for _, span := range a.Spans {
			w.bytes(data[span.From:span.To])
		}
	}
}

func (a *own) read(s Column, r *reader) error {
	var words []uint64
	defer batch.Free(s.all.arena, &words)
	stored := 0
	for _, span := range a.Spans {
		stored += span.To - span.From
	}
	return a.with(func(w native.Worker) error {
		return r.each(func(id int32) error {
			n := int(r.number(0, uint64(1+len(r.payload)/stored))) - 1
			if n < 0 || !r.require(a.Slice || n == 1) {
				return nil
			}
			if err := batch.Resize(s.all.arena, &words, a.Words(n)); err != nil {
				return err
			}
			c := native.Cell{Words: words, Len: n, Cap: n}
			if a.decode(a.bytesOf(c), r); r.malformed {
				return nil
			}
			return a.absorb(w, s, s.Of(id), c)
		})
	})
}

func (a *own) decode(elements []byte, r *reader) {
	for clear(elements); len(elements) > 0; elements = elements[a.Size:] {
		for _, span := range a.Spans {
			copy(elements[span.From:], r.bytes(uint64(span.To-span.From)))
		}
		for _, at := range a.Bools {
			r.require(elements[at] <= 1)
		}
	}
}
