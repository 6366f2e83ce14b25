package eval

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/collate"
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
	outer *Compiler // if this one is for the nodes behind a guard
	guard *guard
}

// Compile returns the node of an expression.
func (c *Compiler) Compile(e *Expr) *Node {
	if e.op == ast.Column {
		return &Node{expr: e, position: c.Positions[e.column], call: call{arena: c.Arena}}
	}
	if n := c.nodes[e.id]; n != nil {
		return n
	}
	n := &Node{expr: e, kernel: e.kernel, call: call{arena: c.Arena, out: batch.NewVector(c.Arena), comparer: collate.Comparer{Arena: c.Arena}}}
	if e.newKernel != nil {
		n.kernel = e.newKernel()
	}
	if e.constant {
		n.constant = &constant{known: e.args == nil}
	}
	switch e.op {
	case ast.Literal:
		e.value.store(n.out)
	case ast.Param:
		c.Params[e.detail].store(n.out)
	}
	n.args, n.inputs = make([]*Node, len(e.args)), make([]*batch.Vector, len(e.args))
	var guarded *Compiler // nothing outside shares its nodes, since they see other rows
	for i, arg := range e.args {
		if e.steer == nil || e.step != nil || i == 0 || !arg.needsGuard() {
			n.args[i] = c.Compile(arg)
			continue
		}
		if guarded == nil {
			n.guard = &guard{}
			guarded = &Compiler{Arena: c.Arena, Params: c.Params, Positions: c.Positions, outer: c, guard: n.guard}
		}
		n.args[i] = guarded.Compile(arg)
	}
	if e.constant { // a shared constant could not be repeated to two lengths at once
		return n
	}
	if c.nodes == nil {
		c.nodes = map[Identity]*Node{}
	}
	if c.nodes[e.id] = n; c.outer != nil {
		n.twin, n.behind = c.outer.nodes[e.id], c.guard
	}
	return n
}

// The limits on folding: the memory for computing a constant, and the text that is kept of it.
const foldingMemory, foldedText = 1 << 20, 1 << 12

// fold returns the literal that a constant comes to. One that fails is left to fail when a row needs it.
func fold(e *Expr) *Expr {
	if !e.constant || e.deferred || e.args == nil {
		return e
	}
	compiler := Compiler{Arena: batch.NewArena(batch.NewBudget(nil, foldingMemory), "folding")}
	defer compiler.Arena.Close()
	v, err := compiler.Compile(e).scalar()
	if err != nil || v.Kind == batch.Bytes && len(v.At(0)) > foldedText {
		e.deferred = true
		return e
	}
	folded := literal(scalarAt(v, 0, e.Type), e.syntax())
	folded.typed = true
	return folded
}
