package plan

import (
	"slices"

	"github.com/volley-arrow/volley/internal/eval"
)

// pruneColumns returns a node that has the needed columns of n, and reads and computes no more than those take.
// It may change the set.
func pruneColumns(n node, needed columnSet) node {
	b := n.common()
	switch n := n.(type) {
	case *scanNode:
		n.columns = needed.only(n.columns)
	case *filterNode:
		needed.addUsedBy(n.conditions...)
		b.inputs[0] = pruneColumns(b.inputs[0], needed)
		b.columns = b.inputs[0].common().columns
	case *narrowNode:
		b.inputs[0] = pruneColumns(b.inputs[0], needed)
	case *limitNode:
		b.columns = needed.only(b.columns)
		b.inputs[0] = pruneColumns(b.inputs[0], needed)
	case *sortNode:
		if n.top != nil {
			n.top.Ranked = n.top.Ranked && needed[n.rank.ID]
		}
		needed.add(n.keys.columns())
		n.columns = needed.only(n.columns)
		b.inputs[0] = pruneColumns(b.inputs[0], idsOf(n.carried()))
	case *unionNode:
		n.prune(needed)
	case *mergeNode:
		needed.add(slices.Concat(n.keys.columns(), n.version, n.deleted))
		n.prune(needed)
	case *projectNode:
		var exprs []*eval.Expr
		computes := false
		for i, c := range n.columns {
			if needed[c.ID] {
				id, passed := n.exprs[i].Column()
				exprs, computes = append(exprs, n.exprs[i]), computes || !passed || id != c.ID
			}
		}
		n.columns, n.exprs = needed.only(n.columns), exprs
		below := columnSet{}
		below.addUsedBy(exprs...)
		b.inputs[0] = pruneColumns(b.inputs[0], below)
		if !computes {
			return b.inputs[0]
		}
	case *joinNode:
		needed.addUsedBy(n.residual...)
		needed.add(n.order.columns())
		n.columns = needed.only(n.columns)
		for side, input := range b.inputs {
			below := idsOf(needed.only(input.common().columns))
			below.add(n.keys[side])
			b.inputs[side] = pruneColumns(input, below)
		}
	case *aggregateNode:
		n.calls = slices.DeleteFunc(n.calls, func(c aggregateCall) bool { return !needed[c.result.ID] })
		n.setColumns()
		below := idsOf(n.keys)
		for _, call := range n.calls {
			below.add(call.args)
		}
		b.inputs[0] = pruneColumns(b.inputs[0], below)
	}
	return n
}

func (f *fanIn) prune(needed columnSet) {
	f.columns = needed.only(f.columns)
	for i, input := range f.inputs {
		f.inputs[i] = pruneColumns(input, idsOf(f.columnsOf(i)))
	}
}
