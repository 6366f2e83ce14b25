// Package plan turns the steps that a user wrote into pipelines.
//
//	Step ──bind──▶ node ──rewrites──▶ node ──open──▶ colops.Pipeline
//
// Binding resolves names to columns whose IDs are unique in the plan, so a rewrite can move an
// expression without renumbering it, and a rename or a reordering needs no operator. Each kind
// of node has a file, with its step. So has each rewrite, and rewrite.go applies them in this order:
//
//	pushFilters          moves conditions toward the scans
//	readInOrder          drops the sorts that known order makes needless
//	pushLimits           moves limits down, and turns a limited sort into a TopN
//	pruneColumns         drops the columns that nothing uses
//	wireRuntimeFilters   has scans test the keys of joins and the cut-offs of a TopN
//	fuseGroupJoins       makes one node of an aggregation and the join below it
//
// A [Plan] is immutable: every [Run] opens the nodes anew, and opening one runs the pipelines
// that must finish before it starts.
package plan

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
)

// A Plan is ready to run. It is safe for concurrent use.
type Plan struct {
	Schema *arrow.Schema
	Params map[string]arrow.DataType
	Demand colops.Demand

	root    node
	ordered bool
	streams int // sources of unknown length
	shared  []*sharedNode
}

// New binds and rewrites a plan. Its errors are [batch.ErrInvalidPlan].
func New(step Step, without colops.Shortcut) (*Plan, error) {
	b := &binder{without: without, shared: map[*Shared]*sharedNode{}}
	result, err := b.bind(step)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", batch.ErrInvalidPlan, err)
	}
	output := result.scope.Columns()
	p := &Plan{Schema: schemaOf(output), Params: b.Params, shared: b.sharedInOrder}
	p.root = b.finish(b.rewrite(result.node), output)
	p.ordered = p.root.ordered()
	for _, n := range slices.Backward(p.shared) { // each after all its uses
		n.columns = distinct(n.fields)
		if b.uses(colops.ColumnPruning) {
			n.columns = n.needed.only(n.columns)
		}
		n.inputs[0] = b.finish(n.inputs[0], n.columns)
	}
	p.walk(p.addDemand)
	return p, nil
}

// walk visits every node, those of shared plans too.
func (p *Plan) walk(visit func(node)) {
	walk(p.root, visit)
	for _, shared := range p.shared {
		walk(shared, visit)
	}
}

// Explain returns the tree of operators.
func (p *Plan) Explain() string { return (*Run)(nil).tree(p.root).Outline() }
