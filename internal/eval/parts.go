package eval

import "slices"

// This file lets the planner take conditions apart and put them together.

// Disjuncts returns the conditions that e joins with or, in their order.
func (e *Expr) Disjuncts() []*Expr {
	if e.op != "or" {
		return []*Expr{e}
	}
	return slices.Clone(e.args)
}

// Connect joins one or more conditions with "and", or with "or".
func Connect(op string, conditions []*Expr) *Expr {
	if len(conditions) == 1 {
		return conditions[0]
	}
	e, _ := bindConnective(op, conditions) // they are boolean
	return e
}

// Equality returns the two sides of e, if it tests them for equality. They are [Comparable] already.
func (e *Expr) Equality() (a, b *Expr, ok bool) {
	if e.op != "=" || len(e.args) != 2 {
		return nil, nil, false
	}
	return e.args[0], e.args[1], true
}
