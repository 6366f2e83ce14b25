package plan

import (
	"slices"

	"github.com/volley-arrow/volley/colops/join"

	"github.com/volley-arrow/volley/internal/eval"
)

// pushFilters returns a node that gives the rows of n which meet the conditions, with every
// condition as near to the scans as it may be. One that can fail passes no operator but a filter,
// since it would then see rows that it was not written for.
func pushFilters(n node, pending conditions) node {
	inputs := n.common().inputs
	pushed := make([]conditions, len(inputs))
	var kept conditions
	// place offers each condition that cannot fail to each input, and keeps it if none takes it.
	place := func(move func(input int, e *eval.Expr) *eval.Expr) {
		for _, e := range pending {
			taken := false
			for i := 0; i < len(inputs) && !e.CanFail; i++ {
				if moved := move(i, e); moved != nil {
					pushed[i], taken = append(pushed[i], moved), true
				}
			}
			if !taken {
				kept = append(kept, e)
			}
		}
	}
	within := func(columns columnSet, e *eval.Expr) *eval.Expr {
		if len(columns) > 0 && columns.covers(e) {
			return e
		}
		return nil
	}

	switch n := n.(type) {
	case *scanNode:
		n.conditions = pending
	case *filterNode:
		return pushFilters(inputs[0], slices.Concat(n.conditions, pending))
	case *projectNode:
		place(func(_ int, e *eval.Expr) *eval.Expr {
			moved := n.below(e)
			if moved == nil || moved.CanFail || moved.Size > e.Size && !moved.Cheap() { // it would be computed twice
				return nil
			}
			return moved
		})
	case *joinNode:
		sides := []columnSet{idsOf(inputs[Left].common().columns), nil}
		if n.kind == join.Inner {
			sides[Right] = idsOf(inputs[Right].common().columns)
		}
		place(func(side int, e *eval.Expr) *eval.Expr { return within(sides[side], e) })
	case *aggregateNode:
		keys := exact(n.keys)
		place(func(_ int, e *eval.Expr) *eval.Expr { return within(keys, e) })
	case *sortNode:
		movable := n.movable()
		place(func(_ int, e *eval.Expr) *eval.Expr { return within(movable, e) })
	case *unionNode:
		place(n.below)
	case *mergeNode:
		movable := n.movable()
		place(func(input int, e *eval.Expr) *eval.Expr {
			if !movable.covers(e) {
				return nil
			}
			return n.below(input, e)
		})
	default:
		kept = pending
	}
	for i, input := range inputs {
		inputs[i] = pushFilters(input, pushed[i])
	}
	return filtered(n, kept)
}
