package eval

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/native"
	"github.com/volley-arrow/volley/kernels"
)

// A nativeCall is one worker's use of a user's function. The built-in kernels also compute on what lies under
// NULLs, and on whole dictionaries. This one picks out the rows and the entries that count.
type nativeCall struct {
	*native.Function
	kernel  native.Kernel
	varying int // the only argument that is not constant, or -1

	flat, picked []*batch.Vector
	dense        *batch.Vector
	rows         []int32

	// The results for those entries of a dictionary that rows have used.
	dictionary   *batch.Vector
	version      uint64
	results      *batch.Vector
	known, fresh []uint64
	unknown      int
}

func newNativeCall(f *native.Function, args []*Expr, types []arrow.DataType) *nativeCall {
	n, count := &nativeCall{Function: f, kernel: f.NewKernel(types), flat: make([]*batch.Vector, len(args))}, 0
	for i, arg := range args {
		if !arg.constant {
			n.varying, count = i, count+1
		}
	}
	if count != 1 {
		n.varying = -1
	}
	return n
}

func (n *nativeCall) run(c *call) error {
	rows, kind := c.counting(c.mask()), batch.KindOf(n.Result.Arrow)
	var coded *batch.Vector
	for i, input := range c.inputs {
		nullable := n.Params[i].Nullable
		if i == n.varying && input.Dict != nil && (!nullable || input.Valid == nil) {
			coded, n.flat[i] = input, input.Dict
		} else {
			n.flat[i] = input.Flat()
		}
		if !nullable {
			rows.And(input.Valid)
		}
	}
	switch count := rows.Count(); {
	case count == 0:
		c.out.MakeNulls(kind, c.n)
		return nil
	case coded != nil:
		return n.byEntries(c, coded, rows)
	case count == c.n:
		return n.kernel(c.out, n.flat, c.n)
	}
	c.out.StartBlend(kind, c.n)
	return n.blend(c.arena, c.out, rows)
}

// blend sets the marked rows of out.
func (n *nativeCall) blend(arena *batch.Arena, out *batch.Vector, rows kernels.Mask) error {
	if n.dense == nil {
		n.dense, n.picked = batch.NewVector(arena), batch.NewVectors(arena, len(n.flat))
	}
	sel := batch.Selection{Rows: kernels.Select(batch.Scratch(arena, &n.rows, out.Len), rows, out.Len), Mask: rows}
	for i, v := range n.flat {
		if v.Const {
			n.picked[i].Slice(v, 0, len(sel.Rows))
		} else {
			n.picked[i].Take(v, sel)
		}
	}
	if err := n.kernel(n.dense, n.picked, len(sel.Rows)); err != nil {
		return err
	}
	return out.Blend(n.dense, rows)
}

// byEntries computes each entry when a row first uses it.
func (n *nativeCall) byEntries(c *call, coded *batch.Vector, rows kernels.Mask) error {
	if entries := coded.Dict; n.dictionary != entries || n.version != entries.Version() {
		if n.results == nil {
			n.results = batch.NewVector(c.arena)
		}
		n.results.StartBlend(batch.KindOf(n.Result.Arrow), entries.Len)
		clear(batch.Scratch(c.arena, &n.known, kernels.MaskWords(entries.Len)))
		n.dictionary, n.version, n.unknown = entries, entries.Version(), entries.Len
	}
	if n.unknown > 0 {
		if err := n.learn(c, coded.Codes(), rows); err != nil {
			return err
		}
	}
	if n.unknown == 0 { // the results change no more, so what follows may work once for each too
		c.out.Encode(coded, n.results)
		return nil
	}
	c.out.Take(n.results, batch.Selection{Rows: coded.Codes()})
	c.out.Restrict(coded.Valid)
	return nil
}

// learn computes the entries that the marked rows are the first to use.
func (n *nativeCall) learn(c *call, codes []int32, rows kernels.Mask) error {
	known := kernels.Mask(batch.Scratch(c.arena, &c.joint, len(rows)))
	known.Gather(batch.View[byte](n.known), 0, codes)
	if rows.AndNot(known); rows.Count() == 0 {
		return nil
	}
	fresh := kernels.Mask(batch.Scratch(c.arena, &n.fresh, len(n.known)))
	clear(fresh)
	for row := range rows.Marked() {
		fresh.Set(int(codes[row]))
	}
	if err := n.blend(c.arena, n.results, fresh); err != nil {
		return err
	}
	kernels.Mask(n.known).Or(fresh)
	if n.unknown -= fresh.Count(); n.unknown == 0 {
		n.results.SettleValid()
	}
	return nil
}
