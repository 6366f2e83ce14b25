package ast

// An Agg is like an Expr, for a call of an aggregate.
type Agg struct {
	call *Node
	name string
}

// NewAgg returns an aggregate.
func NewAgg(call *Node, name string) Agg { return Agg{call, name} }

// Call returns the call, which is nil in the zero Agg.
func (a Agg) Call() *Node { return a.call }

// Name returns the name that the user gave, if any.
func (a Agg) Name() string { return a.name }
