package eval

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/kernels"
)

// An operator computes in 64 bits, and a vector for which that fails is done again in 128.
type operator struct {
	narrow  func(dst, a, b []int64) bool
	wide    func(a, b kernels.Int128) (kernels.Int128, bool)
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

// operand gives a literal its type beside another operand. Beside a decimal it keeps
// its own digits, so that a product has no more of them than it needs.
func operand(e *Expr, beside arrow.DataType) *Expr {
	if e.adapts() && !e.value.null && isDecimal(beside) {
		if value, ok := e.value.asDecimal(); ok {
			return literal(value, e.leaf)
		}
	}
	if beside.ID() == arrow.NULL && e.Type.ID() == arrow.NULL {
		beside = int64Type
	}
	if isDecimal(e.Type) {
		return e
	}
	return adapt(e, beside)
}

func bindArithmetic(op string, args []*Expr) (*Expr, error) {
	a, b := args[0], args[1]
	if isTemporal(a.Type) || isTemporal(b.Type) {
		return bindTemporal(op, a, b)
	}
	if !a.adapts() || !b.adapts() || !IsFloat(a.Type) || !arrow.IsInteger(b.Type.ID()) { // 1.0 + 2 is a float
		a = operand(a, b.Type)
	}
	if !a.adapts() || !b.adapts() || !IsFloat(b.Type) || !arrow.IsInteger(a.Type.ID()) {
		b = operand(b, a.Type)
	}
	if !isNumber(a.Type) || !isNumber(b.Type) {
		return nil, fmt.Errorf("%s needs numbers, not %s and %s", op, a.Type, b.Type)
	}
	k := operators[op]
	e := &Expr{op: op, slow: k.divides && op != "/"}
	if exact := IsExact(a.Type) && IsExact(b.Type); !exact || op == "/" {
		e.Type, e.args, e.CanFail = float64Type, []*Expr{toFloat64(a), toFloat64(b)}, exact && !isNonZero(b)
		e.kernel, e.detail = floatKernel(k, exact), fmt.Sprint(exact)
		return e.seal(), nil
	}

	switch digitsA, digitsB := precision(a.Type), precision(b.Type); {
	case !isDecimal(a.Type) && !isDecimal(b.Type):
		unsigned, small := isUnsigned(a.Type) && isUnsigned(b.Type), bitWidth(a.Type) <= 32 && bitWidth(b.Type) <= 32
		e.Type, e.CanFail = int64Type, !small || unsigned && op == "-"
		if unsigned {
			e.Type = uint64Type
		}
		if k.divides && b.op == ast.Literal && b.value.integer.Hi == 0 && (unsigned || a.Type.ID() != arrow.UINT64) {
			e.CanFail = false // a positive divisor only shrinks
		}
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

// alignScale gives e the scale of a decimal type, in as many of 128 bits as that takes.
func alignScale(e *Expr, t arrow.DataType) *Expr {
	if Scale(e.Type) == Scale(t) {
		return e
	}
	up, _ := ratio(e.Type, t)
	return rescale(e, t, up, unbounded)
}

func isNonZero(e *Expr) bool { return e.op == ast.Literal && e.value.integer != kernels.Int128{} }

func floatKernel(k operator, refuseZero bool) kernel {
	return func(c *call) error {
		if refuseZero && c.anyZero(c.inputs[1]) {
			return batch.ErrDivideByZero
		}
		k.float(batch.Make[float64](c.out, batch.Float64, c.n), c.inputs[0].Float64s(), c.inputs[1].Float64s())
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

// An excess says what becomes of a result that its type does not hold.
type excess uint8

const (
	checked    excess = iota // it is an overflow
	unbounded                // it is an overflow only past 128 bits
	saturating               // past 128 bits, it becomes the nearest value within them
)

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
