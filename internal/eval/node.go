package eval

import (
	"fmt"
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/kernels"
)

// A Node evaluates an expression. It is not safe for concurrent use.
type Node struct {
	call
	expr     *Expr
	kernel   kernel
	args     []*Node
	position int // of a column

	// The result holds for this batch, while it has this stamp.
	result *batch.Vector
	batch  *batch.Batch
	stamp  uint64

	constant *constant
	entries  *perEntry
	guard    *guard // of its arguments
	behind   *guard // the nearest one above the node
	twin     *Node  // the same expression outside that
	picker   *picker
	passed   []uint64 // the result of Mark
}

// A constant is computed for one row, when a row first needs it, and then repeated.
type constant struct {
	known    bool
	repeated *batch.Vector
}

// perEntry is a function's result for the entries of its argument's dictionary.
type perEntry struct {
	dictionary *batch.Vector
	version    uint64
	computed   uint64 // the version of the node's out that holds the result
	failed     bool
	coded      *batch.Vector
}

// Eval returns the result for each row of a batch, which must not be empty.
// It is valid until the batch changes.
func (n *Node) Eval(b *batch.Batch) (*batch.Vector, error) {
	switch {
	case n.expr.op == ast.Column:
		return b.Column(n.position)
	case n.constant != nil:
		return n.repeat(b.Len)
	case !n.holds(b):
		if n.batch = nil; !n.borrow(b) {
			if err := n.compute(b); err != nil {
				return nil, err
			}
		}
		n.batch, n.stamp = b, b.Stamp()
	}
	return n.result, nil
}

func (n *Node) holds(b *batch.Batch) bool { return n.batch == b && n.stamp == b.Stamp() }

// Mark returns the rows for which a condition is true.
func (n *Node) Mark(b *batch.Batch) (kernels.Mask, error) {
	v, err := n.Eval(b)
	if err != nil {
		return nil, err
	}
	if v = v.Flat(); v.Valid == nil {
		return v.Bits(), nil
	}
	passed := kernels.Mask(batch.Scratch(n.arena, &n.passed, len(v.Valid)))
	copy(passed, v.Bits())
	passed.And(v.Valid)
	return passed, nil
}

// scalar returns a constant as a flat vector of one row.
func (n *Node) scalar() (*batch.Vector, error) {
	if !n.constant.known {
		one := batch.New(n.arena, 0)
		one.Reset(nil, 1)
		if err := n.compute(one); err != nil {
			return nil, err
		}
		n.constant.known = true
	}
	n.out.Const = true
	return n.out, nil
}

func (n *Node) repeat(rows int) (*batch.Vector, error) {
	value, err := n.scalar()
	if err != nil {
		return nil, err
	}
	c := n.constant
	if c.repeated == nil {
		c.repeated = batch.NewVector(n.arena)
	}
	if c.repeated.Len != rows {
		c.repeated.Repeat(value, rows)
	}
	return c.repeated, nil
}

// compute sets n.result.
func (n *Node) compute(b *batch.Batch) (err error) {
	if n.result = n.out; n.expr.steer != nil {
		return n.expr.steer(n, b)
	}
	var coded *batch.Vector
	varying := 0
	for i, arg := range n.args {
		if arg.constant != nil {
			n.inputs[i], err = arg.scalar()
		} else {
			n.inputs[i], err = arg.Eval(b)
			varying, coded = varying+1, n.inputs[i]
		}
		if err != nil {
			return err
		}
	}
	if varying == 1 && coded.Dict != nil && (!n.expr.seesNulls || coded.Valid == nil && n.expr.slow) && n.computeEntries(coded) {
		return nil
	}
	if err := n.run(b.Len); err != nil {
		return fmt.Errorf("%s: %w", n.expr, err)
	}
	return nil
}

// computeEntries applies the function to the dictionary of its one varying argument.
// It reports false if that fails, since the entry at fault may be one that no row uses.
func (n *Node) computeEntries(coded *batch.Vector) bool {
	if n.entries == nil {
		n.entries = &perEntry{coded: batch.NewVector(n.arena)}
	}
	p := n.entries
	if p.dictionary != coded.Dict || p.version != coded.Dict.Version() || !p.failed && p.computed != n.out.Version() {
		varying := slices.Index(n.inputs, coded)
		n.inputs[varying] = coded.Dict
		p.failed = n.run(coded.Dict.Len) != nil
		p.dictionary, p.version, p.computed = coded.Dict, coded.Dict.Version(), n.out.Version()
		n.inputs[varying] = coded
	}
	if !p.failed {
		p.coded.Encode(coded, n.out)
		n.result = p.coded
	}
	return !p.failed
}

// run calls the kernel on the inputs.
func (n *Node) run(rows int) error {
	n.n, n.valid, n.fault, n.anyNull = rows, nil, nil, false
	for i, input := range n.inputs {
		if arg := n.args[i]; arg.constant != nil && (i == 0 || !n.expr.scalars) {
			input, _ = arg.repeat(rows) // it is known by now
		}
		if n.inputs[i] = input; n.expr.seesNulls {
			continue
		}
		switch n.inputs[i] = input.Flat(); {
		case input.Valid == nil:
		case input.Const && input.IsNull(0):
			n.out.MakeNulls(batch.KindOf(n.expr.Type), rows)
			return nil
		case input.Const:
		case n.valid == nil:
			n.valid = input.Valid
		default:
			joint := kernels.Mask(batch.Scratch(n.arena, &n.joint, len(n.valid)))
			copy(joint, n.valid)
			joint.And(input.Valid)
			n.valid = joint
		}
	}
	if err := n.kernel(&n.call); err != nil {
		return err
	}
	if n.fault != nil {
		return fmt.Errorf("%w for the value %s", n.fault, show(n.inputs[0], n.faultRow, n.args[0].expr.Type))
	}
	if n.out.Restrict(n.valid); n.anyNull {
		n.out.Restrict(n.accepted)
	}
	n.out.Const = false
	return nil
}
