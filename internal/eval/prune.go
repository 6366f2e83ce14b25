package eval

import (
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
)

// This file shows package prune what it needs to know of an expression.

// Parts returns an expression's operation and arguments, with a fused range taken apart again.
func (e *Expr) Parts() (op string, args []*Expr) {
	if e.op != "range" {
		return e.op, e.args
	}
	for i, op := range strings.Fields(e.detail) {
		bound := *e
		bound.op, bound.detail, bound.args, bound.kernel = op, "", []*Expr{e.args[0], e.args[1+i]}, comparisons[op].run
		args = append(args, bound.seal())
	}
	return "and", args
}

// Monotone returns the one column that e reads, if e never falls as that rises, or never rises.
// Then e is NaN only where the column is, and NULL where the column is or else everywhere.
func (e *Expr) Monotone() (column *Expr, falls, ok bool) {
	for e.op != ast.Column {
		varying := -1
		for i, arg := range e.args {
			if !arg.constant && varying >= 0 {
				return nil, false, false
			} else if !arg.constant {
				varying = i
			}
		}
		if varying < 0 || !e.keepsOrder(varying) {
			return nil, false, false
		}
		e, falls = e.args[varying], falls != (e.op == "-" && varying == 1)
	}
	return e, falls, true
}

// keepsOrder reports whether an operation is monotone in one argument, while the others are constant.
func (e *Expr) keepsOrder(varying int) bool {
	if e.op == "" {
		return e.ordered
	}
	if zoned(e.Type) || zoned(e.args[varying].Type) { // local time runs backwards now and then
		return false
	}
	from, to := familyOf(e.args[varying].Type), familyOf(e.Type)
	counts := func(f family) bool { return f == exact || f == instant || f == duration }
	switch e.op {
	case "cast":
		return counts(from) && counts(to) || to == float && (from == exact || from == float)
	case "+", "-":
		return len(e.args) == 2 && counts(to) && counts(familyOf(e.args[0].Type)) && counts(familyOf(e.args[1].Type))
	case "*", "//":
		by := e.args[1-varying]
		return to == exact && (varying == 0 || e.op == "*") && by.op == ast.Literal && by.value.integer.Hi >= 0
	case "year", "date_trunc", "time_bucket", "round", "floor", "ceil", "trunc":
		return varying == 0 && counts(from)
	}
	return false
}

func zoned(t arrow.DataType) bool {
	timestamp, ok := t.(*arrow.TimestampType)
	return ok && timestamp.TimeZone != "" && timestamp.TimeZone != "UTC"
}

// Members returns the values that the operation "in" looks for. Others read the vector too.
func (e *Expr) Members() *batch.Vector { return e.members }

// Bitmap returns the values that the operation "in_bitmap" looks for.
func (e *Expr) Bitmap() *roaring64.Bitmap { return e.form.Value.(ast.Bitmap).Bitmap }
