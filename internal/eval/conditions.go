package eval

import (
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
)

// This file lets the planner take conditions apart, put them together, and guess what they reject.

// Conjuncts returns the conditions that e joins with and, in their order.
func (e *Expr) Conjuncts() []*Expr {
	if e.op != "and" {
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.args {
		all = append(all, arg.Conjuncts()...)
	}
	return all
}

// Disjuncts returns the conditions that e joins with or, in their order.
func (e *Expr) Disjuncts() []*Expr {
	if e.op != "or" {
		return []*Expr{e}
	}
	return slices.Clone(e.args)
}

// Equality returns the two sides of e, if it tests them for equality. They are [Comparable] already.
func (e *Expr) Equality() (a, b *Expr, ok bool) {
	if e.op != "=" {
		return nil, nil, false
	}
	return e.args[0], e.args[1], true
}

// Connect joins one or more conditions with "and", or with "or".
func Connect(op string, conditions []*Expr) *Expr {
	if len(conditions) == 1 {
		return conditions[0]
	}
	e, _ := bindConnective(op, conditions) // they are boolean
	return e
}

// Negated returns the opposite of a condition.
func (e *Expr) Negated() *Expr {
	negated, _ := bindNot("not", []*Expr{e}) // it is boolean already
	return negated
}

// FuseRanges joins into one test each pair of a filter's conditions that bound one value with
// constants. Such a test may be NULL where the pair is false, which a filter does not tell apart.
func FuseRanges(conditions []*Expr) []*Expr {
	var fused []*Expr
	open := map[Identity]int{}
	for _, e := range conditions {
		if k, ok := comparisons[e.op]; !ok || k.equal || e.CanFail || !e.args[1].constant {
			fused = append(fused, e)
		} else if i, ok := open[e.args[0].id]; ok {
			fused[i] = bothBounds(fused[i], e)
			delete(open, e.args[0].id)
		} else {
			open[e.args[0].id], fused = len(fused), append(fused, e)
		}
	}
	return fused
}

// bothBounds returns the operation "range", which [Expr.Parts] takes apart again.
func bothBounds(a, b *Expr) *Expr {
	first, second := comparisons[a.op], comparisons[b.op]
	text := &ast.Node{Op: "and", Args: []*ast.Node{a.syntax(), b.syntax()}}
	e := &Expr{Type: boolType, op: "range", detail: a.op + " " + b.op, leaf: text, slow: a.slow, scalars: true, args: []*Expr{a.args[0], a.args[1], b.args[1]}}
	e.kernel = func(c *call) error {
		v, x, y, out := c.inputs[0], c.inputs[1], c.inputs[2], c.out.MakeBits(c.n)
		if oneWord(v, x) && oneWord(v, y) {
			loX, hiX := first.bounds(x.WordAt(0))
			loY, hiY := second.bounds(y.WordAt(0))
			batch.InRange(out, v, max(loX, loY), min(hiX, hiY))
			return nil
		}
		first.mark(c, out, v, x)
		second.mark(c, batch.Scratch(c.arena, &c.masks, len(out)), v, y)
		out.And(c.masks)
		return nil
	}
	return e.seal()
}

// Selectivity guesses the share of rows for which a condition is true.
func (e *Expr) Selectivity() float64 {
	switch e.op {
	case "=", "is null", "is not distinct from", "is_nan":
		return 0.05
	case "<>", "is not null", "is distinct from", "is_finite":
		return 0.9
	case "like", "ilike", "starts_with", "ends_with", "contains", "regexp_matches", "in_bitmap", "maybe_in":
		return 0.1
	case "in":
		return min(0.05*float64(e.members.Len), 0.4)
	case "not":
		return 1 - e.args[0].Selectivity()
	case "or":
		rejected := 1.0
		for _, arg := range e.args {
			rejected *= 1 - arg.Selectivity()
		}
		return 1 - rejected
	case "and":
		least := 0.4 // its operands are seldom independent
		for _, arg := range e.args {
			least = min(least, arg.Selectivity())
		}
		return least
	}
	return 0.4
}
