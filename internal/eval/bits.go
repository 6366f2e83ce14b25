package eval

import "github.com/volley-arrow/volley/batch"

// bitsOf returns the two's complement of each integer in a vector.
func bitsOf(v *batch.Vector) []int64 {
	if v.Kind == batch.Uint64 {
		return batch.Values[int64](v)
	}
	return v.Word(0)
}

// onBits declares a function of the 64 bits of one or two integers. They have no sign if no argument has.
func onBits(loop func(dst, a, b []int64)) binding {
	return func(op string, args []*Expr) (*Expr, error) {
		if len(args) > 1 {
			args[0] = adapt(args[0], args[1].Type)
			args[1] = adapt(args[1], args[0].Type)
		}
		if err := accept(args, someBits); err != nil {
			return nil, err
		}
		return bitwise(op, args, isUnsigned(args[0].Type) && isUnsigned(args[len(args)-1].Type), loop), nil
	}
}

func bitwise(op string, args []*Expr, unsigned bool, loop func(dst, a, b []int64)) *Expr {
	t := int64Type
	if unsigned {
		t = uint64Type
	}
	kind := batch.KindOf(t)
	return (&Expr{Type: t, op: op, args: args, kernel: func(c *call) error {
		loop(batch.Make[int64](c.out, kind, c.n), bitsOf(c.inputs[0]), bitsOf(c.inputs[len(c.inputs)-1]))
		return nil
	}}).seal()
}

func bindShift(op string, args []*Expr) (*Expr, error) {
	if err := accept(args, someBits); err != nil {
		return nil, err
	}
	switch unsigned := isUnsigned(args[0].Type); {
	case op == "shift_left":
		return bitwise(op, args, unsigned, pairwise(func(a, b int64) int64 { return a << uint64(b) })), nil
	case unsigned:
		return bitwise(op, args, true, pairwise(func(a, b int64) int64 { return int64(uint64(a) >> uint64(b)) })), nil
	}
	return bitwise(op, args, false, pairwise(func(a, b int64) int64 { return a >> uint64(b) })), nil
}

func bitAnd(dst, a, b []int64) {
	for i := range dst {
		dst[i] = a[i] & b[i]
	}
}

func bitOr(dst, a, b []int64) {
	for i := range dst {
		dst[i] = a[i] | b[i]
	}
}

func bitXor(dst, a, b []int64) {
	for i := range dst {
		dst[i] = a[i] ^ b[i]
	}
}
