package plan

import "slices"

// groupTwice spares an aggregation its sets of distinct values, if all are of the same arguments and
// nothing else cares how often a row comes. It groups by the keys and those arguments first, which all
// workers share even when the groups themselves are few.
//
//	count(distinct x), max(x) by k   ──▶   count(x), max(x) by k
//	                                         └─ by k, x
func (n *aggregateNode) groupTwice() {
	first := slices.IndexFunc(n.calls, func(c aggregateCall) bool { return c.IsDistinct() })
	if first < 0 {
		return
	}
	keys := distinct(slices.Concat(n.keys, n.calls[first].args))
	grouped, calls := idsOf(keys), slices.Clone(n.calls)
	for i, call := range calls {
		together := idsOf(slices.Concat(n.keys, call.args))
		if calls[i].Call = call.OfDistinctRows(); calls[i].Call == nil ||
			len(grouped.only(call.args)) < len(call.args) || call.IsDistinct() && len(together) < len(grouped) {
			return
		}
	}
	rows := &aggregateNode{base: base{inputs: n.inputs}, keys: keys}
	rows.setColumns()
	n.inputs, n.calls = []node{rows}, calls
}
