package expr

import (
	"github.com/volley-arrow/volley/internal/ast"
)

// An Expr computes one value for each row. It is immutable.
type Expr ast.Expr

func newExpr(node *ast.Node) Expr { return Expr(ast.NewExpr(node, "")) }

func (e Expr) node() *ast.Node { return ast.Expr(e).Node() }

func call(op string, operands ...any) Expr {
	node := &ast.Node{Op: op, Args: make([]*ast.Node, len(operands))}
	for i, operand := range operands {
		node.Args[i] = Lit(operand).node()
	}
	return newExpr(node)
}

// column reads a string as a column's name.
func column(v any) Expr {
	if name, ok := v.(string); ok {
		return Col(name)
	}
	return Lit(v)
}

// Col is the column of that name.
func Col(name string) Expr { return newExpr(&ast.Node{Op: ast.Column, Text: name}) }

// As names the result, which is otherwise named by its text.
func (e Expr) As(name string) Expr { return Expr(ast.NewExpr(e.node(), name)) }

// String returns the expression's text.
func (e Expr) String() string { return e.node().String() }

// Eq is e = v.
func (e Expr) Eq(v any) Expr { return call("=", e, v) }

// Ne is e <> v.
func (e Expr) Ne(v any) Expr { return call("<>", e, v) }

// Lt is e < v.
func (e Expr) Lt(v any) Expr { return call("<", e, v) }

// Le is e <= v.
func (e Expr) Le(v any) Expr { return call("<=", e, v) }

// Gt is e > v.
func (e Expr) Gt(v any) Expr { return call(">", e, v) }

// Ge is e >= v.
func (e Expr) Ge(v any) Expr { return call(">=", e, v) }

// Between is lo <= e and e <= hi.
func (e Expr) Between(lo, hi any) Expr { return call("between", e, lo, hi) }

// And is e and v. If v can fail, it is computed only for rows in which e is not false.
func (e Expr) And(v any) Expr { return call("and", e, v) }

// Or is e or v. If v can fail, it is computed only for rows in which e is not true.
func (e Expr) Or(v any) Expr { return call("or", e, v) }

// Not is not e.
func (e Expr) Not() Expr { return call("not", e) }

// IsNull is true where e is NULL, and never NULL itself.
func (e Expr) IsNull() Expr { return call("is null", e) }

// IsNotNull is the opposite of IsNull.
func (e Expr) IsNotNull() Expr { return call("is not null", e) }

// Add is e + v. Integers give int64, or uint64 if both are unsigned; decimals keep the larger
// scale; anything with a float gives float64. Integers and decimals fail rather than wrap.
//
// A date takes a number of days; a date or a timestamp takes a duration or an [Interval]; a time of day takes a duration.
func (e Expr) Add(v any) Expr { return call("+", e, v) }

// Sub is e - v, with the types of Add. Two dates give a number of days, and two other times a duration.
func (e Expr) Sub(v any) Expr { return call("-", e, v) }

// Mul is e * v, with the types of Add, except that the scales of decimals add up.
func (e Expr) Mul(v any) Expr { return call("*", e, v) }

// Div is e / v, as a float64. A zero divisor is an error unless one operand is a float.
func (e Expr) Div(v any) Expr { return call("/", e, v) }

// IntDiv is e / v, truncated toward zero, with the types of Add. Decimals give a scale of 0.
func (e Expr) IntDiv(v any) Expr { return call("//", e, v) }

// Mod is the remainder of IntDiv, which has the sign of e.
func (e Expr) Mod(v any) Expr { return call("%", e, v) }
