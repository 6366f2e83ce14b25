package eval

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

func bindNot(op string, args []*Expr) (*Expr, error) {
	arg, err := asBool(args[0])
	if err != nil {
		return nil, err
	}
	return (&Expr{Type: boolType, op: op, args: []*Expr{arg}, kernel: func(c *call) error {
		copy(c.out.MakeBits(c.n), c.inputs[0].Bits())
		c.out.Bits().Not(c.n)
		return nil
	}}).seal(), nil
}

func bindIsNull(op string, args []*Expr) (*Expr, error) {
	return (&Expr{Type: boolType, op: op, args: args, seesNulls: true, kernel: func(c *call) error {
		out := c.out.MakeBits(c.n)
		out.Fill(c.n)
		if out.And(c.inputs[0].Valid); op == "is null" {
			out.Not(c.n)
		}
		return nil
	}}).seal(), nil
}

func bindConnective(op string, args []*Expr) (e *Expr, err error) {
	for i := range args {
		if args[i], err = asBool(args[i]); err != nil {
			return nil, err
		}
	}
	return (&Expr{Type: boolType, op: op, args: args, steer: connect}).seal(), nil
}

// InTurn returns a condition that is true where all are. Unlike and, it does not go on past one that is NULL.
func InTurn(conditions []*Expr) *Expr {
	for i, condition := range conditions[:len(conditions)-1] {
		conditions[i] = (&Expr{Type: boolType, op: "is_true", args: []*Expr{condition}, seesNulls: true, kernel: func(c *call) error {
			out, v := c.out.MakeBits(c.n), c.inputs[0].Flat()
			copy(out, v.Bits())
			out.And(v.Valid)
			return nil
		}}).seal()
	}
	return Connect("and", conditions)
}

// connect computes and, or or. A row is decided by the first operand that is false, or true.
// An operand that can fail, or is costly, sees only the rows that are still open.
func connect(n *Node, b *batch.Batch) error {
	decisive, words := n.expr.op == "or", kernels.MaskWords(b.Len)
	masks := kernels.Mask(batch.Scratch(n.arena, &n.masks, 3*words))
	open, known, marks := masks[:words], masks[words:2*words], masks[2*words:]
	open.Fill(b.Len)
	known.Fill(b.Len) // no operand was NULL
	for _, arg := range n.args {
		if open.Count() == 0 {
			break
		}
		v, err := n.test(arg, b, open)
		if err != nil {
			return err
		}
		if copy(marks, v.Bits()); !decisive {
			marks.Not(b.Len)
		}
		marks.And(v.Valid)
		open.AndNot(marks)
		known.And(v.Valid)
	}
	out := n.out.MakeBits(b.Len)
	copy(out, open)
	if decisive {
		out.Not(b.Len)
	}
	open.Not(b.Len)
	copy(n.out.MakeValid(), known)
	n.out.Valid.Or(open)
	n.out.SettleValid()
	return nil
}
