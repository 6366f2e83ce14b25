package plan

import (
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/profile"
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

func (n *filterNode) describe(r *Run) *profile.OperatorProfile {
	o := &profile.OperatorProfile{Name: "Filter", Filters: n.conditions.describe()}
	r.stateOf(n).addCounts(o.Filters)
	return o
}
