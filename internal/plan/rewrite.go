package plan

import (
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
)

func (b *binder) uses(shortcut colops.Shortcut) bool { return b.without&shortcut == 0 }

// rewrite applies the rewrites that do not depend on which columns are wanted.
func (b *binder) rewrite(root node) node {
	if b.uses(colops.FilterPushdown) {
		root = pushFilters(root, nil)
	}
	if b.uses(colops.ReadInOrder) {
		root = readInOrder(root, false)
	}
	root = pushLimits(root, b.without)
	refresh(root)
	return root
}

// finish applies the other rewrites, and returns a node that can be opened and starts with the given columns.
func (b *binder) finish(root node, output []eval.Column) node {
	if b.uses(colops.ColumnPruning) {
		root = pruneColumns(root, idsOf(output))
	}
	root = arrange(root, output)
	if b.uses(colops.GroupJoin) {
		walk(root, buildForGroupJoin)
	}
	wireRuntimeFilters(root, b.without)
	if b.uses(colops.GroupJoin) {
		root = b.fuseGroupJoins(root)
	}
	walk(root, func(n node) {
		n.compile()
		if shared := sharedBy(n); shared != nil {
			shared.use(n.(*scanNode))
		}
	})
	return root
}

// refresh gives each node that only passes its input's columns on the columns that the input has now.
func refresh(n node) {
	for _, input := range n.common().inputs {
		refresh(input)
	}
	switch n.(type) {
	case *filterNode, *limitNode:
		n.common().columns = n.common().inputs[0].common().columns
	}
}
