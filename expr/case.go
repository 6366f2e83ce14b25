package expr

import (
	"slices"

	"github.com/volley-arrow/volley/internal/ast"
)

// A Case is a list of conditions, each with a value. It is immutable.
//
// A row gets the value of the first condition that is true for it. Later conditions, and other
// values, cannot fail for that row. The values are converted to their common type.
type Case struct {
	earlier     *Case
	cond, value *ast.Node
}

// When starts a Case.
func When(cond Expr, then any) Case { return Case{nil, cond.node(), Lit(then).node()} }

// When adds a condition.
func (c Case) When(cond Expr, then any) Case { return Case{&c, cond.node(), Lit(then).node()} }

// Else ends the Case, with a value for the rows that pass no condition.
func (c Case) Else(v any) Expr { return c.end(Lit(v).node()) }

// End ends the Case. The rows that pass no condition are NULL.
func (c Case) End() Expr { return c.end() }

func (c Case) end(args ...*ast.Node) Expr {
	for branch := &c; branch != nil; branch = branch.earlier {
		args = append(args, branch.value, branch.cond)
	}
	slices.Reverse(args)
	return newExpr(&ast.Node{Op: "case", Args: args})
}

// Coalesce is the first of the values that is not NULL, in their common type. Later ones cannot fail for that row.
func Coalesce(values ...any) Expr { return call("coalesce", ast.Spread(values)...) }

// NullIf is NULL where e equals v, and e elsewhere.
func (e Expr) NullIf(v any) Expr { return call("nullif", e, v) }

// IsNotDistinctFrom is like Eq, except that NULL equals NULL and nothing else. It is never NULL.
func (e Expr) IsNotDistinctFrom(v any) Expr { return call("is not distinct from", e, v) }

// IsDistinctFrom is the opposite of IsNotDistinctFrom.
func (e Expr) IsDistinctFrom(v any) Expr { return call("is distinct from", e, v) }

// Least is the least of the values that are not NULL, in their common type.
func Least(values ...any) Expr { return call("least", ast.Spread(values)...) }

// Greatest is the greatest of the values that are not NULL, in their common type.
func Greatest(values ...any) Expr { return call("greatest", ast.Spread(values)...) }
