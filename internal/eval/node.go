package eval

import (
	"fmt"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/kernels"
)

// Positions says where each column is in a batch, by its ID.
type Positions map[int]int

// PositionsOf returns the positions in a batch that has the given columns.
func PositionsOf(columns []Column) Positions {
	positions := make(Positions, len(columns))
	for i, c := range columns {
		positions[c.ID] = i
	}
	return positions
}

// A Compiler makes one worker's nodes. Equal expressions get one node, computed once for each batch.
type Compiler struct {
	Arena     *batch.Arena
	Params    Params
	Positions Positions

	nodes map[Identity]*Node
}

// A Node evaluates an expression. It is not safe for concurrent use.
type Node struct {
	call
	expr     *Expr
	args     []*Node
	position int // of a column

	// The result holds for this batch, while it has this stamp.
	result *batch.Vector
	batch  *batch.Batch
	stamp  uint64

	constant *constant
	entries  *perEntry
	guard    *batch.Batch // if the node may be given only some rows of its parent's batch
	rows     []int32
	passed   []uint64
}

// A call is what a kernel works on.
type call struct {
	out    *batch.Vector
	inputs []*batch.Vector // flat, unless the kernel sees NULLs
	n      int
	valid  kernels.Mask // the rows in which no argument is NULL; nil for all

	arena        *batch.Arena
	masks, joint []uint64
	integers     []int64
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

// Compile returns the node of an expression.
func (c *Compiler) Compile(e *Expr) *Node {
	if e.op == ast.Column {
		return &Node{expr: e, position: c.Positions[e.column], call: call{arena: c.Arena}}
	}
	if n := c.nodes[e.id]; n != nil {
		return n
	}
	n := &Node{expr: e, call: call{arena: c.Arena, out: batch.NewVector(c.Arena)}}
	if e.constant {
		n.constant = &constant{repeated: batch.NewVector(c.Arena), known: e.args == nil}
	}
	switch e.op {
	case ast.Literal:
		e.value.store(n.out)
	case ast.Param:
		c.Params[e.detail].store(n.out)
	}
	n.args, n.inputs = make([]*Node, len(e.args)), make([]*batch.Vector, len(e.args))
	for i, arg := range e.args {
		if e.kernel != nil || i == 0 || !arg.CanFail && !arg.costly {
			n.args[i] = c.Compile(arg)
			continue
		}
		// A guarded node shares nothing, since it sees other rows.
		guarded := Compiler{Arena: c.Arena, Params: c.Params, Positions: c.Positions}
		n.args[i] = guarded.Compile(arg)
		n.args[i].guard = batch.New(c.Arena, 0)
	}
	if !e.constant { // a shared constant could not be repeated to two lengths at once
		if c.nodes == nil {
			c.nodes = map[Identity]*Node{}
		}
		c.nodes[e.id] = n
	}
	return n
}

// guarded returns the marked rows of b.
func (n *Node) guarded(b *batch.Batch, rows kernels.Mask) *batch.Batch {
	if n.guard.Width() < b.Width() {
		n.guard = batch.New(n.arena, b.Width())
	}
	n.guard.Reset(b, b.Len)
	n.guard.Keep(rows)
	return n.guard
}

// Eval returns the result for each row of a batch, which must not be empty.
// It is valid until the batch changes.
func (n *Node) Eval(b *batch.Batch) (*batch.Vector, error) {
	switch {
	case n.expr.op == ast.Column:
		return b.Column(n.position)
	case n.constant != nil:
		return n.repeat(b.Len)
	case n.batch != b || n.stamp != b.Stamp():
		n.batch = nil
		if err := n.compute(b); err != nil {
			return nil, err
		}
		n.batch, n.stamp = b, b.Stamp()
	}
	return n.result, nil
}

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

func (n *Node) repeat(rows int) (*batch.Vector, error) {
	c := n.constant
	if !c.known {
		one := batch.New(n.arena, 0)
		one.Reset(nil, 1)
		if err := n.compute(one); err != nil {
			return nil, err
		}
		c.known = true
	}
	if c.repeated.Len != rows {
		c.repeated.Repeat(n.out, rows)
	}
	return c.repeated, nil
}

// compute sets n.result.
func (n *Node) compute(b *batch.Batch) (err error) {
	if n.result = n.out; n.expr.kernel == nil {
		return n.connect(b)
	}
	var coded *batch.Vector
	varying := 0
	for i, arg := range n.args {
		if n.inputs[i], err = arg.Eval(b); err != nil {
			return err
		}
		if arg.constant == nil {
			varying, coded = varying+1, n.inputs[i]
		}
	}
	if varying == 1 && coded.Dict != nil && !n.expr.seesNulls && n.computeEntries(coded) {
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
		setInputs := func(varying *batch.Vector) {
			for i, arg := range n.args {
				if n.inputs[i] = varying; arg.constant != nil {
					n.inputs[i], _ = arg.repeat(varying.Len) // it is known by now
				}
			}
		}
		setInputs(coded.Dict)
		p.failed = n.run(coded.Dict.Len) != nil
		p.dictionary, p.version, p.computed = coded.Dict, coded.Dict.Version(), n.out.Version()
		setInputs(coded)
	}
	if !p.failed {
		p.coded.Encode(coded, n.out)
		n.result = p.coded
	}
	return !p.failed
}

// run calls the kernel on the inputs.
func (n *Node) run(rows int) error {
	if n.n, n.valid = rows, nil; n.expr.seesNulls {
		return n.expr.kernel(&n.call)
	}
	for i, input := range n.inputs {
		switch n.inputs[i] = input.Flat(); {
		case n.valid == nil:
			n.valid = input.Valid
		case input.Valid != nil:
			joint := kernels.Mask(batch.Scratch(n.arena, &n.joint, len(n.valid)))
			copy(joint, n.valid)
			joint.And(input.Valid)
			n.valid = joint
		}
	}
	if err := n.expr.kernel(&n.call); err != nil {
		return err
	}
	n.out.Restrict(n.valid)
	return nil
}
