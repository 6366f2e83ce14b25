package expr

import (
	"bytes"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/ast"
)

// Lit is a constant: nil, a bool, an integer, a float, a string, a []byte, a time.Time, a time.Duration,
// an arrow.Date32 or Date64, any of Arrow's intervals, or a pointer to one of these. The value is copied,
// and a nil pointer is NULL. An Expr stays as it is.
//
// Beside another operand, it takes that one's type if it fits without loss. A float beside a
// decimal is read by its shortest digits, and a string beside a date or a time is parsed.
func Lit(v any) Expr {
	if e, ok := v.(Expr); ok {
		return e
	}
	return newExpr(&ast.Node{Op: ast.Literal, Value: constant(v)})
}

// constant returns a value as a literal holds it: sharing no memory with the caller, and any interval in one type.
func constant(value any) any {
	switch v := value.(type) {
	case arrow.MonthInterval:
		return arrow.MonthDayNanoInterval{Months: int32(v)}
	case arrow.DayTimeInterval:
		return arrow.MonthDayNanoInterval{Days: v.Days, Nanoseconds: int64(v.Milliseconds) * int64(time.Millisecond)}
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Pointer && v.IsNil():
		return nil
	case v.Kind() == reflect.Pointer && v.Elem().Kind() != reflect.Pointer && v.Elem().Kind() != reflect.Interface:
		return constant(v.Elem().Interface())
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return bytes.Clone(v.Bytes())
	}
	return value
}

// Date is a date32 constant, written as 2006-01-02.
func Date(iso string) Expr { return newExpr(&ast.Node{Op: ast.Date, Text: iso}) }

// Decimal is an exact constant of up to 38 digits, such as -12.50. Its scale is as written.
func Decimal(digits string) Expr { return newExpr(&ast.Node{Op: ast.Decimal, Text: digits}) }

// Param is a constant whose value each run supplies, with volley.Bind. Its type is one that can be compared.
func Param(name string, t arrow.DataType) Expr {
	return newExpr(&ast.Node{Op: ast.Param, Text: name, Type: t})
}
