package aggregate

import (
	"fmt"
	"math"
	"sync"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/fault"
	"github.com/volley-arrow/volley/internal/native"
	"github.com/volley-arrow/volley/kernels"
)

// own is the state of a user's aggregate. Its first word is how many times its rows count, or 0 if it has none.
// The user's state follows, or for a slice, its address in the heap, its length and its capacity.
//
// Repeating only changes the first word, since a slice that grew would race with the other groups for the
// heap. The user's merge does the work later, on a copy.
type own struct {
	*native.Aggregate
	scattered
	text    string
	workers sync.Pool
}

func bindNative(c *Call, _ string) error {
	f := c.written.Native
	types, err := eval.Conform(&f.Signature, c.Args)
	state := &own{Aggregate: f, text: c.Text, workers: sync.Pool{New: func() any { return f.NewWorker(types) }}}
	c.Type, c.State, c.Finish = f.Result.Arrow, state, state.finish
	return err
}

// with runs the user's functions, and names the aggregate if they panic or the memory runs out.
func (a *own) with(work func(native.Worker) error) (err error) {
	w := a.workers.Get().(native.Worker)
	defer a.workers.Put(w)
	if fault.Guard(&err, nil, func() error { return work(w) }); err != nil {
		return fmt.Errorf("aggregate %s: %w", a.text, err)
	}
	return nil
}

func (a *own) Empty() []uint64 {
	if a.Slice {
		return make([]uint64, 4)
	}
	return make([]uint64, 1+a.Words(1))
}

// cell returns the user's part of a state.
func (a *own) cell(s Column, state []uint64) native.Cell {
	switch {
	case !a.Slice:
		return native.Cell{Words: state[1 : 1+a.Words(1)], Len: 1, Cap: 1}
	case state[1] == 0:
		return native.Cell{}
	}
	return native.Cell{Words: s.all.heap.at(state[1])[:a.Words(int(state[3]))], Len: int(state[2]), Cap: int(state[3])}
}

// put sets the user's part of a state, unless it is in place already.
func (a *own) put(s Column, state []uint64, value []byte) (err error) {
	if state[0] = 1; a.Slice {
		if state[2] = uint64(len(value) / a.Size); state[2] > state[3] {
			state[3] = max(state[2], 2*state[3], uint64(32/a.Size))
			if state[1], err = s.all.alloc(a.Words(int(state[3]))); err != nil {
				return err
			}
			clear(a.cell(s, state).Words)
		}
	}
	if place := batch.View[byte](a.cell(s, state).Words); len(value) > 0 && &place[0] != &value[0] {
		copy(place, value)
	}
	return nil
}

// fewGroups is up to how many groups are sorted out of a batch, for an aggregate that gains by runs of one.
const fewGroups = 8

func (a *own) Add(s Column, ids []int32, args []*batch.Vector) error {
	lo, hi := kernels.MinMax(ids, nil)
	first, step := max(lo, 0), int32(math.MaxInt32)
	if (a.Runs || a.Slice) && hi-first < fewGroups && len(ids) >= 16*fewGroups {
		step = 0
	}
	return a.with(func(w native.Worker) (err error) {
		for from, to := first, first-1; to < hi && err == nil; from = to + 1 {
			to = from + min(step, hi-from)
			some, picked := pick(s.all, ids, args, from, to, from == lo && to == hi)
			err = w.Load(picked, len(some), func(row, n int) error { return a.addPiece(w, s, some[row:row+n]) })
		}
		return err
	})
}

func (a *own) addPiece(w native.Worker, s Column, ids []int32) error {
	if !a.Slice {
		w.Scatter(s.States, ids)
		return nil
	}
	for from := 0; from < len(ids); {
		state, to := s.Of(ids[from]), native.RunEnd(ids, from)
		if err := a.put(s, state, w.Add(a.cell(s, state), from, to)); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// pick returns the rows whose ids are from lo to hi, which may be known to be all, in flat vectors.
func pick(s *States, ids []int32, args []*batch.Vector, lo, hi int32, all bool) ([]int32, []*batch.Vector) {
	arena, work, sel := s.arena, s.work, batch.Selection{}
	if !all {
		if sel = s.selectGroups(ids, lo, hi); len(sel.Rows) == 0 {
			return nil, nil
		}
		ids = kernels.Compress(batch.Scratch(arena, &work.targets, len(ids)), ids, sel.Mask, nil)
	}
	picked := vectors(arena, &work.chosen, len(args))
	for i, arg := range args {
		picked[i].Take(arg.Flat(), sel)
	}
	return ids, picked
}

func (a *own) Merge(dst Column, ids []int32, src Column, from []int32) error {
	return a.with(func(w native.Worker) error {
		copies := a.copier(w, dst.all.arena)
		defer copies.free()
		for i, id := range ids {
			if other := src.Of(from[i]); other[0] != 0 {
				c, err := copies.repeated(a.cell(src, other), other[0])
				if err == nil {
					err = a.absorb(w, dst, dst.Of(id), c)
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (a *own) absorb(w native.Worker, s Column, state []uint64, other native.Cell) error {
	if state[0] == 0 {
		return a.put(s, state, a.bytesOf(other))
	}
	return a.put(s, state, w.Merge(a.cell(s, state), other))
}

func (a *own) bytesOf(c native.Cell) []byte { return batch.View[byte](c.Words)[:c.Len*a.Size] }

func (*own) Repeat(s Column, from int, times []int64) error { return count{}.Repeat(s, from, times) }

func (a *own) finish(out *batch.Vector, s Column, from, n int) error {
	w := a.workers.Get().(native.Worker)
	defer a.workers.Put(w)
	copies := a.copier(w, s.all.arena)
	defer copies.free()
	return w.Finish(out, n, func(i int) (c native.Cell, ok bool, err error) {
		state := s.Of(int32(from + i))
		if state[0] == 0 {
			return c, false, nil
		}
		if c, err = copies.repeated(a.cell(s, state), state[0]); a.Slice && err == nil {
			c, err = copies.lend(c)
		}
		return c, err == nil, err
	})
}
