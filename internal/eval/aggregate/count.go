package aggregate

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// count is one word.
type count struct{}

func bindCount(c *Call, _ string) error {
	c.Type, c.State = arrow.PrimitiveTypes.Int64, count{}
	c.Finish = func(out *batch.Vector, s Column, from, n int) error {
		counts := batch.Make[uint64](out, batch.Int64, n)
		for i := range counts {
			counts[i] = s.Of(int32(from + i))[0]
		}
		return nil
	}
	return nil
}

func (count) Empty() []uint64 { return []uint64{0} }

func (count) Add(s Column, ids []int32, _ []*batch.Vector) error {
	kernels.ScatterCount(s.States, ids)
	return nil
}

func (count) Fold(state []uint64, _ []*batch.Vector, rows kernels.Mask, n int) bool {
	state[0] += marked(rows, n)
	return true
}

// marked returns how many of n rows a mask marks, which is all if it is nil.
func marked(rows kernels.Mask, n int) uint64 {
	if rows == nil {
		return uint64(n)
	}
	return uint64(rows.Count())
}

// ErrTooManyRows can only come of repeating rows, or of stored states.
var ErrTooManyRows = fmt.Errorf("%w: a group has more than %d rows", batch.ErrOverflow, int64(math.MaxInt64))

func (count) Merge(dst Column, ids []int32, src Column, from []int32) error {
	for i, id := range ids {
		state := dst.Of(id)
		if state[0] += src.Of(from[i])[0]; state[0] > math.MaxInt64 {
			return ErrTooManyRows
		}
	}
	return nil
}

func (count) Repeat(s Column, from int, times []int64) error {
	for i, factor := range times {
		if err := repeatRows(&s.Of(int32(from + i))[0], factor); err != nil {
			return err
		}
	}
	return nil
}

// repeatRows multiplies a number of rows.
func repeatRows(rows *uint64, factor int64) error {
	over, product := bits.Mul64(*rows, uint64(factor))
	if over != 0 || product > math.MaxInt64 {
		return ErrTooManyRows
	}
	*rows = product
	return nil
}

func (count) write(w *writer, _ Column, state []uint64) { w.words(state[:1]) }

func (a count) read(s Column, r *reader) error {
	return r.mergeWords(a, s, func(state []uint64) bool { return state[0] <= math.MaxInt64 })
}
