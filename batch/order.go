package batch

import (
	"bytes"
	"cmp"
	"math"

	"github.com/volley-arrow/volley/kernels"
)

// A Direction says how one key orders rows. The zero Direction is ascending, with NULLs last.
type Direction struct{ Descending, NullsFirst bool }

// Reversed returns the opposite order, in which NULLs are at the other end too.
func (d Direction) Reversed() Direction { return Direction{!d.Descending, !d.NullsFirst} }

// Compare orders row i of the keys a and row j of the keys b, by as many as there are directions.
// The vectors must be flat. It changes nothing in them, so goroutines may share them.
func Compare(a []*Vector, i int, b []*Vector, j int, order []Direction) int {
	for k, d := range order {
		var result int
		switch x, y := a[k], b[k]; {
		case x.IsNull(i) || y.IsNull(j):
			if x.IsNull(i) == y.IsNull(j) {
				continue
			}
			if x.IsNull(i) == d.NullsFirst {
				return -1
			}
			return 1
		case x.Kind == Bytes:
			result = bytes.Compare(x.At(i), y.At(j))
		case x.Kind == Int128 || y.Kind == Int128:
			result = x.wideAt(i).Compare(y.wideAt(j))
		default:
			result = cmp.Compare(x.WordAt(i), y.WordAt(j))
		}
		if result != 0 && d.Descending {
			return -result
		} else if result != 0 {
			return result
		}
	}
	return 0
}

// WordAt returns the one word of a row of a flat vector, without encoding the others.
func (v *Vector) WordAt(row int) int64 {
	switch v.Kind {
	case Int64:
		return View[int64](v.Data)[row]
	case Int32:
		return int64(View[int32](v.Data)[row])
	case Float64:
		return kernels.FloatWord(View[float64](v.Data)[row])
	case Float32:
		return kernels.FloatWord(float64(View[float32](v.Data)[row]))
	case Uint64:
		return View[int64](v.Data)[row] ^ math.MinInt64
	case Uint32:
		return int64(View[uint32](v.Data)[row])
	case Int16:
		return int64(View[int16](v.Data)[row])
	case Uint16:
		return int64(View[uint16](v.Data)[row])
	case Int8:
		return int64(int8(v.Data[row]))
	case Uint8:
		return int64(v.Data[row])
	}
	return int64(v.Data[row>>3] >> (row & 7) & 1)
}

func (v *Vector) wideAt(row int) kernels.Int128 {
	if v.Kind == Int128 {
		return View[kernels.Int128](v.Data)[row]
	}
	return kernels.Wide(v.WordAt(row))
}

// OrderWords sets dst to a part of the listed values of a flat vector, as words that ascend as the
// values do. Rows that tie in all earlier parts are ordered by the next, while goesOn says so.
func (v *Vector) OrderWords(dst []int64, rows []int32, part int) {
	switch v.Kind {
	case Bytes:
		for i, row := range rows {
			dst[i] = kernels.TextOrderWord(v.Data, int(v.Starts[row])+part*kernels.StringWordBytes, int(v.Ends[row]))
		}
	case Int128:
		values := Values[kernels.Int128](v)
		for i, row := range rows {
			if dst[i] = values[row].Hi; part > 0 {
				dst[i] = int64(values[row].Lo) ^ math.MinInt64
			}
		}
	default:
		kernels.Gather(dst, v.Word(0), rows)
	}
}

// goesOn reports whether a value has a further part after the one that gave this word.
func (v *Vector) goesOn(word int64, part int) bool {
	return v.Kind == Bytes && word&0xff > kernels.StringWordBytes || v.Kind == Int128 && part == 0
}

// A Comparer orders rows a batch at a time. It holds the scratch of one goroutine.
type Comparer struct {
	Arena *Arena

	masks      []uint64
	prior, own []*Vector
}

// Compare returns the rows in which the keys a come before the keys b, and those in which they tie.
// The masks are valid until the comparer's next call.
func (c *Comparer) Compare(a, b []*Vector, order []Direction, n int) (before, tied kernels.Mask) {
	words := kernels.MaskWords(n)
	masks := kernels.Mask(Scratch(c.Arena, &c.masks, 4*words))
	before, tied, less, same := masks[:words], masks[words:2*words], masks[2*words:3*words], masks[3*words:]
	clear(before)
	tied.Fill(n)
	for k := 0; k < len(order) && (k == 0 || tied.Count() > 0); k++ {
		compareKey(less, same, a[k], b[k], order[k])
		less.And(tied)
		before.Or(less)
		tied.And(same)
	}
	return before, tied
}

func compareKey(before, same kernels.Mask, a, b *Vector, d Direction) {
	switch {
	case b.Const && a.Kind.OneWord() && b.Kind.OneWord():
		word := b.WordAt(0)
		if d.Descending {
			InRange(before, a, word, math.MaxInt64)
		} else {
			InRange(before, a, math.MinInt64, word)
		}
		if a.Ahead = nil; before.Count() == 0 {
			clear(same)
			break
		}
		InRange(same, a, word, word)
		before.AndNot(same)
	case a.Kind == Bytes && d.Descending:
		compareText(before, same, b, a)
	case a.Kind == Bytes:
		compareText(before, same, a, b)
	case d.Descending:
		Less(before, b, a)
		Equal(same, a, b)
	default:
		Less(before, a, b)
		Equal(same, a, b)
	}
	if a.Valid == nil && b.Valid == nil {
		return
	}
	validWord := func(v *Vector, i int) uint64 {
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

// Adjacent compares each of n rows but the first with the one before it, which must be more than one.
// Bit i is for row i+1: in falls if it should have come earlier, and in tied if the keys are equal.
func (c *Comparer) Adjacent(keys []*Vector, order []Direction, n int) (falls, tied kernels.Mask) {
	if len(c.own) < len(order) {
		c.prior, c.own = NewVectors(c.Arena, len(order)), NewVectors(c.Arena, len(order))
	}
	for k := range order {
		c.prior[k].Slice(keys[k], 0, n-1)
		c.own[k].Slice(keys[k], 1, n-1)
		c.prior[k].Const = false
	}
	return c.Compare(c.own, c.prior, order, n-1)
}

// Sorted reports whether n rows are in order.
func (c *Comparer) Sorted(keys []*Vector, order []Direction, n int) bool {
	if n < 2 {
		return true
	}
	falls, _ := c.Adjacent(keys, order, n)
	return falls.Count() == 0
}
