package eval

import (
	"fmt"
	"math"

	"github.com/volley-arrow/volley/batch"
)

// maxRoundDigits is as far as float64 reaches on either side of the point.
const maxRoundDigits = 308

// rounder declares a rounding to whole numbers, or to as many digits after the point as a literal says.
func rounder(mode rounding, whole func(dst, values []float64)) binding {
	return func(op string, args []*Expr) (*Expr, error) {
		if err := accept(args, aNumber, anInteger); err != nil {
			return nil, err
		}
		var wanted int64
		if len(args) > 1 {
			wanted, _ = args[1].value.integer.Int64()
		}
		if wanted < -maxRoundDigits || wanted > maxRoundDigits {
			return nil, fmt.Errorf("the digits must be from %d to %d", -maxRoundDigits, maxRoundDigits)
		}
		from, digits := args[0].Type, int(wanted)
		if IsFloat(from) {
			return (&Expr{Type: float64Type, op: op, args: args, scalars: true, slow: true, kernel: func(c *call) error {
				roundFloats(batch.Make[float64](c.out, batch.Float64, c.n), c.inputs[0].Float64s(), digits, whole)
				return nil
			}}).seal(), nil
		}
		t, scale := int64Type, Scale(from)
		if digits = min(digits, scale); isDecimal(from) {
			kept := min(scale, max(digits, 0))
			t = DecimalType(precision(from)-(scale-kept)+min(scale-digits, 1), kept)
		} else if isUnsigned(from) {
			t = uint64Type
		}
		e := newScaling(t, powerOfTen(scale-digits), powerOfTen(Scale(t)-digits), mode, errRange).from(from)
		e.Type, e.op, e.args, e.scalars = t, op, args, true
		return e.seal(), nil
	}
}

func roundFloats(dst, values []float64, digits int, whole func(dst, values []float64)) {
	if digits == 0 {
		whole(dst, values)
		return
	}
	up, down := math.Pow10(max(digits, 0)), math.Pow10(max(-digits, 0))
	for i, f := range values {
		if dst[i] = f * up; digits < 0 {
			dst[i] = f / down
		}
	}
	whole(dst, dst)
	for i, f := range dst {
		if dst[i] = f * down / up; math.Abs(f) >= 1<<52 { // it has no such digits to lose
			dst[i] = values[i]
		}
	}
}
