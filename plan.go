package volley

import (
	"slices"

	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/plan"
	"github.com/volley-arrow/volley/scan"
)

// A Plan describes a query. It is an immutable value: building one does no I/O and cannot fail,
// and [Engine.Prepare] reports what is wrong with it.
//
// Where a column has the type any, it is a name or an [expr.Expr], and a slice of them is spread.
// Names must be unique at every step. A computed column without As is named by its text.
type Plan struct{ step plan.Step }

// From reads a source, in its stored order. Dictionary and run-end columns take the type of their
// values. If the source repeats a name, the later columns are called name_1, name_2 and so on.
func From(source scan.Source) Plan { return Plan{plan.From{Source: source}} }

// Filter keeps the rows for which every condition is true, in their order.
// A condition that can fail sees only the rows that pass those before it.
func (p Plan) Filter(conditions ...expr.Expr) Plan {
	step := plan.Filter{Input: p.step}
	for _, condition := range conditions {
		step.Conditions = append(step.Conditions, ast.Expr(condition).Node())
	}
	return Plan{step}
}

// Select gives only the listed columns.
func (p Plan) Select(columns ...any) Plan {
	return Plan{plan.Select{Input: p.step, Columns: columnsOf(columns)}}
}

// With adds columns at the end, or replaces those of the same name in place. All are computed from p's columns.
func (p Plan) With(columns ...expr.Expr) Plan {
	return Plan{plan.With{Input: p.step, Columns: columnsOf([]any{columns})}}
}

// Rename gives a column another name.
func (p Plan) Rename(from, to string) Plan {
	return Plan{plan.Rename{Input: p.step, From: from, To: to}}
}

// Drop removes columns.
func (p Plan) Drop(names ...string) Plan {
	return Plan{plan.Drop{Input: p.step, Names: slices.Clone(names)}}
}

// Shared returns a plan that is computed once in a run, however often the returned value is used.
// Its rows are held, in their order, until its last use ends. Only the columns that some use needs
// are computed, but no condition, limit or runtime filter of a use moves into it.
func (p Plan) Shared() Plan { return Plan{&plan.Shared{Input: p.step}} }

func columnOf(column any) ast.Expr {
	if name, ok := column.(string); ok {
		return ast.Expr(expr.Col(name))
	}
	return ast.Expr(expr.Lit(column))
}

func columnsOf(columns []any) (exprs []ast.Expr) {
	for _, column := range ast.Spread(columns) {
		exprs = append(exprs, columnOf(column))
	}
	return exprs
}
