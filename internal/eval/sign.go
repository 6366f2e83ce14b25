package eval

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/kernels"
)

// signed declares neg, abs or sign, of a number or a duration.
func signed(k operator, floats func(dst, values []float64)) binding {
	return func(op string, args []*Expr) (*Expr, error) {
		if familyOf(args[0].Type) != duration {
			if err := accept(args, aNumber); err != nil {
				return nil, err
			}
		}
		from := args[0].Type
		t := from
		switch {
		case IsFloat(from):
			return onFloat(floats)(op, args)
		case op == "abs" && isUnsigned(from):
			t = uint64Type
		case op == "sign" || arrow.IsInteger(from.ID()):
			t = int64Type
		}
		canFail := op != "sign" && t != uint64Type && !isDecimal(t) && bitWidth(from) == 64
		return (&Expr{Type: t, op: op, args: args, CanFail: canFail, kernel: integerKernel(k, t, checked)}).seal(), nil
	}
}

// The operators of one operand.
var (
	negation = operator{
		narrow: exceptLeast(func(dst, values []int64) {
			for i, v := range values {
				dst[i] = -v
			}
		}),
		wide: func(a, _ kernels.Int128) (kernels.Int128, bool) { return a.Neg(), true },
	}
	magnitude = operator{
		narrow: exceptLeast(func(dst, values []int64) {
			for i, v := range values {
				dst[i] = v ^ v>>63 - v>>63
			}
		}),
		wide: func(a, _ kernels.Int128) (kernels.Int128, bool) {
			if a.Hi < 0 {
				return a.Neg(), true
			}
			return a, true
		},
	}
	signum = operator{
		narrow: exceptLeast(each(func(v int64) int64 { return v>>63 | int64(uint64(-v)>>63) })),
		wide: func(a, _ kernels.Int128) (kernels.Int128, bool) {
			return kernels.Wide(int8(a.Compare(kernels.Int128{}))), true
		},
	}
)

// exceptLeast leaves to 128 bits the one value that has no opposite in 64.
func exceptLeast(loop func(dst, values []int64)) func(dst, a, b []int64) bool {
	return func(dst, values, _ []int64) bool {
		loop(dst, values)
		least, _ := kernels.MinMax(values, nil)
		return least != math.MinInt64
	}
}

func negateFloats(dst, values []float64) {
	for i, f := range values {
		dst[i] = -f
	}
}

func absFloats(dst, values []float64) {
	for i, f := range values {
		dst[i] = math.Abs(f)
	}
}

func floatSign(f float64) float64 {
	if f == 0 || math.IsNaN(f) {
		return f
	}
	return math.Copysign(1, f)
}
