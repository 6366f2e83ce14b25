package plan

import (
	"slices"

	"github.com/volley-arrow/volley/internal/colops/join"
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
		sides := []columnSet{idsOf(inputs[Left].common().columns), idsOf(inputs[Right].common().columns)}
		for side := range sides {
			if n.indexed(side) != nil { // it would have to be built anew
				sides[side] = nil
			}
		}
		place(func(side int, e *eval.Expr) *eval.Expr {
			if !n.filterable(side) {
				return nil
			}
			return within(sides[side], e)
		})
		if n.kind == join.Inner {
			kept = slices.DeleteFunc(kept, n.takeAsKey)
		}
		kept, n.residual = pushImplied(kept, sides, pushed, n.filterable), pushImplied(n.residual, sides, pushed, n.onlyMatches)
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

// pushImplied pushes to each side of a join that allows it what some conditions imply for that side
// alone, and returns the conditions that must still be tested.
func pushImplied(all conditions, sides []columnSet, pushed []conditions, allows func(side int) bool) conditions {
	return slices.DeleteFunc(all, func(e *eval.Expr) (moved bool) {
		for side, columns := range sides {
			if part := implied(e, columns); part != nil && columns != nil && allows(side) {
				pushed[side], moved = append(pushed[side], part), moved || part == e
			}
		}
		return moved
	})
}

// implied returns a condition on only some columns that holds wherever e does and cannot fail, or nil.
// Of (a and x) or (b and y), it is a or b.
func implied(e *eval.Expr, columns columnSet) *eval.Expr {
	if !e.CanFail && columns.covers(e) {
		return e
	}
	choices := e.Disjuncts()
	if len(choices) == 1 {
		return nil
	}
	for i, choice := range choices {
		parts := slices.DeleteFunc(choice.Conjuncts(), func(part *eval.Expr) bool { return part.CanFail || !columns.covers(part) })
		if len(parts) == 0 {
			return nil
		}
		choices[i] = eval.Connect("and", parts)
	}
	return eval.Connect("or", choices)
}
