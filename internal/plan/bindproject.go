package plan

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/ast"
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

// extendColumns is like extend, for a node of whose columns only some need to be passed on.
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
