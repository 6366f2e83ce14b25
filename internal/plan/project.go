package plan

import (
	"slices"
	"strings"

	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/profile"
)

type projectNode struct {
	base
	exprs     []*eval.Expr // one for each column
	positions eval.Positions
}

// passing returns a projection that gives some columns of its input as they are.
func passing(input node, columns []eval.Column) *projectNode {
	p := &projectNode{base: base{[]node{input}, columns}}
	for _, c := range columns {
		p.exprs = append(p.exprs, eval.Ref(c))
	}
	return p
}

// arrange returns a node whose batches start with exactly the given columns.
func arrange(n node, columns []eval.Column) node {
	have := n.common().columns
	if len(have) >= len(columns) && slices.EqualFunc(have[:len(columns)], columns, func(a, b eval.Column) bool { return a.ID == b.ID }) {
		return n
	}
	if p, ok := n.(*projectNode); ok && len(have) <= len(columns) && len(idsOf(columns)) == len(have) {
		exprs := make([]*eval.Expr, len(columns))
		for i, position := range positionsIn(p, columns) {
			exprs[i] = p.exprs[position]
		}
		p.columns, p.exprs = columns, exprs
		return p
	}
	return passing(n, columns)
}

// below rewrites an expression over the node's columns as one over its input's. It returns nil
// if that would be large, since a chain of projections can double an expression at each step.
func (n *projectNode) below(e *eval.Expr) *eval.Expr {
	const maxGrowth = 64
	rewritten := n.inline(e)
	if rewritten.Size > max(e.Size, maxGrowth) {
		return nil
	}
	return rewritten
}

// inline is like below, however large the result.
func (n *projectNode) inline(e *eval.Expr) *eval.Expr {
	positions := eval.PositionsOf(n.columns)
	return e.Substitute(func(id int) *eval.Expr { return n.exprs[positions[id]] })
}

func (n *projectNode) compile() { n.positions = eval.PositionsOf(n.inputs[0].common().columns) }

func (n *projectNode) open(r *Run) (*colops.Pipeline, error) {
	input, err := n.inputs[0].open(r)
	if err != nil {
		return nil, err
	}
	m := r.start(n, "project").meter
	return input.Then(&colops.Project{Exprs: n.exprs, Compiler: r.compiler(m, n.positions)}, m), nil
}

func (n *projectNode) describe(*Run) *profile.OperatorProfile {
	texts := make([]string, len(n.columns))
	for i, c := range n.columns {
		if texts[i] = n.exprs[i].String(); texts[i] != c.Name {
			texts[i] += " as " + c.Name
		}
	}
	return &profile.OperatorProfile{Name: "Project", Detail: strings.Join(texts, ", ")}
}
