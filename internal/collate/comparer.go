package collate

import (
	"bytes"
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A Comparer orders rows a batch at a time. It holds the scratch of one goroutine.
type Comparer struct {
	Arena *batch.Arena

	masks, textMasks []uint64
	words            []int64
	prior, own       []*batch.Vector
}

// Compare returns the rows in which the keys a come before the keys b, and those in which they tie.
// The masks are valid until the comparer's next call.
func (c *Comparer) Compare(a, b []*batch.Vector, order []Direction, n int) (before, tied kernels.Mask) {
	words := kernels.MaskWords(n)
	masks := kernels.Mask(batch.Scratch(c.Arena, &c.masks, 4*words))
	before, tied, less, same := masks[:words], masks[words:2*words], masks[2*words:3*words], masks[3*words:]
	clear(before)
	tied.Fill(n)
	for k := 0; k < len(order) && (k == 0 || tied.Count() > 0); k++ {
		c.compareKey(less, same, a[k], b[k], order[k])
		less.And(tied)
		before.Or(less)
		tied.And(same)
	}
	return before, tied
}

func (c *Comparer) compareKey(before, same kernels.Mask, a, b *batch.Vector, d Direction) {
	switch {
	case b.Const && a.Kind.OneWord() && b.Kind.OneWord():
		word := b.WordAt(0)
		if d.Descending {
			batch.InRange(before, a, word, math.MaxInt64)
		} else {
			batch.InRange(before, a, math.MinInt64, word)
		}
		if a.Ahead = nil; before.Count() == 0 {
			clear(same)
			break
		}
		batch.InRange(same, a, word, word)
		before.AndNot(same)
	case a.Kind == batch.Bytes && d.Descending:
		c.compareText(before, same, b, a)
	case a.Kind == batch.Bytes:
		c.compareText(before, same, a, b)
	case d.Descending:
		c.Less(before, b, a)
		batch.Equal(same, a, b)
	default:
		c.Less(before, a, b)
		batch.Equal(same, a, b)
	}
	if a.Valid == nil && b.Valid == nil {
		return
	}
	validWord := func(v *batch.Vector, i int) uint64 {
		if v.Valid == nil {
			return math.MaxUint64
		}
		return v.Valid[i]
	}
	for i := range before {
		x, y := validWord(a, i), validWord(b, i)
		before[i], same[i] = before[i]&x&y, same[i]&x&y|^(x|y)
		if d.NullsFirst {
			before[i] |= y &^ x
		} else {
			before[i] |= x &^ y
		}
	}
	before.Trim(a.Len)
	same.Trim(a.Len)
}

// Less marks the rows in which a is below b.
func (c *Comparer) Less(dst kernels.Mask, a, b *batch.Vector) {
	switch {
	case a.Kind == batch.Bytes:
		c.compareText(dst, batch.Scratch(c.Arena, &c.masks, len(dst)), a, b)
	case a.Kind == batch.Int128 || b.Kind == batch.Int128:
		kernels.CompareWide(dst, a.Int128s(), b.Int128s(), -1)
	case a.Kind == batch.Int32 && b.Kind == batch.Int32:
		kernels.Less(dst, batch.Values[int32](a.Flat()), batch.Values[int32](b.Flat()))
	default:
		kernels.Less(dst, a.Word(0), b.Word(0))
	}
}

// compareText marks the rows in which a is below b, and those in which they are equal. The first words mostly
// decide. Where many tie in those, as neighbours in a sorted column do, the strings are mostly equal.
func (c *Comparer) compareText(less, same kernels.Mask, a, b *batch.Vector) {
	a, b = a.Flat(), b.Flat()
	n := a.Len
	words, open := batch.Scratch(c.Arena, &c.words, 2*n), kernels.Mask(batch.Scratch(c.Arena, &c.textMasks, len(same)))
	kernels.OrderWords(words[:n], a.Data, a.Starts[:n], a.Ends, 0)
	kernels.OrderWords(words[n:], b.Data, b.Starts[:n], b.Ends, 0)
	kernels.Less(less, words[:n], words[n:])
	kernels.Equal(same, words[:n], words[n:])
	copy(open, same)
	(&kernels.Texts{Starts: a.Starts[:n], Ends: a.Ends}).KeepLengths(open, kernels.StringWordBytes+1, math.MaxInt)
	if 8*open.Count() > n {
		batch.Equal(same, a, b)
		open.AndNot(same)
	}
	for row := range open.Marked() {
		order := bytes.Compare(a.At(row), b.At(row))
		if same.Unset(row); order == 0 {
			same.Set(row)
		}
		less[row>>6] |= uint64(order) >> 63 << (row & 63)
	}
}

// Adjacent compares each of n rows but the first with the one before it, which must be more than one.
// Bit i is for row i+1: in falls if it should have come earlier, and in tied if the keys are equal.
func (c *Comparer) Adjacent(keys []*batch.Vector, order []Direction, n int) (falls, tied kernels.Mask) {
	if len(c.own) < len(order) {
		c.prior, c.own = batch.NewVectors(c.Arena, len(order)), batch.NewVectors(c.Arena, len(order))
	}
	for k := range order {
		c.prior[k].Slice(keys[k], 0, n-1)
		c.own[k].Slice(keys[k], 1, n-1)
		c.prior[k].Const = false
	}
	return c.Compare(c.own, c.prior, order, n-1)
}

// Sorted reports whether n rows are in order.
func (c *Comparer) Sorted(keys []*batch.Vector, order []Direction, n int) bool {
	if n < 2 {
		return true
	}
	falls, _ := c.Adjacent(keys, order, n)
	return falls.Count() == 0
}
