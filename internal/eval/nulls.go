package eval

import (
	"fmt"

	"github.com/volley-arrow/volley/batch"
)

// This file holds the comparisons that decide themselves what a NULL does.

func bindDistinct(op string, args []*Expr) (*Expr, error) {
	a, b, err := Comparable(args[0], args[1])
	if err != nil {
		return nil, err
	}
	return (&Expr{Type: boolType, op: op, args: []*Expr{a, b}, seesNulls: true, slow: batch.KindOf(a.Type) == batch.Bytes, kernel: func(c *call) error {
		if batch.Same(c.out.MakeBits(c.n), c.inputs[0], c.inputs[1]); op == "is distinct from" {
			c.out.Bits().Not(c.n)
		}
		return nil
	}}).seal(), nil
}

func bindNullIf(op string, args []*Expr) (*Expr, error) {
	a, b, err := Comparable(args[0], args[1])
	if err != nil {
		return nil, err
	}
	e := &Expr{Type: args[0].Type, op: op, args: []*Expr{a, b}, seesNulls: true, slow: batch.KindOf(a.Type) == batch.Bytes}
	if a != args[0] { // the result is not what is compared
		e.args, e.unseen = append(e.args, args[0]), 1
	}
	e.kernel = func(c *call) error {
		a, b, kept := c.inputs[0].Flat(), c.inputs[1].Flat(), c.mask()
		comparison{equal: true}.mark(c, kept, a, b)
		kept.And(b.Valid)
		kept.Not(c.n)
		c.out.Alias(c.inputs[2*e.unseen].Flat())
		c.out.Restrict(kept)
		c.out.SettleValid()
		return nil
	}
	return e.seal(), nil
}

// bindExtreme binds least and greatest, which pass over NULLs.
func bindExtreme(op string, args []*Expr) (*Expr, error) {
	args, err := unify(args)
	if err != nil {
		return nil, err
	}
	t := args[0].Type
	if batch.IsOpaque(t) {
		return nil, fmt.Errorf("%s cannot be compared", t)
	}
	kind, beaten := batch.KindOf(t), comparison{swap: op == "greatest", invert: true}
	return (&Expr{Type: t, op: op, args: args, seesNulls: true, slow: kind == batch.Bytes, kernel: func(c *call) error {
		c.out.StartBlend(kind, c.n)
		better := c.mask()
		clear(better)
		for i, v := range c.inputs {
			if v = v.Flat(); i > 0 {
				beaten.mark(c, better, v, c.out)
				better.And(c.out.Valid)
			}
			better.Not(c.n)
			better.And(v.Valid)
			if err := c.out.Blend(v, better); err != nil {
				return err
			}
		}
		c.out.SettleValid()
		return nil
	}}).seal(), nil
}
