package aggregate

import (
	"bytes"
	"fmt"
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

func bindExtreme(c *Call, op string) error {
	if c.Type = c.Args[0].Type; batch.IsOpaque(c.Type) {
		return fmt.Errorf("values of the type %s have no order", c.Type)
	}
	better := -1
	if op == "max" {
		better = 1
	}
	switch kind := batch.KindOf(c.Type); kind {
	case batch.Bytes:
		state := textExtreme{better}
		c.State, c.Finish = state, state.finish
	case batch.Int128:
		state := wideExtreme{better}
		c.State, c.Finish = state, state.finish
	default:
		state := wordExtreme{kind, int64(better) >> 1}
		c.State, c.Finish = state, state.finish
	}
	return nil
}

// wordExtreme is the greatest of word^flip, which for a flip of -1 is the least word, and then 1 if any was seen.
type wordExtreme struct {
	kind batch.Kind
	flip int64
}

func (wordExtreme) Empty() []uint64 { return []uint64{1 << 63, 0} }

func keepGreater(state []uint64, word int64, seen uint64) {
	state[1] |= seen
	state[0] = uint64(max(int64(state[0]), word))
}

func (a wordExtreme) Add(s Column, ids []int32, args []*batch.Vector) error {
	kernels.ScatterMax(s.States, ids, args[0].Word(0), a.flip)
	return nil
}

func (a wordExtreme) Fold(state []uint64, args []*batch.Vector, rows kernels.Mask, _ int) bool {
	if rows != nil {
		return false
	}
	lo, hi := kernels.MinMax(args[0].Word(0), nil)
	keepGreater(state, max(lo^a.flip, hi^a.flip), 1)
	return true
}

func (wordExtreme) Merge(dst Column, ids []int32, src Column, from []int32) error {
	for i, id := range ids {
		other := src.Of(from[i])
		keepGreater(dst.Of(id), int64(other[0]), other[1])
	}
	return nil
}

func (a wordExtreme) finish(out *batch.Vector, s Column, from, n int) error {
	out.SetWords(a.kind, n, func(words []int64) {
		for i := range words {
			words[i] = int64(s.Of(int32(from + i))[0]) ^ a.flip
		}
	})
	setValid(out, s, from, 1, 0)
	return nil
}

// wideExtreme is the two halves of a decimal, and then 1 if any was seen.
// A value replaces them if it compares with them as better says.
type wideExtreme struct{ better int }

func wideOf(state []uint64) kernels.Int128 { return kernels.Int128{Lo: state[0], Hi: int64(state[1])} }

func (wideExtreme) Empty() []uint64 { return make([]uint64, 3) }

func (a wideExtreme) offer(state []uint64, v kernels.Int128) {
	if state[2] == 0 || v.Compare(wideOf(state)) == a.better {
		state[0], state[1], state[2] = v.Lo, uint64(v.Hi), 1
	}
}

func (a wideExtreme) Add(s Column, ids []int32, args []*batch.Vector) error {
	for i, v := range args[0].Int128s() {
		a.offer(s.Of(ids[i]), v)
	}
	return nil
}

func (a wideExtreme) Fold(state []uint64, args []*batch.Vector, rows kernels.Mask, _ int) bool {
	values, narrow := args[0].Int64s()
	if !narrow || rows != nil {
		return false
	}
	lo, hi := kernels.MinMax(values, nil)
	a.offer(state, kernels.Wide(lo))
	a.offer(state, kernels.Wide(hi))
	return true
}

func (a wideExtreme) Merge(dst Column, ids []int32, src Column, from []int32) error {
	for i, id := range ids {
		if other := src.Of(from[i]); other[2] != 0 {
			a.offer(dst.Of(id), wideOf(other))
		}
	}
	return nil
}

func (wideExtreme) finish(out *batch.Vector, s Column, from, n int) error {
	values := batch.Make[kernels.Int128](out, batch.Int128, n)
	for i := range values {
		values[i] = wideOf(s.Of(int32(from + i)))
	}
	setValid(out, s, from, 2, 0)
	out.Narrow()
	return nil
}

// textExtreme is where a value is in the heap, or noText, and then its room<<32 | its length.
// A value that outgrows its room moves to one at least twice as large.
type textExtreme struct{ better int }

const noText = math.MaxUint64

func textOf(s Column, state []uint64) []byte { return s.all.heap[state[0]:][:uint32(state[1])] }

func (textExtreme) Empty() []uint64 { return []uint64{noText, 0} }

func (a textExtreme) offer(s Column, id int32, v []byte) error {
	state := s.Of(id)
	if state[0] != noText && bytes.Compare(v, textOf(s, state)) != a.better {
		return nil
	}
	room, length := state[1]>>32, uint64(len(v))
	if state[0] == noText || length > room {
		at := len(s.all.heap)
		room = min(max(length, 2*room), math.MaxUint32)
		if err := batch.Resize(s.all.arena, &s.all.heap, at+int(room)); err != nil {
			return err
		}
		state[0] = uint64(at)
	}
	state[1] = room<<32 | length
	copy(textOf(s, state), v)
	return nil
}

func (a textExtreme) Add(s Column, ids []int32, args []*batch.Vector) error {
	arg := args[0].Flat()
	for i, id := range ids {
		if id != Skip {
			if err := a.offer(s, id, arg.At(i)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (textExtreme) Fold([]uint64, []*batch.Vector, kernels.Mask, int) bool { return false }

func (a textExtreme) Merge(dst Column, ids []int32, src Column, from []int32) error {
	for i, id := range ids {
		if other := src.Of(from[i]); other[0] != noText {
			if err := a.offer(dst, id, textOf(src, other)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (textExtreme) finish(out *batch.Vector, s Column, from, n int) error {
	err := out.SetText(n, func(i int) []byte {
		if state := s.Of(int32(from + i)); state[0] != noText {
			return textOf(s, state)
		}
		return nil
	})
	if err == nil {
		setValid(out, s, from, 0, noText)
	}
	return err
}

func (wordExtreme) Repeat(Column, int, []int64) error { return nil }
func (wideExtreme) Repeat(Column, int, []int64) error { return nil }
func (textExtreme) Repeat(Column, int, []int64) error { return nil }
