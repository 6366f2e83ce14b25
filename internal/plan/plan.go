// Package plan turns the steps that a user wrote into pipelines.
//
//	Step ──bind──▶ node ──rewrites──▶ node ──open──▶ colops.Pipeline
//
// Binding resolves names to columns whose IDs are unique in the plan, so a rewrite can move an
// expression without renumbering it, and a rename or a reordering needs no operator. Each kind
// of node has a file, with its step, and so has each rewrite. A [Plan] is immutable: every run
// opens the nodes anew, and opening one runs the pipelines that must finish before it starts.
package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
)

// The limits on plans. A step that is used twice counts twice, unless it is shared.
const (
	MaxSteps   = 100_000
	MaxDepth   = 5_000
	MaxColumns = 1 << 23 // summed over the steps
)

// A Step is a plan as written: an operation, with the steps that give its input.
type Step interface {
	bind(*binder) (relation, error)
}

// A relation is a bound step: a node, and the names that some of its columns go by.
type relation struct {
	node
	scope *eval.Scope
}

// A node is an operator of a plan.
type node interface {
	common() *base
	// estimate guesses the node's rows, and what share they are of those that it would have without filters.
	estimate() (rows, kept float64)
	// ordered reports whether the order of the rows is defined.
	ordered() bool
	// describe gives the node's name and details, and with a run what that did.
	describe(*Run) *colops.OperatorProfile
	open(*Run) (*colops.Pipeline, error)
}

type base struct {
	inputs  []node
	columns []eval.Column // the first columns of its batches
}

func (b *base) common() *base { return b }

func (b *base) estimate() (rows, kept float64) { return b.inputs[0].estimate() }

func (b *base) ordered() bool { return b.inputs[0].ordered() }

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
	p.root = b.finish(b.rewrite(result.node), output, &p.Demand)
	p.ordered = p.root.ordered()
	for _, n := range slices.Backward(p.shared) { // each after all its uses
		if n.columns = distinct(n.fields); b.uses(colops.ColumnPruning) {
			n.columns = n.needed.only(n.columns)
		}
		p.Demand.Leases++
		n.inputs[0] = b.finish(n.inputs[0], n.columns, &p.Demand)
	}
	p.weigh()
	return p, nil
}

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
func (b *binder) finish(root node, output []eval.Column, demand *colops.Demand) node {
	if b.uses(colops.ColumnPruning) {
		root = pruneColumns(root, idsOf(output))
	}
	root = arrange(root, output)
	if b.uses(colops.GroupJoin) {
		walk(root, buildForGroupJoin)
	}
	if wireRuntimeFilters(root, b.without); b.uses(colops.GroupJoin) {
		root = b.fuseGroupJoins(root)
	}
	walk(root, func(n node) {
		if c, ok := n.(interface{ compile() }); ok {
			c.compile()
		}
		if shared := sharedBy(n); shared != nil {
			shared.use(n.(*scanNode))
		}
		switch demand.Width = max(demand.Width, len(n.common().columns)); n.(type) {
		case *sortNode, *mergeNode:
			demand.Holders++
		case *joinNode, *aggregateNode:
			demand.Leases++
		case *groupJoinNode:
			demand.Leases += 2
		}
	})
	return root
}

// walk visits each node before its inputs.
func walk(n node, visit func(node)) {
	visit(n)
	for _, input := range n.common().inputs {
		walk(input, visit)
	}
}

// Explain returns the tree of operators.
func (p *Plan) Explain() string { return (*Run)(nil).tree(p.root).Outline() }

// A binder holds what the steps of one plan share.
type binder struct {
	eval.Binder
	without       colops.Shortcut
	shared        map[*Shared]*sharedNode
	sharedInOrder []*sharedNode // each after those that it uses

	lastColumn, steps, depth, columns int
}

func (b *binder) bind(step Step) (relation, error) {
	b.steps++
	b.depth++
	defer func() { b.depth-- }()
	switch {
	case step == nil:
		return relation{}, errors.New("a plan is the zero Plan; start with From")
	case b.steps > MaxSteps:
		return relation{}, fmt.Errorf("the plan has more than %d steps", MaxSteps)
	case b.depth > MaxDepth:
		return relation{}, fmt.Errorf("the plan is more than %d steps deep", MaxDepth)
	}
	r, err := step.bind(b)
	if err != nil {
		return relation{}, err
	}
	if b.columns += len(r.scope.Columns()); b.columns > MaxColumns {
		return relation{}, fmt.Errorf("the plan's steps have more than %d columns in all", MaxColumns)
	}
	return r, nil
}

func (b *binder) newColumn(field arrow.Field) eval.Column {
	b.lastColumn++
	return eval.Column{ID: b.lastColumn, Field: field}
}

// named returns a relation whose columns go by the given names, or an error that names the step.
func named(step string, n node, columns []eval.Column) (relation, error) {
	scope, err := eval.NewScope(columns)
	return relation{n, scope}, in(step, err)
}

// in names the step in which an error is.
func in(step string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", step, err)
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
