package aggregate

import (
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
