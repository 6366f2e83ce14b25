package plan

import (
	"fmt"
	"slices"
	"sync"

	"github.com/volley-arrow/volley/internal/scanner"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
)

// A runtimeFilter tests, in a scan, some of the keys of an operator that it feeds.
type runtimeFilter struct {
	source  publisher
	columns []int        // of the operator's key
	keys    []*eval.Expr // their values, in the scan
}

// A publisher is a node that knows, by the time that a scan below it opens, which rows it has no use for.
type publisher interface {
	node
	publish(s *state, columns []int) scanner.Filter
}

func (n *joinNode) publish(s *state, columns []int) scanner.Filter {
	build, _ := s.published.LoadOrStore(fmt.Sprint(columns), sync.OnceValue(func() scanner.Filter {
		op := s.join
		if op.Spilled() == 0 {
			return scanner.NewJoinFilter(s.meter.Arena, op.Table(), columns, n.nullsEqual)
		}
		each := func(visit func([]*batch.Vector)) error { return op.EachKey(columns, visit) }
		filter, err := scanner.NewSpilledJoinFilter(s.meter.Arena, scanner.BuildKeys{Rows: op.Built(), Bytes: op.FilterBytes(), Each: each}, len(columns), n.nullsEqual)
		s.query.Fail(err)
		return filter
	}))
	return build.(func() scanner.Filter)()
}

func (*sortNode) publish(s *state, _ []int) scanner.Filter { return s.cutOff }

// wireRuntimeFilters gives each scan a filter for each join, TopN and received filter above it whose keys it has.
func wireRuntimeFilters(root node, without colops.Shortcut) {
	wire := func(source publisher, input node, column int, key *eval.Expr) (reached bool) {
		traceToScans(input, key, func(s *scanNode, key *eval.Expr) {
			if len(s.filters) == 0 || s.filters[len(s.filters)-1].source != source {
				s.filters = append(s.filters, &runtimeFilter{source: source})
			}
			f := s.filters[len(s.filters)-1]
			f.columns, f.keys, reached = append(f.columns, column), append(f.keys, key), true
		})
		return reached
	}
	walk(root, func(n node) {
		switch n := n.(type) {
		case *sortNode:
			if n.top == nil || n.top.Per == len(n.keys) || without&colops.CutOffs != 0 {
				return
			}
			key := n.keys[n.top.Per]
			if n.top.Per == 0 {
				wire(n, n.inputs[0], 0, eval.Ref(key.Column))
			}
			prefer(n.inputs[0], key)
		case *narrowNode:
			for _, f := range n.received {
				for column, key := range f.keys {
					wire(f, n.inputs[0], column, key)
				}
			}
		case *joinNode:
			_, probe := n.sides()
			if without&colops.RuntimeFilters != 0 {
				return
			}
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
	})
}

func hasMerge(root node) (found bool) {
	walk(root, func(n node) {
		_, is := n.(*mergeNode)
		found = found || is
	})
	return found
}

// prefer tells the scan that a key comes from, if nothing in between depends on its order, which rows a TopN wants.
func prefer(n node, key sortKey) {
	switch n := n.(type) {
	case *scanNode:
		if idsOf(n.all)[key.ID] {
			n.preferred = sortKeys{key}
		}
	case *filterNode, *projectNode, *joinNode:
		for _, input := range n.common().inputs {
			prefer(input, key)
		}
	case *unionNode:
		for i := 0; i < len(n.inputs) && idsOf(n.columns)[key.ID]; i++ {
			prefer(n.inputs[i], sortKey{n.sources[i][key.ID], key.Direction})
		}
	}
}

// endIsBetter reports whether a TopN's cut-offs would tighten sooner if the scan began at its end,
// as they do for the newest rows of a log.
func (n *scanNode) endIsBetter(r *Run) (bool, error) {
	if n.preferred == nil || !n.info.Reversible || !n.info.Resident && n.info.Rows < 1<<18 || n.info.Rows < int64(8*r.BatchRows) {
		return false, nil
	}
	fields := n.fieldsOf(n.preferred.columns())
	first, err := scanner.Edge(r.Context(), n.source, fields, false)
	if err != nil {
		return false, err
	}
	last, err := scanner.Edge(r.Context(), n.source, fields, true)
	return first != nil && last != nil && batch.Compare(last, 0, first, 0, n.preferred.directions()) < 0, err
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

// onSide rewrites a value in the columns of one side, with its keys for those of the other. It returns nil if it cannot.
func (n *joinNode) onSide(side int, value *eval.Expr) *eval.Expr {
	symmetric := n.onlyMatches(Left) && n.onlyMatches(Right)
	if !n.filterable(side) && !symmetric {
		return nil
	}
	columns := n.inputs[side].common().columns
	return value.Substitute(func(id int) *eval.Expr {
		is := func(c eval.Column) bool { return c.ID == id }
		if i := slices.IndexFunc(columns, is); i >= 0 {
			return eval.Ref(columns[i])
		}
		if i := slices.IndexFunc(n.keys[1-side], is); i >= 0 && symmetric {
			if key := n.keys[side][i]; batch.SameType(key.Type, n.keys[1-side][i].Type) && !eval.IsFloat(key.Type) {
				return eval.Ref(key)
			}
		}
		return nil
	})
}

// loader returns one worker's way to compute the keys.
func (f *runtimeFilter) loader(compiler *eval.Compiler) scanner.KeyLoader {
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
