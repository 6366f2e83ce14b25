package plan

import (
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/colops"
	"github.com/volley-arrow/volley/internal/eval"
)

// A runtimeFilter tests, in a scan, some of the keys of a join whose probe side it feeds.
type runtimeFilter struct {
	join    *joinNode
	columns []int        // of the join's key
	keys    []*eval.Expr // their values, in the scan
}

// wireRuntimeFilters gives each scan that the probe keys come from a filter on those that it has.
func (n *joinNode) wireRuntimeFilters(without colops.Shortcut) {
	if without&colops.RuntimeFilters != 0 {
		return
	}
	_, probe := n.sides()
	for column, key := range n.keys[probe] {
		reached := false
		traceToScans(n.inputs[probe], eval.Ref(key), func(s *scanNode, key *eval.Expr) {
			if len(s.filters) == 0 || s.filters[len(s.filters)-1].join != n {
				s.filters = append(s.filters, &runtimeFilter{join: n})
			}
			f := s.filters[len(s.filters)-1]
			f.columns, f.keys, reached = append(f.columns, column), append(f.keys, key), true
		})
		if !reached {
			n.notes = append(n.notes, "no runtime filter on "+key.Name+": it is not a function of one scan's row")
		}
	}
}

// traceToScans finds each scan in which a value of n's rows is already known,
// so that dropping a row there only drops rows of n that have that value.
func traceToScans(n node, value *eval.Expr, found func(*scanNode, *eval.Expr)) {
	if value == nil || value.Constant() {
		return
	}
	switch n := n.(type) {
	case *scanNode:
		found(n, value)
	case *filterNode:
		traceToScans(n.inputs[0], value, found)
	case *projectNode:
		traceToScans(n.inputs[0], n.below(value), found)
	case *aggregateNode:
		if _, plain := value.Column(); n.exactKeys().covers(value) || plain && idsOf(n.keys).covers(value) {
			traceToScans(n.inputs[0], value, found)
		}
	case *joinNode:
		for side, input := range n.inputs {
			traceToScans(input, n.onSide(side, value), found)
		}
	}
}

// onSide rewrites a value in the columns of one side, with its keys for those of the other. It returns nil if it cannot.
func (n *joinNode) onSide(side int, value *eval.Expr) *eval.Expr {
	columns := n.inputs[side].common().columns
	return value.Substitute(func(id int) *eval.Expr {
		is := func(c eval.Column) bool { return c.ID == id }
		if i := slices.IndexFunc(columns, is); i >= 0 {
			return eval.Ref(columns[i])
		}
		if i := slices.IndexFunc(n.keys[1-side], is); i >= 0 {
			if key := n.keys[side][i]; batch.SameType(key.Type, n.keys[1-side][i].Type) && !eval.IsFloat(key.Type) {
				return eval.Ref(key)
			}
		}
		return nil
	})
}

// loader returns one worker's way to compute the keys.
func (f *runtimeFilter) loader(compiler *eval.Compiler) func(*batch.Batch, []*batch.Vector) error {
	nodes := make([]*eval.Node, len(f.keys))
	for i, key := range f.keys {
		nodes[i] = compiler.Compile(key)
	}
	return func(b *batch.Batch, keys []*batch.Vector) (err error) {
		for i := 0; i < len(nodes) && err == nil; i++ {
			keys[i], err = nodes[i].Eval(b)
		}
		return err
	}
}
