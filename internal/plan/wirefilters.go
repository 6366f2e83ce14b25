package plan

import (
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
)

// wireRuntimeFilters gives each scan a filter for each join, TopN and received filter above it whose keys it has.
func wireRuntimeFilters(root node, without colops.Shortcut) {
	walk(root, func(n node) {
		switch n := n.(type) {
		case *sortNode:
			if without&colops.CutOffs == 0 {
				n.wireCutOff()
			}
		case *narrowNode:
			for _, f := range n.received {
				for column, key := range f.keys {
					wire(f, n.inputs[0], column, key)
				}
			}
		case *joinNode:
			_, probe := n.sides()
			if without&colops.RuntimeFilters == 0 {
				n.wireKeys(probe)
			}
		}
	})
}

// wire adds a column of a publisher's key to its filter in each scan, below an input, that knows its value.
func wire(source publisher, input node, column int, key *eval.Expr) (reached bool) {
	traceToScans(input, key, func(s *scanNode, key *eval.Expr) {
		if len(s.filters) == 0 || s.filters[len(s.filters)-1].source != source {
			s.filters = append(s.filters, &runtimeFilter{source: source})
		}
		f := s.filters[len(s.filters)-1]
		f.columns, f.keys, reached = append(f.columns, column), append(f.keys, key), true
	})
	return reached
}

func (n *sortNode) wireCutOff() {
	if n.top == nil || n.top.Per == len(n.keys) {
		return
	}
	key := n.keys[n.top.Per]
	if n.top.Per == 0 {
		wire(n, n.inputs[0], 0, eval.Ref(key.Column))
	}
	prefer(n.inputs[0], key)
}

func (n *joinNode) wireKeys(probe int) {
	if !n.onlyMatches(probe) || n.nullsUnknown() {
		n.notes = append(n.notes, "no runtime filter: probe rows without a match count too")
		return
	}
	if n.stopsEarly && hasMerge(n.inputs[probe]) {
		n.notes = append(n.notes, "no runtime filter: the merge would wait for each input's next match, however far off")
		return
	}
	keys := n.keys[probe]
	if index := n.indexed(1 - probe); index != nil {
		keys = inPlaces(keys, index.keys)
	}
	for column, key := range keys {
		if !wire(n, n.inputs[probe], column, eval.Ref(key)) {
			n.notes = append(n.notes, "no runtime filter on "+key.Name+": it is not a function of one scan's row")
		}
	}
}

func hasMerge(root node) (found bool) {
	walk(root, func(n node) {
		_, is := n.(*mergeNode)
		found = found || is
	})
	return found
}

// traceToScans finds each scan in which a value of n's rows is already known,
// so that dropping a row there only drops rows of n that have that value.
func traceToScans(n node, value *eval.Expr, found func(*scanNode, *eval.Expr)) {
	if value == nil || value.Constant() || value.Guarded() {
		return
	}
	switch n := n.(type) {
	case *scanNode:
		found(n, value)
	case *filterNode, *narrowNode:
		traceToScans(n.common().inputs[0], value, found)
	case *projectNode:
		traceToScans(n.inputs[0], n.below(value), found)
	case *aggregateNode:
		if _, plain := value.Column(); exact(n.keys).covers(value) || plain && idsOf(n.keys).covers(value) {
			traceToScans(n.inputs[0], value, found)
		}
	case *joinNode:
		for side, input := range n.inputs {
			traceToScans(input, n.onSide(side, value), found)
		}
	case *sortNode:
		if n.movable().covers(value) {
			traceToScans(n.inputs[0], value, found)
		}
	case *unionNode:
		for i, input := range n.inputs {
			traceToScans(input, n.below(i, value), found)
		}
	case *mergeNode:
		for i := 0; i < len(n.inputs) && n.movable().covers(value); i++ {
			traceToScans(n.inputs[i], n.below(i, value), found)
		}
	}
}
