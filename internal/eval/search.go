package eval

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A textTest tests one text by another. If that is the same for all rows, keep tests them together.
type textTest struct {
	test func(s, part []byte) bool
	keep func(c *call, out kernels.Mask, part []byte)
}

func (t textTest) bind(op string, args []*Expr) (*Expr, error) {
	if err := accept(args, aText); err != nil {
		return nil, err
	}
	return (&Expr{Type: boolType, op: op, args: args, scalars: true, slow: true, kernel: t.run}).seal(), nil
}

func (t textTest) run(c *call) error {
	out := c.counting(c.out.MakeBits(c.n))
	if c.inputs[1].Const {
		t.keep(c, out, c.inputs[1].At(0))
		return nil
	}
	for row := range out.Marked() {
		if !t.test(c.inputs[0].At(row), c.inputs[1].At(row)) {
			out.Unset(row)
		}
	}
	return nil
}

func keepPrefix(c *call, out kernels.Mask, part []byte)     { c.texts(c.inputs[0]).KeepPrefix(out, part) }
func keepSuffix(c *call, out kernels.Mask, part []byte)     { c.texts(c.inputs[0]).KeepSuffix(out, part) }
func keepContaining(c *call, out kernels.Mask, part []byte) { c.find(out, part) }

// find keeps the rows whose first argument contains part. For those it returns the offsets past its first occurrence.
func (c *call) find(rows kernels.Mask, part []byte) (after []uint32) {
	if len(part) == 0 {
		return c.inputs[0].Starts
	}
	after = batch.View[uint32](batch.Scratch(c.arena, &c.more, c.n))
	c.texts(c.inputs[0]).Find(c.mask(), rows, after, part)
	copy(rows, c.masks)
	return after
}

func bindLength(op string, args []*Expr) (*Expr, error) {
	if _, ok := batch.StorageType(args[0].Type).(arrow.ListLikeType); ok && op == "length" {
		return listLength(op, args), nil
	}
	if err := accept(args, aText); err != nil {
		return nil, err
	}
	runes := op == "length" && isString(args[0].Type)
	return (&Expr{Type: int64Type, op: op, args: args, slow: runes, kernel: func(c *call) error {
		v, out := c.inputs[0], batch.Make[int64](c.out, batch.Int64, c.n)
		if c.countsRunes(runes) {
			for i := range out {
				out[i] = int64(positions(v.At(i), true))
			}
			return nil
		}
		starts, ends := v.Starts[:len(out)], v.Ends[:len(out)]
		for i := range out {
			out[i] = int64(ends[i] - starts[i])
		}
		return nil
	}}).seal(), nil
}

func bindPosition(op string, args []*Expr) (*Expr, error) {
	if err := accept(args, aText); err != nil {
		return nil, err
	}
	runes := isString(args[0].Type)
	return (&Expr{Type: int64Type, op: op, args: args, scalars: true, slow: true, kernel: func(c *call) error {
		v, part, out := c.inputs[0], c.inputs[1], batch.Make[int64](c.out, batch.Int64, c.n)
		rows := c.countingRows()
		if clear(out); part.Const {
			after, size := c.find(rows, part.At(0)), uint32(len(part.At(0)))
			for row := range rows.Marked() {
				out[row] = int64(1 + positions(v.Data[v.Starts[row]:after[row]-size], runes))
			}
			return nil
		}
		for row := range rows.Marked() {
			if at := bytes.Index(v.At(row), part.At(row)); at >= 0 {
				out[row] = int64(1 + positions(v.At(row)[:at], runes))
			}
		}
		return nil
	}}).seal(), nil
}
