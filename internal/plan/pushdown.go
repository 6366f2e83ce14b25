package plan

import (
	"slices"

	"github.com/volley-arrow/volley/internal/eval"
)

// pushFilters returns a node that gives the rows of n which meet the conditions, with every
// condition as near to the scans as it may be. One that can fail passes no operator but a filter,
// since it would then see rows that it was not written for.
func pushFilters(n node, pending conditions) node {
	inputs := n.common().inputs
	pushed := make([]conditions, len(inputs))
	var kept conditions
	// place offers each condition that cannot fail to a function, which returns the input that takes it.
	place := func(move func(e *eval.Expr) (input int, moved *eval.Expr)) {
		for _, e := range pending {
			if !e.CanFail {
				if input, moved := move(e); moved != nil {
					pushed[input] = append(pushed[input], moved)
					continue
				}
			}
			kept = append(kept, e)
		}
	}

	switch n := n.(type) {
	case *scanNode:
		n.conditions = pending
	case *filterNode:
		return pushFilters(inputs[0], slices.Concat(n.conditions, pending))
	case *projectNode:
		place(func(e *eval.Expr) (int, *eval.Expr) {
			moved := n.below(e)
			if moved == nil || moved.CanFail || moved.Size > e.Size && !moved.Cheap() { // it would be computed twice
				return 0, nil
			}
			return 0, moved
		})
	case *joinNode:
		sides := []columnSet{idsOf(inputs[Left].common().columns), idsOf(inputs[Right].common().columns)}
		place(func(e *eval.Expr) (int, *eval.Expr) {
			if side := slices.IndexFunc(sides, func(s columnSet) bool { return s.covers(e) }); side >= 0 {
				return side, e
			}
			return 0, nil
		})
	case *aggregateNode:
		keys := n.exactKeys()
		place(func(e *eval.Expr) (int, *eval.Expr) {
			if len(keys) > 0 && keys.covers(e) {
				return 0, e
			}
			return 0, nil
		})
	default:
		kept = pending
	}
	for i, input := range inputs {
		inputs[i] = pushFilters(input, pushed[i])
	}
	return filtered(n, kept)
}
