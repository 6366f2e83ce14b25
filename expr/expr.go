// Package expr builds the expressions, aggregates and sort keys of a plan.
//
// Building one cannot fail: names and types are checked when the plan is prepared. Where an
// operand has the type any, it is an [Expr] or a Go value as for [Lit], and a string is a literal.
// In the argument of an aggregate or a sort key, a string names a column.
//
// NULL follows SQL's three-valued logic. -0.0 equals 0.0, and NaN equals NaN and is above every
// number. Integers, decimals and times of different widths, scales and units compare exactly.
package expr

import (
	"bytes"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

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

// Lit is a constant: nil, a bool, an integer, a float, a string, a []byte, a time.Time,
// a time.Duration, an arrow.Date32 or Date64, or a pointer to one of these; or any of Arrow's intervals.
// An Expr stays as it is.
//
// Beside another operand, it takes that one's type if it fits without loss. A float beside a
// decimal is read by its shortest digits, and a string beside a date or a time is parsed.
func Lit(v any) Expr {
	switch value := v.(type) {
	case Expr:
		return value
	case []byte:
		v = bytes.Clone(value)
	case arrow.MonthInterval:
		return Interval(int32(value), 0, 0)
	case arrow.DayTimeInterval:
		return Interval(0, value.Days, time.Duration(value.Milliseconds)*time.Millisecond)
	}
	return newExpr(&ast.Node{Op: ast.Literal, Value: v})
}

// Param is a constant whose value each run supplies, with volley.Bind.
func Param(name string, t arrow.DataType) Expr {
	return newExpr(&ast.Node{Op: ast.Param, Text: name, Type: t})
}

// Date is a date32 constant, written as 2006-01-02.
func Date(iso string) Expr { return newExpr(&ast.Node{Op: ast.Date, Text: iso}) }

// Decimal is an exact constant of up to 38 digits, such as -12.50. Its scale is as written.
func Decimal(digits string) Expr { return newExpr(&ast.Node{Op: ast.Decimal, Text: digits}) }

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
