package eval

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/native"
)

// This file gives users' functions their types. nativecall.go runs them.

func bindNative(n *ast.Node, args []*Expr) (*Expr, error) {
	f := n.Value.(*native.Function)
	types, err := Conform(&f.Signature, args)
	if err != nil {
		return nil, err
	}
	return (&Expr{
		Type: f.Result.Arrow, op: n.Op, form: n, args: args, detail: fmt.Sprintf("%p", f),
		seesNulls: true, CanFail: !f.NeverFails, guarded: !f.NeverFails,
		newKernel: func() kernel { return newNativeCall(f, args, types).run },
	}).seal(), nil
}

// Guarded reports whether e calls a user's function that must see only the rows that it was written for,
// even if its errors on others would be ignored.
func (e *Expr) Guarded() bool { return e.guarded }

// Conform converts the arguments of a user's function or aggregate for its parameters, and returns their types.
func Conform(s *native.Signature, args []*Expr) (types []arrow.DataType, err error) {
	if s.Err != nil {
		return nil, s.Err
	}
	for i, p := range s.Params {
		if args[i], err = conform(args[i], p); err != nil {
			return nil, err
		}
		types = append(types, args[i].Type)
	}
	return types, checkNative(s.Result.Arrow)
}

func conform(arg *Expr, p native.Type) (*Expr, error) {
	arg = adapt(arg, p.Arrow)
	from, to := batch.StorageType(arg.Type), p.Arrow
	if p.Adopts && from.ID() == arrow.TIMESTAMP || familyOf(from) == text && familyOf(to) == text {
		to = from
	}
	if err := checkNative(to); err != nil {
		return nil, err
	}
	suits := familyOf(from) == familyOf(to)
	switch {
	case IsFloat(to):
		suits = isNumber(from)
	case IsExact(to):
		suits = suits && Scale(from) <= Scale(to)
	case to.ID() == arrow.DATE32:
		suits = suits && from.ID() != arrow.TIMESTAMP
	}
	if !suits {
		return nil, fmt.Errorf("%s has the type %s, and must be %s; convert it with Cast", arg, arg.Type, to)
	}
	return convertTo("cast", arg, to)
}

// checkNative refuses a type that Arrow does not allow, or whose time zone is unknown.
func checkNative(t arrow.DataType) error {
	if t.ID() == arrow.TIMESTAMP {
		_, err := newClock(t)
		return err
	}
	return checkType(t)
}
