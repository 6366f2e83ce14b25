package plan

import (
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/scanner"
)

// Filter keeps the rows for which every condition is true.
type Filter struct {
	Input      Step
	Conditions []*ast.Node
}

type filterNode struct {
	base
	conditions conditions
	positions  eval.Positions
}

func (f Filter) bind(b *binder) (relation, error) {
	input, err := b.bind(f.Input)
	if err != nil {
		return relation{}, err
	}
	conditions, err := b.conditions(f.Conditions, input.scope)
	return relation{filtered(input.node, conditions), input.scope}, in("Filter", err)
}

// filtered puts a filter on a node, if there are conditions.
func filtered(input node, c conditions) node {
	if len(c) == 0 {
		return input
	}
	return &filterNode{base: base{[]node{input}, input.common().columns}, conditions: c}
}

func (n *filterNode) estimate() (rows, kept float64) {
	rows, kept = n.inputs[0].estimate()
	return rows * n.conditions.selectivity(), kept * n.conditions.selectivity()
}

func (n *filterNode) compile() {
	n.conditions, n.positions = eval.FuseRanges(n.conditions), eval.PositionsOf(n.columns)
}

func (n *filterNode) open(r *Run) (*colops.Pipeline, error) {
	input, err := n.inputs[0].open(r)
	if err != nil {
		return nil, err
	}
	s := r.start(n, "filter")
	s.tests = make([]scanner.TestStats, len(n.conditions))
	return input.Then(colops.Filter(func() *scanner.Sieve { return n.conditions.sieve(r, s.meter, s.tests, n.positions) }), s.meter), nil
}

func (n *filterNode) describe(r *Run) *colops.OperatorProfile {
	o := &colops.OperatorProfile{Name: "Filter", Filters: n.conditions.describe()}
	r.stateOf(n).addCounts(o.Filters)
	return o
}

// conditions must all hold. Each sees only rows that pass those before it, if it can fail.
type conditions []*eval.Expr

func (b *binder) conditions(nodes []*ast.Node, scope *eval.Scope) (all conditions, err error) {
	for _, n := range nodes {
		condition, err := b.Condition(n, scope)
		if err != nil {
			return nil, err
		}
		all = append(all, condition.Conjuncts()...)
	}
	return all, nil
}

func (c conditions) selectivity() float64 {
	kept := 1.0
	for _, e := range c {
		kept *= e.Selectivity()
	}
	return kept
}

func (c conditions) tests(compiler *eval.Compiler, s *state) []scanner.Test {
	tests := make([]scanner.Test, len(c), len(s.tests))
	for i, e := range c {
		tests[i] = scanner.Test{Marker: compiler.Compile(e), Cheap: e.Cheap(), CanFail: e.CanFail, Stats: &s.tests[i]}
	}
	return tests
}

// sieve makes a worker's sieve of the conditions.
func (c conditions) sieve(r *Run, m *colops.Meter, stats []scanner.TestStats, positions eval.Positions) *scanner.Sieve {
	compiler := r.compiler(m, positions)
	return scanner.NewSieve(m.Arena, c.tests(&compiler, &state{tests: stats}), r.Uses(colops.AdaptiveFilters))
}

func (c conditions) describe() (filters []colops.FilterProfile) {
	for _, e := range c {
		filters = append(filters, colops.FilterProfile{Test: e.String()})
	}
	return filters
}

func (s *state) addCounts(filters []colops.FilterProfile) {
	for i := 0; s != nil && i < len(filters); i++ {
		f, counts := &filters[i], &s.tests[i]
		f.Tested, f.Rejected, f.Skipped = counts.Tested.Load(), counts.Rejected.Load(), counts.Skipped.Load()
	}
}
