package eval

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
)

// An Expr is an expression with its types resolved.
type Expr struct {
	Type    arrow.DataType
	CanFail bool // on some values
	Size    int  // the number of nodes, if each use of a shared one is counted

	op     string // as in package ast; "" for a conversion that the text does not show
	detail string // what else tells it from another node with these arguments
	args   []*Expr
	leaf   *ast.Node // the whole text, if the arguments do not show it
	form   *ast.Node // holds the Type and the Value that the text shows beside the arguments
	unseen int       // the last arguments, which the text leaves out
	column int
	value  scalar

	members *batch.Vector // of in, without NULLs

	// An operation has one of these.
	kernel    kernel
	newKernel func() kernel // if it keeps something between batches
	steer     steer

	step step // of a function that picks a part of a nested value

	scalars   bool // the kernel takes a constant after the first argument as a vector of one row
	typed     bool // a literal that was folded, and so keeps its type
	deferred  bool // it is not folded, since it has a parameter or fails
	seesNulls bool // the kernel decides what is NULL
	slow      bool // this operation costs more than a few instructions for a row
	costly    bool // it, or one below it, does
	guarded   bool // see [Expr.Guarded]
	ordered   bool // a conversion that the text does not show, and that keeps the order of values
	constant  bool
	id        Identity
}

// A kernel computes c.out from c.inputs. It may fail only for a row that c.valid marks.
type kernel func(c *call) error

// A steer computes n.out by evaluating n.args itself, so that a later one may see only some rows.
type steer func(n *Node, b *batch.Batch) error

// seal derives what follows from the arguments, and returns e. A binding ends with it; until then e is unsealed.
func (e *Expr) seal() *Expr {
	e.Size, e.costly, e.constant = 1, e.slow || e.op == ast.Native, e.op != ast.Column
	identity := append(make([]byte, 0, 128), e.op...)
	identity = binary.AppendUvarint(append(identity, 0), uint64(e.column))
	identity = binary.AppendUvarint(identity, uint64(len(e.args)))
	for _, arg := range e.args {
		e.Size += arg.Size
		e.CanFail, e.guarded = e.CanFail || arg.CanFail, e.guarded || arg.guarded && !arg.constant
		e.costly = e.costly || arg.costly && !arg.constant
		e.constant, e.deferred = e.constant && arg.constant, e.deferred || arg.deferred
		id := arg.id.Bytes()
		identity = append(identity, id[:]...)
	}
	e.id = xxh3.Hash128(append(identity, e.detail...))
	return e
}

// Ref returns the expression that reads a column.
func Ref(c Column) *Expr {
	return (&Expr{Type: c.Type, op: ast.Column, column: c.ID, leaf: &ast.Node{Op: ast.Column, Text: c.Name}}).seal()
}

// Column returns the ID of the column that e is, if it is nothing more.
func (e *Expr) Column() (id int, ok bool) { return e.column, e.op == ast.Column }

// Columns calls visit with the ID of each column that e reads, perhaps more than once.
func (e *Expr) Columns(visit func(id int)) {
	if e.op == ast.Column {
		visit(e.column)
	}
	for _, arg := range e.args {
		arg.Columns(visit)
	}
}

// An Identity is equal for expressions that compute the same in the same way.
type Identity = xxh3.Uint128

// Identity returns a hash of the whole expression.
func (e *Expr) Identity() Identity { return e.id }

// Cheap reports whether e costs only a few vector instructions for each row.
func (e *Expr) Cheap() bool { return !e.costly }

// Constant reports whether e reads no column.
func (e *Expr) Constant() bool { return e.constant }

// Substitute replaces each column by an expression of its type. It returns nil if replace does.
func (e *Expr) Substitute(replace func(id int) *Expr) *Expr {
	if e.op == ast.Column {
		return replace(e.column)
	}
	if e.constant {
		return e
	}
	copied := *e
	copied.args = slices.Clone(e.args)
	for i, arg := range e.args {
		if copied.args[i] = arg.Substitute(replace); copied.args[i] == nil {
			return nil
		}
	}
	return copied.seal()
}

// String returns the expression's text, with columns under the names of its input.
func (e *Expr) String() string { return ast.Printable(e.syntax().String()) }

func (e *Expr) syntax() *ast.Node {
	switch {
	case e.leaf != nil:
		return e.leaf
	case e.op == "":
		return e.args[0].syntax()
	}
	node := &ast.Node{Op: e.op}
	if e.form != nil {
		node.Type, node.Value = e.form.Type, e.form.Value
	}
	for _, arg := range e.args[:len(e.args)-e.unseen] {
		node.Args = append(node.Args, arg.syntax())
	}
	return node
}
