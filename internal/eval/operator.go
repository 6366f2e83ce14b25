package eval

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// An operator computes in 64 bits, and a vector for which that fails is done again in 128.
type operator struct {
	narrow  func(dst, a, b []int64) (fits bool)
	wide    func(a, b kernels.Int128) (result kernels.Int128, fits bool)
	float   func(dst, a, b []float64)
	divides bool
}

var operators = map[string]operator{
	"+": {narrow: kernels.Add, wide: kernels.Int128.Add, float: kernels.AddFloat},
	"-": {narrow: kernels.Subtract, wide: kernels.Int128.Sub, float: kernels.SubtractFloat},
	"*": {narrow: kernels.Multiply, wide: kernels.Int128.Mul, float: kernels.MultiplyFloat},
	"/": {float: kernels.DivideFloat, divides: true},
	"//": {narrow: quotients, float: floatQuotients, divides: true, wide: func(a, b kernels.Int128) (kernels.Int128, bool) {
		quotient, _ := a.QuoRem(b)
		return quotient, true
	}},
	"%": {narrow: remainders, float: floatRemainders, divides: true, wide: func(a, b kernels.Int128) (kernels.Int128, bool) {
		_, remainder := a.QuoRem(b)
		return remainder, true
	}},
}

// In quotients and remainders, a zero divisor is under a NULL.
func quotients(dst, a, b []int64) bool {
	for i, divisor := range b {
		if divisor == -1 && a[i] == math.MinInt64 {
			return false
		}
		if divisor != 0 {
			dst[i] = a[i] / divisor
		}
	}
	return true
}

func remainders(dst, a, b []int64) bool {
	for i, divisor := range b {
		if divisor != 0 {
			dst[i] = a[i] % divisor
		}
	}
	return true
}

func floatQuotients(dst, a, b []float64) {
	for i := range dst {
		dst[i] = math.Trunc(a[i] / b[i])
	}
}

func floatRemainders(dst, a, b []float64) {
	for i := range dst {
		dst[i] = math.Mod(a[i], b[i])
	}
}

// An excess says what becomes of a result that its type does not hold.
type excess uint8

const (
	checked    excess = iota // it is an overflow
	unbounded                // it is an overflow only past 128 bits
	saturating               // past 128 bits, it becomes the nearest value within them
)

// integerKernel applies an operator to values that are held in integers, giving the type t.
func integerKernel(k operator, t arrow.DataType, policy excess) kernel {
	kind, lo, hi := batch.KindOf(t), kernels.MinInt128, kernels.MaxInt128
	switch {
	case policy == checked && kind == batch.Int128:
		lo, hi = Limits(DecimalType(MaxDigits, 0))
	case policy == checked:
		lo, hi = Limits(t)
	case policy == unbounded: // the greatest value stands for a factor that is greater still; see [ratio]
		hi, _ = hi.Sub(one)
		lo = hi.Neg()
	}
	anyInt64 := within(kernels.Wide(int64(math.MinInt64)), lo, hi)
	return func(c *call) error {
		if k.divides && c.anyZero(c.inputs[1]) {
			return batch.ErrDivideByZero
		}
		out := batch.Scratch(c.arena, &c.integers, c.n)
		left, right := c.inputs[0], c.inputs[len(c.inputs)-1] // the same, for a function of one
		a, narrowA := left.Int64s()
		if b, narrowB := right.Int64s(); narrowA && narrowB && k.narrow(out, a, b) {
			least, greatest := int64(0), int64(0)
			if !anyInt64 {
				least, greatest = kernels.MinMax(out, nil)
			}
			if within(kernels.Wide(least), lo, hi) && within(kernels.Wide(greatest), lo, hi) {
				c.out.SetIntegers(kind, out)
				return nil
			}
		}

		wideA, wideB, wide := left.Int128s(), right.Int128s(), c.wide()
		for i := range wide {
			if wide[i] = (kernels.Int128{}); !c.counts(i) {
				continue
			}
			result, fits := k.wide(wideA[i], wideB[i])
			switch {
			case fits && within(result, lo, hi):
			case policy != saturating:
				return fmt.Errorf("%w: a result does not fit %s", batch.ErrOverflow, t)
			case wideA[i].Hi < 0:
				result = lo
			default:
				result = hi
			}
			wide[i] = result
		}
		c.settleWide(kind)
		return nil
	}
}

// anyZero reports whether a divisor is zero in a row that counts.
func (c *call) anyZero(divisor *batch.Vector) bool {
	zeros := markZeros(c.mask(), divisor)
	zeros.And(c.valid)
	return zeros.Count() > 0
}

// markZeros marks the numbers that are zero, and returns the mask.
func markZeros(zeros kernels.Mask, v *batch.Vector) kernels.Mask {
	switch v.Kind {
	case batch.Int128:
		clear(zeros)
		for i, value := range v.Int128s() {
			if value == (kernels.Int128{}) {
				zeros.Set(i)
			}
		}
	case batch.Uint64:
		kernels.InRange(zeros, batch.Values[uint64](v), 0, 0, nil)
	default:
		batch.InRange(zeros, v, 0, 0)
	}
	return zeros
}
