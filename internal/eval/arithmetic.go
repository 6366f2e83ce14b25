package eval

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/kernels"
)

func bindArithmetic(op string, args []*Expr) (*Expr, error) {
	a, b := args[0], args[1]
	if isTemporal(a.Type) || isTemporal(b.Type) {
		return bindTemporal(op, a, b)
	}
	a = operand(a, b)
	b = operand(b, a)
	if !isNumber(a.Type) || !isNumber(b.Type) {
		return nil, fmt.Errorf("%s needs numbers, not %s and %s", op, a.Type, b.Type)
	}
	if op == "/" || IsFloat(a.Type) || IsFloat(b.Type) {
		return inFloats(op, a, b), nil
	}

	k := operators[op]
	e := &Expr{op: op, slow: k.divides}
	switch digitsA, digitsB := precision(a.Type), precision(b.Type); {
	case !isDecimal(a.Type) && !isDecimal(b.Type):
		e.Type, e.CanFail = integerResult(op, a, b)
	case op == "*":
		scale := Scale(a.Type) + Scale(b.Type)
		if scale > MaxDigits {
			return nil, fmt.Errorf("the product would have %d digits after the point, and a decimal has %d in all", scale, MaxDigits)
		}
		e.Type, e.CanFail = DecimalType(digitsA+digitsB, scale), digitsA+digitsB > MaxDigits
	default:
		common := Common(DecimalType(digitsA, Scale(a.Type)), DecimalType(digitsB, Scale(b.Type)))
		a, b = alignScale(a, common), alignScale(b, common)
		digits, scale := precision(common)+1, Scale(common)
		if op == "//" {
			scale = 0
		}
		e.Type, e.CanFail = DecimalType(digits, scale), digits > MaxDigits
	}
	e.CanFail = e.CanFail || k.divides && !isNonZero(b)
	e.args, e.kernel = []*Expr{a, b}, integerKernel(k, e.Type, checked)
	return e.seal(), nil
}

// operand gives a literal its type beside another operand. Beside a decimal it keeps
// its own digits, so that a product has no more of them than it needs.
func operand(e, beside *Expr) *Expr {
	if e.adapts() && !e.value.null && isDecimal(beside.Type) {
		if value, ok := e.value.asDecimal(); ok {
			return literal(value, e.leaf)
		}
	}
	switch {
	case isDecimal(e.Type), IsFloat(e.Type) && beside.adapts() && arrow.IsInteger(beside.Type.ID()): // 1.0 + 2 is a float
		return e
	case e.Type.ID() == arrow.NULL && beside.Type.ID() == arrow.NULL:
		return nullOf(int64Type, e)
	}
	return adapt(e, beside.Type)
}

// integerResult returns the type of an operation on two integers, and whether a result may not fit it.
func integerResult(op string, a, b *Expr) (t arrow.DataType, overflows bool) {
	t, unsigned := int64Type, isUnsigned(a.Type) && isUnsigned(b.Type)
	if unsigned {
		t = uint64Type
	}
	if operators[op].divides && b.op == ast.Literal && b.value.integer.Hi == 0 && (unsigned || a.Type.ID() != arrow.UINT64) {
		return t, false // a positive divisor only shrinks
	}
	return t, bitWidth(a.Type) > 32 || bitWidth(b.Type) > 32 || unsigned && op == "-"
}

// alignScale gives e the scale of a decimal type, in as many of 128 bits as that takes.
func alignScale(e *Expr, t arrow.DataType) *Expr {
	if Scale(e.Type) == Scale(t) {
		return e
	}
	up, _ := ratio(e.Type, t)
	return rescale(e, t, up, unbounded)
}

func isNonZero(e *Expr) bool { return e.op == ast.Literal && e.value.integer != kernels.Int128{} }

// inFloats computes in float64. Unless an operand is a float already, a zero divisor is an error.
func inFloats(op string, a, b *Expr) *Expr {
	k, refusesZero := operators[op], !IsFloat(a.Type) && !IsFloat(b.Type)
	return (&Expr{
		Type: float64Type, op: op, detail: fmt.Sprint(refusesZero), args: []*Expr{toFloat64(a), toFloat64(b)},
		CanFail: refusesZero && !isNonZero(b), slow: k.divides && op != "/",
		kernel: func(c *call) error {
			if refusesZero && c.anyZero(c.inputs[1]) {
				return batch.ErrDivideByZero
			}
			k.float(batch.Make[float64](c.out, batch.Float64, c.n), c.inputs[0].Float64s(), c.inputs[1].Float64s())
			return nil
		},
	}).seal()
}
