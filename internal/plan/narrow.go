package plan

import (
	"fmt"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/profile"
	"github.com/volley-arrow/volley/internal/scanner"
)

// Narrow may drop the rows that the joins of another process have no use for. It is a plan's last step.
type Narrow struct {
	Input   Step
	Filters []byte // as in [scan.Request]
}

// A narrowNode publishes filters that it was given. It also tests them itself, for the keys
// that are in no scan, or in several. Where a scan has done so, they reject nothing and are dropped.
type narrowNode struct {
	base
	received  []*receivedFilter
	bytes     int64
	positions eval.Positions
}

type receivedFilter struct {
	*narrowNode
	filter *scanner.JoinFilter
	keys   filterKeys
}

func (f *receivedFilter) publish(_ *state, columns []int) scanner.Filter {
	return f.filter.Only(columns)
}

func (w Narrow) bind(b *binder) (relation, error) {
	input, err := b.bind(w.Input)
	if err != nil {
		return relation{}, err
	}
	filters, err := parseFilters(w.Filters)
	if err != nil {
		return relation{}, fmt.Errorf("join filters: %w: %w", batch.ErrCorrupt, err)
	}
	n := &narrowNode{base: base{[]node{input.node}, distinct(input.scope.Columns())}, bytes: int64(len(w.Filters))}
	for i, sent := range filters {
		if err := n.receive(sent, input.scope); err != nil {
			return relation{}, in(fmt.Sprint("join filter ", i), err)
		}
	}
	if len(filters) == 0 || !b.uses(colops.RuntimeFilters) {
		return input, nil
	}
	return relation{n, input.scope}, nil
}

func (n *narrowNode) receive(sent sentFilter, scope *eval.Scope) (err error) {
	f, kinds := &receivedFilter{narrowNode: n}, []batch.Kind{}
	for _, key := range sent.keys {
		if !scope.Has(key.column) {
			return fmt.Errorf("the result has no column %.64q", key.column)
		}
		c, _ := scope.Find(key.column)
		if wireType(c.Type) != key.typ || batch.IsOpaque(c.Type) {
			return fmt.Errorf("it is for the type %.64q, and column %q has the type %s", key.typ, c.Name, c.Type)
		}
		value, err := key.Apply(eval.Ref(c))
		if err != nil {
			return fmt.Errorf("%w: column %q: %w", batch.ErrCorrupt, c.Name, err)
		}
		f.keys, kinds = append(f.keys, value), append(kinds, batch.KindOf(value.Type))
	}
	if f.filter, err = scanner.ParseJoinFilter(sent.filter, kinds); err != nil {
		return fmt.Errorf("%w: %w", batch.ErrCorrupt, err)
	}
	n.received = append(n.received, f)
	return nil
}

func (n *narrowNode) compile() {
	n.inputs[0], n.positions = arrange(n.inputs[0], n.columns), eval.PositionsOf(n.columns)
}

func (n *narrowNode) open(r *Run) (*colops.Pipeline, error) {
	s := r.start(n, "narrow")
	if err := s.meter.Arena.Reserve(n.bytes); err != nil {
		return nil, err
	}
	s.tests = make([]scanner.TestStats, len(n.received))
	input, err := n.inputs[0].open(r)
	if err != nil {
		return nil, err
	}
	return input.Then(colops.Filter(func() *scanner.Sieve {
		compiler, tests := r.compiler(s.meter, n.positions), make([]scanner.Test, len(n.received))
		for i, f := range n.received {
			tests[i] = scanner.Test{Marker: f.filter.NewMarker(s.meter.Arena, f.keys.loader(&compiler)), Hint: true, Stats: &s.tests[i]}
		}
		return scanner.NewSieve(s.meter.Arena, tests, r.Uses(colops.AdaptiveFilters))
	}), s.meter), nil
}

func (n *narrowNode) describe(r *Run) *profile.OperatorProfile {
	o := &profile.OperatorProfile{Name: "Narrow", Detail: "by the reader's joins"}
	for _, f := range n.received {
		profile := f.keys.describe()
		profile.Form = f.filter.Form()
		o.Filters = append(o.Filters, profile)
	}
	r.stateOf(n).addCounts(o.Filters)
	return o
}
