package eval

import (
	"strings"

	"github.com/volley-arrow/volley/internal/ast"
)

// This file shows package prune what it needs to know of an expression.

// Parts returns an expression's operation and arguments, with a fused range taken apart again.
func (e *Expr) Parts() (op string, args []*Expr) {
	if e.op != "range" {
		return e.op, e.args
	}
	for i, op := range strings.Fields(e.detail) {
		args = append(args, (&Expr{Type: boolType, op: op, args: []*Expr{e.args[0], e.args[1+i]}, kernel: comparisons[op].run}).seal())
	}
	return "and", args
}

// Negated returns the opposite of a condition.
func (e *Expr) Negated() *Expr {
	negated, _ := bindNot("not", []*Expr{e}) // it is boolean already
	return negated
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
		if varying < 0 || !e.keepsOrder() {
			return nil, false, false
		}
		e, falls = e.args[varying], falls != (e.op == "-" && varying == 1)
	}
	return e, falls, true
}

func (e *Expr) keepsOrder() bool {
	switch e.op {
	case "":
		return e.detail == "float" || strings.HasPrefix(e.detail, "rescale") || familyOf(e.Type) == text && familyOf(e.args[0].Type) == text
	case "+", "-":
		return IsExact(e.Type) && len(e.args) == 2
	}
	return false
}
