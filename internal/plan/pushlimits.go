package plan

import (
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/order"
)

// pushLimits returns a node in which each limit is below the projections that it was above, is
// repeated below an outer join, and turns a sort that it meets into a TopN.
func pushLimits(n node, without colops.Shortcut) node {
	if l, ok := n.(*limitNode); ok {
		n = l.push(without)
	}
	for i, input := range n.common().inputs {
		n.common().inputs[i] = pushLimits(input, without)
	}
	return n
}

// push applies a limit to its input where it can, and returns the node that then stands in its place.
func (n *limitNode) push(without colops.Shortcut) node {
	moves, bounded := without&colops.LimitPushdown == 0, n.count != unlimited
	switch input := n.inputs[0].(type) {
	case *projectNode:
		if moves {
			input.inputs[0] = limited(input.inputs[0], n.skip, n.count)
			return input
		}
	case *joinNode:
		for side := range input.inputs {
			if moves && bounded && input.keepsEveryRow(side) && input.filterable(side) {
				input.inputs[side] = limited(input.inputs[side], 0, n.end())
			}
		}
	case *sortNode:
		if bounded && input.top == nil && input.sorted == 0 && without&colops.SortLimit == 0 {
			input.top = &order.Top{N: n.end()}
			if n.skip == 0 {
				return input
			}
		}
	}
	return n
}
