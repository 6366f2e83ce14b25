package eval

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A guard picks the rows of a batch that the arguments of a [steer] are computed for, one after the other.
type guard struct{ all, picked *batch.Batch }

func (e *Expr) needsGuard() bool { return !e.constant && (e.CanFail || e.costly) }

// evalRows evaluates an argument for the marked rows of b, of which there are some. The result is as [batch.Vector.Blend]
// takes it: for every row if that is safe and quicker, or for those rows, or Const. It lasts until the next call.
func (n *Node) evalRows(arg *Node, b *batch.Batch, rows kernels.Mask) (*batch.Vector, error) {
	if arg.constant != nil {
		return arg.scalar()
	}
	if count := rows.Count(); count == b.Len || !arg.expr.needsGuard() || !arg.expr.CanFail && 2*count >= b.Len {
		return arg.Eval(b)
	}
	g := n.guard
	if g.all = b; g.picked == nil || g.picked.Width() < b.Width() {
		g.picked = batch.New(n.arena, b.Width())
	}
	g.picked.Reset(b, b.Len)
	g.picked.Keep(rows)
	return arg.Eval(g.picked)
}

// test evaluates a condition as a flat vector for every row of b, in which only the marked ones count.
func (n *Node) test(condition *Node, b *batch.Batch, rows kernels.Mask) (*batch.Vector, error) {
	v, err := n.evalRows(condition, b, rows)
	if err != nil {
		return nil, err
	}
	if v.Len == b.Len {
		return v.Flat(), nil
	}
	spread := n.spare()
	spread.StartBlend(batch.Bool, b.Len)
	return spread, spread.Blend(v, rows)
}

// borrow takes the result from the same expression outside the guard, if that has it.
func (n *Node) borrow(b *batch.Batch) bool {
	switch {
	case n.twin == nil:
		return false
	case n.twin.holds(b):
		n.result = n.twin.result
	case b == n.behind.picked && n.twin.holds(n.behind.all):
		n.out.Take(n.twin.result, b.Selection())
		n.result = n.out
	default:
		return false
	}
	return true
}
