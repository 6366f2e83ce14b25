package plan

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
)

// The steps that choose, compute and name columns.
type (
	// Select gives only the listed columns.
	Select struct {
		Input   Step
		Columns []ast.Expr
	}
	// With adds columns, or replaces those of the same name.
	With Select
	// Rename gives a column another name.
	Rename struct {
		Input    Step
		From, To string
	}
	// Drop removes columns.
	Drop struct {
		Input Step
		Names []string
	}
)

type projectNode struct {
	base
	exprs     []*eval.Expr // one for each column
	positions eval.Positions
}

func (s Select) bind(b *binder) (relation, error) {
	input, err := b.bind(s.Input)
	if err != nil {
		return relation{}, err
	}
	n, columns, err := b.project(input, s.Columns)
	if err != nil {
		return relation{}, in("Select", err)
	}
	return named("Select", n, columns)
}

func (w With) bind(b *binder) (relation, error) {
	input, err := b.bind(w.Input)
	if err != nil {
		return relation{}, err
	}
	n, added, err := b.project(input, w.Columns)
	if err != nil {
		return relation{}, in("With", err)
	}
	fresh, err := named("With", n, added)
	if err != nil {
		return relation{}, err
	}
	columns := slices.Clone(input.scope.Columns())
	for i, c := range columns {
		if fresh.scope.Has(c.Name) {
			columns[i], _ = fresh.scope.Find(c.Name)
		}
	}
	return named("With", n, append(columns, slices.DeleteFunc(added, func(c eval.Column) bool { return input.scope.Has(c.Name) })...))
}

func (r Rename) bind(b *binder) (relation, error) {
	input, err := b.bind(r.Input)
	if err != nil {
		return relation{}, err
	}
	if _, err := input.scope.Find(r.From); err != nil {
		return relation{}, in("Rename", err)
	}
	columns := slices.Clone(input.scope.Columns())
	columns[slices.IndexFunc(columns, func(c eval.Column) bool { return c.Name == r.From })].Name = r.To
	return named("Rename", input.node, columns)
}

func (d Drop) bind(b *binder) (relation, error) {
	input, err := b.bind(d.Input)
	if err != nil {
		return relation{}, err
	}
	dropped := map[string]bool{}
	for _, name := range d.Names {
		if _, err := input.scope.Find(name); err != nil {
			return relation{}, in("Drop", err)
		}
		dropped[name] = true
	}
	return named("Drop", input.node, slices.DeleteFunc(slices.Clone(input.scope.Columns()), func(c eval.Column) bool { return dropped[c.Name] }))
}

// project binds expressions, and returns a node that has them as columns too.
func (b *binder) project(input relation, written []ast.Expr) (node, []eval.Column, error) {
	exprs := make([]*eval.Expr, len(written))
	for i, e := range written {
		var err error
		if exprs[i], err = b.Bind(e.Node(), input.scope); err != nil {
			return nil, nil, err
		}
	}
	n, columns := b.extend(input, exprs)
	for i, e := range written {
		switch syntax := e.Node(); {
		case e.Name() != "":
			columns[i].Name = e.Name()
		case syntax.Op == ast.Column:
			columns[i].Name = syntax.Text
		default:
			columns[i].Name = syntax.String()
		}
	}
	if p, ok := n.(*projectNode); ok && n != input.node {
		p.takeNames(columns)
	}
	return n, columns, nil
}

// takeNames lets the computed columns show under the names that the user gave them.
func (n *projectNode) takeNames(columns []eval.Column) {
	positions := eval.PositionsOf(n.columns)
	for _, c := range columns {
		if _, passed := n.exprs[positions[c.ID]].Column(); !passed {
			n.columns[positions[c.ID]].Name = c.Name
		}
	}
}

// extend returns a node that has a relation's columns and one for each expression.
// An expression that is a column already needs nothing new.
func (b *binder) extend(input relation, exprs []*eval.Expr) (node, []eval.Column) {
	return b.extendColumns(input.node, input.scope.Columns(), exprs)
}

func (b *binder) extendColumns(input node, visible []eval.Column, exprs []*eval.Expr) (node, []eval.Column) {
	p := passing(input, distinct(visible))
	passed, positions, columns := len(p.columns), eval.PositionsOf(p.columns), make([]eval.Column, len(exprs))
	computed := map[eval.Identity]eval.Column{}
	for i, e := range exprs {
		var known bool
		if id, ok := e.Column(); ok {
			columns[i] = p.columns[positions[id]]
		} else if columns[i], known = computed[e.Identity()]; !known {
			columns[i] = b.newColumn(arrow.Field{Name: e.String(), Type: e.Type, Nullable: true})
			computed[e.Identity()] = columns[i]
			p.columns, p.exprs = append(p.columns, columns[i]), append(p.exprs, e)
		}
	}
	if len(p.columns) == passed {
		return input, columns
	}
	return p, columns
}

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

func (n *projectNode) describe(*Run) *colops.OperatorProfile {
	texts := make([]string, len(n.columns))
	for i, c := range n.columns {
		if texts[i] = n.exprs[i].String(); texts[i] != c.Name {
			texts[i] += " as " + c.Name
		}
	}
	return &colops.OperatorProfile{Name: "Project", Detail: strings.Join(texts, ", ")}
}
