// Package ast holds expressions as users wrote them, before names and types are resolved.
// Package expr builds them and package eval binds them.
package ast

import "github.com/apache/arrow-go/v18/arrow"

// The operations that are not calls of a built-in function.
const (
	Column  = "column"
	Literal = "literal" // a Go value, which nothing else refers to
	Date    = "date"    // a literal in text
	Decimal = "decimal" // likewise
	Param   = "param"
	Native  = "native" // a user's function, which is the Value
)

// A Node is an immutable operation on its arguments.
type Node struct {
	Op    string
	Args  []*Node
	Text  string // a name, or a literal in text
	Value any
	Type  arrow.DataType
}

// IsLiteral reports whether n, which may be nil, is a constant that was written out.
func (n *Node) IsLiteral() bool {
	return n != nil && (n.Op == Literal || n.Op == Date || n.Op == Decimal)
}

// A List is the Value of in: its constant members, each a Go value or the *Node of a literal.
// They are no arguments, so that a long list costs little.
type List []any

// At returns a member.
func (l List) At(i int) *Node {
	if n, ok := l[i].(*Node); ok {
		return n
	}
	return &Node{Op: Literal, Value: l[i]}
}

// Expr, Agg and SortKey are the underlying types of those in package expr. Their fields
// are unexported, so only a conversion to these types reaches them.
type (
	// An Expr is a node with, perhaps, a name for its result.
	Expr struct {
		node *Node
		name string
	}
	// A SortKey is an expression with a direction.
	SortKey struct {
		node                   *Node
		descending, nullsFirst bool
	}
)

// NewExpr returns an expression.
func NewExpr(node *Node, name string) Expr { return Expr{node, name} }

// Node returns the operation, which is nil in the zero Expr.
func (e Expr) Node() *Node { return e.node }

// Name returns the name that the user gave, if any.
func (e Expr) Name() string { return e.name }

// NewSortKey returns a sort key.
func NewSortKey(node *Node, descending, nullsFirst bool) SortKey {
	return SortKey{node, descending, nullsFirst}
}

// Parts returns what NewSortKey was given.
func (k SortKey) Parts() (node *Node, descending, nullsFirst bool) {
	return k.node, k.descending, k.nullsFirst
}
