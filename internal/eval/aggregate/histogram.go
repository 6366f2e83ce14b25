package aggregate

import (
	"fmt"
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

func bindApproxQuantile(c *Call, op string) error {
	f, err := c.fraction()
	if err != nil {
		return err
	}
	state := histogram{sparse: sparse[uint64]{1<<binBits - 1}}
	c.State = state
	c.Finish = func(out *batch.Vector, s Column, from, n int) error { return state.finish(out, s, from, n, f) }
	return c.asFloats(op)
}

// A histogram counts floats by their bin, which is what they round to in 7 significant bits. As in DDSketch
// that bounds the relative error, and the counts depend neither on the order of the rows nor on how they were
// shared out. An entry is a count<<binBits | a bin.
type histogram struct {
	sparse[uint64]
	scattered
}

const (
	binBits     = 1 + 11 + 6 // the top of a float's word
	droppedBits = 64 - binBits
	fullBin     = 1<<droppedBits - 1
	infinity    = 0x7ff << 52
)

var errFullBin = fmt.Errorf("%w: a group has more than %d values that are about equal", batch.ErrOverflow, int64(fullBin))

// binOf rounds a float's word, but not to infinity.
func binOf(word int64) int32 {
	const greatest = infinity - 1<<droppedBits
	if -infinity < word && word < infinity {
		word = min(max(word, -greatest), greatest)
	}
	return int32(uint64(word+1<<(droppedBits-1)) >> droppedBits)
}

func (a histogram) add(s *States, state []uint64, bin, rows uint64) error {
	if err := a.reserve(s, state, entriesOf(state)+1); err != nil {
		return err
	}
	entry := a.find(a.slots(&s.heap, state), bin)
	if rows += *entry >> binBits; rows > fullBin {
		return errFullBin
	}
	state[1] += uint64(oneIf(*entry == 0))
	*entry = rows<<binBits | bin
	return nil
}

func (a histogram) Add(s Column, ids []int32, args []*batch.Vector) error {
	bins := batch.Scratch(s.all.arena, &s.all.work.rows, len(ids))
	for i, word := range args[0].Word(0) {
		bins[i] = binOf(word)
	}
	a.touch(s, ids, bins)
	for i, id := range ids {
		state, bin := s.Of(id), uint64(bins[i])
		if slots := a.slots(&s.all.heap, state); len(slots) > 0 {
			if entry := a.find(slots, bin); *entry != 0 { // no machine has the time to fill a bin row by row
				*entry += 1 << binBits
				continue
			}
		}
		if id != Skip {
			if err := a.add(s.all, state, bin, 1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a histogram) Merge(dst Column, ids []int32, src Column, from []int32) (err error) {
	for i := 0; i < len(ids) && err == nil; i++ {
		state, other := dst.Of(ids[i]), src.Of(from[i])
		err = a.reserve(dst.all, state, entriesOf(other))
		for _, entry := range a.slots(&src.all.heap, other) {
			if entry != 0 && err == nil {
				err = a.add(dst.all, state, entry&a.keyMask, entry>>binBits)
			}
		}
	}
	return err
}

func (a histogram) Repeat(s Column, from int, times []int64) error {
	for i, factor := range times {
		slots := a.slots(&s.all.heap, s.Of(int32(from+i)))
		for j, entry := range slots {
			rows := entry >> binBits
			if repeatRows(&rows, factor) != nil || rows > fullBin {
				return errFullBin
			}
			slots[j] = rows<<binBits | entry&a.keyMask
		}
	}
	return nil
}

func (a histogram) write(w *writer, s Column, state []uint64) {
	w.number(uint64(entriesOf(state)))
	for _, entry := range a.slots(&s.all.heap, state) {
		if entry != 0 {
			w.number(entry)
		}
	}
}

func (a histogram) read(s Column, r *reader) error {
	return r.each(func(id int32) error {
		n := int(r.number(0, uint64(min(len(r.payload), 1<<binBits))))
		err := a.reserve(s.all, s.Of(id), n)
		for ; n > 0 && err == nil; n-- {
			entry := r.number(1<<binBits, math.MaxUint64)
			r.require(isFloatWord(int64(entry << droppedBits)))
			err = a.add(s.all, s.Of(id), entry&a.keyMask, entry>>binBits)
		}
		return err
	})
}

func (a histogram) finish(out *batch.Vector, s Column, from, n int, f fraction) error {
	var items []item
	defer batch.Free(s.all.arena, &items)
	results := batch.Make[float64](out, batch.Float64, n)
	for i := range results {
		state := s.Of(int32(from + i))
		if err := batch.Resize(s.all.arena, &items, entriesOf(state)+1); err != nil {
			return err
		}
		filled, rows := 0, uint64(0) // the bins are too few for that to wrap
		for _, entry := range a.slots(&s.all.heap, state) {
			items[filled] = item{word: int64(entry << droppedBits), weight: entry >> binBits}
			filled, rows = filled+oneIf(entry != 0), rows+entry>>binBits
		}
		if rows > 0 {
			results[i] = kernels.WordFloat(quickselect(items[:filled], f.rank(rows)).word)
		}
	}
	setValid(out, s, from, 0, 0)
	return nil
}
