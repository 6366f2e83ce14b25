package aggregate

import (
	"fmt"
	"math"
	"math/bits"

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
	rows := a.contenders(s, ids, all.words)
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

// contenders returns the rows that count and whose word is no worse than their state's.
// It marks all before it lists any, since a load waits for the address of each earlier store.
func (a extreme) contenders(s Column, ids []int32, words []int64) []int32 {
	marks := batch.Scratch(s.all.arena, &s.all.work.mask, kernels.MaskWords(len(ids)))
	if id := commonID(ids); id != Skip {
		best, limit := int64(s.Of(id)[0])^a.flip, math.MaxInt64^a.flip
		kernels.InRange(marks, words, min(best, limit), max(best, limit), nil)
	} else {
		for i := range marks {
			marks[i] = notBelow(s.States, ids[64*i:min(64*i+64, len(ids))], words[64*i:], a.flip)
		}
	}
	return kernels.Select(batch.Scratch(s.all.arena, &s.all.work.rows, len(ids)), marks, len(ids))
}

func notBelow(s kernels.States, ids []int32, words []int64, flip int64) (marks uint64) {
	words = words[:len(ids)]
	for i := len(ids) - 1; i >= 0; i-- {
		row := int(ids[i]) + 1
		marks = marks<<1 | uint64(oneIf(words[i]^flip >= int64(s.Words[row*s.Stride]))&oneIf(row != 0))
	}
	return marks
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
			_, err = a.offer(s, s.Of(id), r.value(a.domain, 0))
		}
		return err
	})
}
