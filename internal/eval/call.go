package eval

import (
	"fmt"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/kernels"
)

// A call is what a kernel works on.
type call struct {
	out    *batch.Vector
	inputs []*batch.Vector // flat, unless the kernel sees NULLs
	n      int
	valid  kernels.Mask // the rows in which no argument is NULL; nil for all

	fault    error // of the first row that was rejected
	faultRow int
	lenient  bool     // a row that is rejected becomes NULL instead
	anyNull  bool     // one has
	accepted []uint64 // the other rows, if so

	// Scratch, which is kept between batches.
	arena          *batch.Arena
	joint          []uint64 // holds valid, if several arguments have NULLs
	masks          []uint64
	integers, more []int64
	strings        *kernels.Texts
	vector         *batch.Vector
	comparer       collate.Comparer
}

// counts reports whether no argument is NULL in a row.
func (c *call) counts(row int) bool { return c.valid == nil || c.valid.Has(row) }

// null makes a row's result NULL.
func (c *call) null(row int) {
	if !c.anyNull {
		kernels.Mask(batch.Scratch(c.arena, &c.accepted, kernels.MaskWords(c.n))).Fill(c.n)
		c.anyNull = true
	}
	kernels.Mask(c.accepted).Unset(row)
}

// reject fails the call if the row counts. The error will show the row's first argument.
func (c *call) reject(row int, cause error) {
	if c.lenient {
		c.null(row)
	} else if c.fault == nil && c.counts(row) {
		c.fault, c.faultRow = cause, row
	}
}

// errRange is the cause for rejecting a row whose result is outside its type.
var errRange = fmt.Errorf("%w: the result is out of range", batch.ErrOverflow)

// texts returns the strings of a flat vector. They are valid until the next call.
func (c *call) texts(v *batch.Vector) *kernels.Texts {
	if c.strings == nil {
		c.strings = new(kernels.Texts)
	}
	c.strings.Data, c.strings.Starts, c.strings.Ends = v.Data, v.Starts[:v.Len], v.Ends[:v.Len]
	return c.strings
}

// spare returns a vector for the kernel's own use.
func (c *call) spare() *batch.Vector {
	if c.vector == nil {
		c.vector = batch.NewVector(c.arena)
	}
	return c.vector
}

// mask returns a dirty mask for the kernel's own use.
func (c *call) mask() kernels.Mask { return batch.Scratch(c.arena, &c.masks, kernels.MaskWords(c.n)) }

// countingRows returns the rows that count, in a mask that leaves the one of [call.mask] free. It uses c.integers.
func (c *call) countingRows() kernels.Mask {
	return c.counting(batch.View[uint64](batch.Scratch(c.arena, &c.integers, kernels.MaskWords(c.n))))
}

// counting marks the rows that count in a mask, and returns it.
func (c *call) counting(mask kernels.Mask) kernels.Mask {
	mask.Fill(c.n)
	mask.And(c.valid)
	return mask
}

// wide returns room for results in 128 bits, which settleWide then gives their kind.
func (c *call) wide() []kernels.Int128 { return batch.Make[kernels.Int128](c.out, batch.Int128, c.n) }

func (c *call) settleWide(kind batch.Kind) {
	if kind == batch.Int128 {
		c.out.Narrow()
		return
	}
	kernels.Narrow(batch.Scratch(c.arena, &c.integers, c.n), c.out.Int128s(), nil)
	c.out.SetIntegers(kind, c.integers)
}
