package plan

import (
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/profile"
)

// A node is an operator of a plan.
type node interface {
	common() *base
	// estimate guesses the node's rows, and what share they are of those that it would have without filters.
	estimate() (rows, kept float64)
	// ordered reports whether the order of the rows is defined.
	ordered() bool
	// compile is called once, after the rewrites and before its inputs', to work out what every run needs.
	compile()
	// describe gives the node's name and details, and with a run what that did.
	describe(*Run) *profile.OperatorProfile
	// open returns the pipeline that gives the node's rows.
	open(*Run) (*colops.Pipeline, error)
}

// base is what every node has. Its methods suit one that passes on the rows of its only input.
type base struct {
	inputs  []node
	columns []eval.Column // the first columns of its batches
}

func (b *base) common() *base { return b }

func (b *base) estimate() (rows, kept float64) { return b.inputs[0].estimate() }

func (b *base) ordered() bool { return b.inputs[0].ordered() }

func (*base) compile() {}

// walk visits each node before its inputs.
func walk(n node, visit func(node)) {
	visit(n)
	for _, input := range n.common().inputs {
		walk(input, visit)
	}
}
