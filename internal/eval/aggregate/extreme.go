package aggregate

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/kernels"
)

func bindExtreme(c *Call, op string) error {
	state, err := newExtreme(c.Args[0].Type, op == "min" || op == "bool_and")
	c.Type, c.State, c.Finish = c.Args[0].Type, state, state.finish
	return err
}

func bindBoolean(c *Call, op string) error {
	if t := c.Args[0].Type; t.ID() != arrow.BOOL && t.ID() != arrow.NULL {
		return fmt.Errorf("%s needs booleans, not %s", op, t)
	}
	c.Args[0] = eval.Widen(c.Args[0], arrow.FixedWidthTypes.Boolean)
	return bindExtreme(c, op)
}

// A slot is one value or none: its word^flip, 1 if it is there, and perhaps the address of its whole.
type slot struct {
	domain
	flip int64
}

func (l slot) Empty() []uint64 { return []uint64{1 << 63, 0, 0}[:l.words()] }

func (l slot) words() int { return 2 + l.wholes() }

// get returns the zero value if there is none.
func (l slot) get(s Column, state []uint64) (v value) {
	if state[1] == 0 {
		return v
	}
	if v.word = int64(state[0]) ^ l.flip; l.continues(v.word) {
		v.whole = s.all.heap.text(state[2])
	}
	return v
}

func (l slot) put(s Column, state []uint64, v value) error {
	if state[0], state[1] = uint64(v.word^l.flip), 1; l.continues(v.word) {
		return s.all.setText(&state[2], v.whole)
	}
	return nil
}

func (l slot) write(w *writer, s Column, state []uint64) {
	if w.number(state[1]); state[1] != 0 {
		w.value(l.domain, l.get(s, state))
	}
}

func (l slot) finish(out *batch.Vector, s Column, from, n int) error {
	err := l.join(out, n, func(i int) value { return l.get(s, s.Of(int32(from+i))) })
	if err == nil {
		setValid(out, s, from, 1, 0)
	}
	return err
}

// extreme is a slot for the greatest value, or with a flip of -1 the least.
type extreme struct {
	slot
	idempotent
}

func newExtreme(t arrow.DataType, least bool) (a extreme, err error) {
	if least {
		a.flip = -1
	}
	a.domain, err = orderedDomain(t)
	return a, err
}

// offer keeps a value if it is better, and reports whether it was.
func (a extreme) offer(s Column, state []uint64, v value) (bool, error) {
	switch word, best := v.word^a.flip, int64(state[0]); {
	case word > best || state[1] == 0:
	case word < best || !a.continues(v.word) || a.compare(v.whole, s.all.heap.text(state[2])) != int(a.flip|1):
		return false, nil
	}
	return true, a.put(s, state, v)
}

// improve offers each row, and returns those that were kept, if only until a later one.
func (a extreme) improve(s Column, ids []int32, all *values) ([]int32, error) {
	rows := contenders(batch.Scratch(s.all.arena, &s.all.work.rows, len(ids)), s.States, ids, all.words, a.flip)
	kept := rows[:0]
	for _, row := range rows {
		state := s.Of(ids[row])
		if all.words[row]^a.flip < int64(state[0]) {
			continue
		}
		if better, err := a.offer(s, state, all.at(int(row))); err != nil {
			return nil, err
		} else if better {
			kept = append(kept, row)
		}
	}
	return kept, nil
}

// contenders returns, in dst, the rows that count and whose word^flip is not below their state's.
// It tests 64 rows before it stores any, since a load waits for the address of each earlier store.
func contenders(dst []int32, s kernels.States, ids []int32, words []int64, flip int64) []int32 {
	dst = dst[:0]
	for from := 0; from < len(ids); from += 64 {
		var passed uint64
		for i, id := range slices.Backward(ids[from:min(from+64, len(ids))]) {
			passed = passed<<1 | uint64(oneIf(words[from+i]^flip >= int64(s.Words[(int(id)+1)*s.Stride]))&oneIf(id != Skip))
		}
		for ; passed != 0; passed &= passed - 1 {
			dst = append(dst, int32(from+bits.TrailingZeros64(passed)))
		}
	}
	return dst
}

// oneIf compiles to no branch.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (a extreme) Add(s Column, ids []int32, args []*batch.Vector) error {
	all := a.split(args[0], s.all.arena, &s.all.work.words)
	if all.text == nil && all.decimals == nil {
		kernels.ScatterMax(s.States, ids, all.words, a.flip)
		return nil
	}
	_, err := a.improve(s, ids, &all)
	return err
}

func (a extreme) Fold(state []uint64, args []*batch.Vector, rows kernels.Mask, n int) bool {
	var lo, hi int64
	switch v := args[0]; {
	case a.kind == batch.Bool:
		all, trues := marked(rows, n), 0
		if all == 0 {
			return true
		}
		for i, word := range v.Flat().Bits()[:kernels.MaskWords(n)] {
			if rows != nil {
				word &= rows[i]
			}
			trues += bits.OnesCount64(word)
		}
		lo, hi = int64(oneIf(uint64(trues) == all)), int64(oneIf(trues > 0))
	case rows != nil || !v.Kind.OneWord():
		return false
	default:
		if lo, hi = kernels.MinMax(v.Word(0), nil); a.continues(lo) || a.continues(hi) {
			return false
		}
	}
	state[0], state[1] = uint64(max(int64(state[0]), lo^a.flip, hi^a.flip)), 1
	return true
}

func (a extreme) Merge(dst Column, ids []int32, src Column, from []int32) error {
	for i, id := range ids {
		state, other := dst.Of(id), src.Of(from[i])
		if !a.continues(int64(other[0]) ^ a.flip) {
			state[0], state[1] = uint64(max(int64(state[0]), int64(other[0]))), state[1]|other[1]
		} else if other[1] != 0 {
			if _, err := a.offer(dst, state, a.get(src, other)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a extreme) read(s Column, r *reader) error {
	return r.each(func(id int32) (err error) {
		if r.flag() {
			_, err = a.offer(s, s.Of(id), r.value(a.domain))
		}
		return err
	})
}
