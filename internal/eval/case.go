package eval

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// bindCase takes pairs of a condition and a value, and perhaps one more value for the other rows.
func bindCase(op string, args []*Expr) (e *Expr, err error) {
	var places []int
	var values []*Expr
	for i, arg := range args {
		if i%2 == 1 || i == len(args)-1 {
			places, values = append(places, i), append(values, arg)
		} else if args[i], err = asBool(arg); err != nil {
			return nil, err
		}
	}
	if values, err = unify(values); err != nil {
		return nil, err
	}
	for i, place := range places {
		args[place] = values[i]
	}
	if len(args) == 2 {
		return OnlyIf(args[0], args[1]), nil
	}
	t := values[0].Type
	return (&Expr{Type: t, op: op, args: args, steer: choose, slow: batch.KindOf(t) == batch.Bytes}).seal(), nil
}

// choose gives each row the value of the first condition that is true for it.
func choose(n *Node, b *batch.Batch) error {
	words := kernels.MaskWords(b.Len)
	masks := kernels.Mask(batch.Scratch(n.arena, &n.masks, 2*words))
	open, chosen := masks[:words], masks[words:]
	open.Fill(b.Len)
	n.out.StartBlend(batch.KindOf(n.expr.Type), b.Len)
	for i, left := 0, b.Len; i < len(n.args) && left > 0; i += 2 {
		if copy(chosen, open); i+1 < len(n.args) {
			v, err := n.test(n.args[i], b, open)
			if err != nil {
				return err
			}
			chosen.And(v.Bits())
			chosen.And(v.Valid)
		}
		count := chosen.Count()
		if count == 0 {
			continue
		}
		v, err := n.evalRows(n.args[min(i+1, len(n.args)-1)], b, chosen)
		if err != nil {
			return err
		}
		if count == b.Len && v.Len == b.Len {
			n.out.Alias(v)
			return nil
		}
		if err := n.out.Blend(v, chosen); err != nil {
			return err
		}
		open.AndNot(chosen)
		left -= count
	}
	n.out.SettleValid()
	return nil
}

// OnlyIf returns e where a boolean condition is true, and NULL elsewhere. If e can fail, it is computed only there.
func OnlyIf(condition, e *Expr) *Expr {
	return (&Expr{Type: e.Type, op: "case", args: []*Expr{condition, e}, steer: restrict}).seal()
}

// restrict is the steer of [OnlyIf].
func restrict(n *Node, b *batch.Batch) error {
	chosen, err := n.args[0].Mark(b)
	if err != nil {
		return err
	}
	kind := batch.KindOf(n.expr.Type)
	if chosen.Count() == 0 {
		n.out.StartBlend(kind, b.Len)
		return nil
	}
	v, err := n.evalRows(n.args[1], b, chosen)
	if err != nil {
		return err
	}
	if v.Len != b.Len {
		n.out.StartBlend(kind, b.Len)
		err = n.out.Blend(v, chosen)
	} else {
		n.out.Alias(v)
		n.out.Restrict(chosen)
		n.out.Const = false
	}
	n.out.SettleValid()
	return err
}

// Coalesce returns the first of one or more expressions that is not NULL, in their common type.
func Coalesce(args ...*Expr) (*Expr, error) { return bindCoalesce("coalesce", args) }

func bindCoalesce(op string, args []*Expr) (*Expr, error) {
	args, err := unify(args)
	if err != nil {
		return nil, err
	}
	t := args[0].Type
	return (&Expr{Type: t, op: op, args: args, steer: coalesce, slow: batch.KindOf(t) == batch.Bytes}).seal(), nil
}

func coalesce(n *Node, b *batch.Batch) error {
	v, err := n.args[0].Eval(b)
	if err != nil {
		return err
	}
	if v.Valid == nil {
		n.out.Alias(v)
		return nil
	}
	open := kernels.Mask(batch.Scratch(n.arena, &n.masks, len(v.Valid)))
	open.Fill(b.Len)
	n.out.StartBlend(batch.KindOf(n.expr.Type), b.Len)
	for _, arg := range n.args {
		if v, err = n.evalRows(arg, b, open); err != nil {
			return err
		}
		if err := n.out.Blend(v, open); err != nil {
			return err
		}
		if open.AndNot(n.out.Valid); open.Count() == 0 {
			break
		}
	}
	n.out.SettleValid()
	return nil
}
