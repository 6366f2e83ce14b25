package aggregate

import (
	"math/bits"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/native"
)

// A copier makes copies of a user's states, in the budget.
type copier struct {
	*own
	worker      native.Worker
	arena       *batch.Arena
	total, lent []uint64
}

func (a *own) copier(w native.Worker, arena *batch.Arena) copier {
	return copier{own: a, worker: w, arena: arena}
}

func (c *copier) free() {
	batch.Free(c.arena, &c.total)
	batch.Free(c.arena, &c.lent)
}

// lend returns a copy that the user's function may change. It is valid until the next call.
func (c *copier) lend(state native.Cell) (native.Cell, error) {
	return c.hold(&c.lent, c.bytesOf(state), 1)
}

// hold moves a state to a buffer, in which it may already be, with room for so many times its length.
func (c *copier) hold(buffer *[]uint64, state []byte, room int) (native.Cell, error) {
	n, old := len(state)/c.Size, *buffer
	if words := c.Words(room * n); words > cap(old) {
		grown, err := batch.Alloc[uint64](c.arena, words)
		if err != nil {
			return native.Cell{}, err
		}
		defer batch.Free(c.arena, &old)
		*buffer = grown
	}
	*buffer = (*buffer)[:c.Words(room*n)]
	memory := batch.View[byte](*buffer)
	clear(memory[copy(memory, state):])
	return native.Cell{Words: *buffer, Len: n, Cap: room * n}, nil
}

// repeated returns the state of each of a state's rows so many times, by doubling. It is valid until the next call.
func (c *copier) repeated(state native.Cell, times uint64) (total native.Cell, err error) {
	if times == 1 {
		return state, nil
	}
	room := 1 + oneIf(c.Slice) // so that a merge that appends stays in the budget
	add := func(other native.Cell) {
		if err == nil {
			other, err = c.lend(other)
		}
		if err == nil {
			total, err = c.hold(&c.total, c.worker.Merge(total, other), room)
		}
	}
	total, err = c.hold(&c.total, c.bytesOf(state), room)
	for bit := bits.Len64(times) - 2; bit >= 0; bit-- {
		if add(total); times>>bit&1 == 1 {
			add(state)
		}
	}
	return total, err
}
