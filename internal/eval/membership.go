package eval

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/kernels"
)

// This file tests membership in the sets that users bring: bitmaps and Bloom filters.

// A bitmap is spelled out as plain bits if they are at most so many in all, and for each member.
const maxPlainBits, plainBitsEach = 1 << 26, 1 << 10

func bindInBitmap(n *ast.Node, args []*Expr) (*Expr, error) {
	set, ok := n.Value.(ast.Bitmap)
	if !ok {
		return nil, errors.New("the bitmap is nil")
	}
	if err := accept(args, someBits); err != nil {
		return nil, err
	}
	lo, hi, greatest := uint64(1), uint64(0), uint64(math.MaxUint64)
	if !isUnsigned(args[0].Type) {
		greatest = math.MaxInt64 // without a sign, what is negative lies above
	}
	var plain kernels.Mask
	if members := set.Bitmap; !members.IsEmpty() {
		lo, hi = members.Minimum(), members.Maximum()
		if hi-lo < maxPlainBits && (hi-lo)/plainBitsEach < members.GetCardinality() {
			plain = plainBits(members, lo, hi)
		}
	}
	return (&Expr{Type: boolType, op: n.Op, form: n, detail: fmt.Sprint(set.Hash), args: args, slow: plain == nil, kernel: func(c *call) error {
		out, values := c.out.MakeBits(c.n), bitsOf(c.inputs[0])
		if kernels.InRange(out, batch.View[uint64](values), lo, min(hi, greatest), nil); plain != nil {
			kernels.ProbeBitmap(c.mask(), plain, values, int64(lo))
			out.And(c.masks)
			return nil
		}
		for row := range out.Marked() {
			if !set.Bitmap.Contains(uint64(values[row])) {
				out.Unset(row)
			}
		}
		return nil
	}}).seal(), nil
}

// plainBits returns the members, less lo, as [kernels.ProbeBitmap] takes them.
func plainBits(members *roaring64.Bitmap, lo, hi uint64) kernels.Mask {
	plain, some := make(kernels.Mask, 1<<bits.Len64((hi-lo)/64)), make([]uint64, 1024)
	for all := members.ManyIterator(); len(some) > 0; {
		some = some[:all.NextMany(some)]
		for _, member := range some {
			plain.Set(int(member - lo))
		}
	}
	return plain
}

func bindMaybeIn(n *ast.Node, args []*Expr) (*Expr, error) {
	set, ok := n.Value.(ast.Filter)
	if !ok {
		return nil, errors.New("the Bloom filter is nil or has no bits")
	}
	if err := accept(args, aText); err != nil {
		return nil, err
	}
	return (&Expr{Type: boolType, op: n.Op, form: n, detail: fmt.Sprint(set.Hash), args: args, slow: true, kernel: func(c *call) error {
		out := c.counting(c.out.MakeBits(c.n))
		for row := range out.Marked() {
			if !set.Filter.Test(c.inputs[0].At(row)) {
				out.Unset(row)
			}
		}
		return nil
	}}).seal(), nil
}
