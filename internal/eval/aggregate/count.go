package aggregate

import (
	"fmt"
	"math"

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

func (count) Merge(dst Column, ids []int32, src Column, from []int32) error {
	for i, id := range ids {
		dst.Of(id)[0] += src.Of(from[i])[0]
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

var errTooManyRows = fmt.Errorf("%w: a group has more than %d rows", batch.ErrOverflow, int64(math.MaxInt64))

// repeatRows multiplies a number of rows.
func repeatRows(rows *uint64, factor int64) error {
	product, fits := kernels.Product(int64(*rows), factor).Int64()
	if !fits {
		return errTooManyRows
	}
	*rows = uint64(product)
	return nil
}
