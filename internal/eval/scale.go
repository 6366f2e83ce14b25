package eval

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A rounding says where a quotient goes that is not whole.
type rounding uint8

const (
	halfAway rounding = iota // to the nearest, and from zero in a tie
	downward
	upward
	toZero
)

// A scaling divides integers, rounds, multiplies, and checks the result against a type.
type scaling struct {
	down, up kernels.Int128
	mode     rounding
	kind     batch.Kind
	lo, hi   kernels.Int128
	cause    error
}

// scaled returns the unsealed conversion between two types of a family that is held in integers.
func scaled(from, to arrow.DataType, mode rounding, cause error) *Expr {
	up, down := ratio(from, to)
	return newScaling(to, down, up, mode, cause).from(from)
}

func newScaling(to arrow.DataType, down, up kernels.Int128, mode rounding, cause error) scaling {
	if down == kernels.MaxInt128 && mode == halfAway { // it stands for more than twice any value
		mode = toZero
	}
	lo, hi := Limits(to)
	return scaling{down, up, mode, batch.KindOf(to), lo, hi, cause}
}

// from returns the unsealed operation on a type, which can fail only if a limit of that type does.
func (s scaling) from(t arrow.DataType) *Expr {
	lo, hi := Limits(t)
	_, least := s.wide(lo)
	_, greatest := s.wide(hi)
	e := &Expr{kernel: s.run, CanFail: !least || !greatest, slow: s.down != one}
	if !e.CanFail && s.down == one && s.up == one && s.kind == batch.KindOf(t) {
		e.kernel = passOn
	}
	return e
}

func (s scaling) wide(v kernels.Int128) (result kernels.Int128, fits bool) {
	if s.down != one {
		quotient, remainder := v.QuoRem(s.down)
		step := one
		if v.Hi < 0 {
			step, remainder = one.Neg(), remainder.Neg()
		}
		rest, _ := s.down.Sub(remainder)
		outward := s.mode == upward && v.Hi >= 0 || s.mode == downward && v.Hi < 0
		if v = quotient; outward && remainder != (kernels.Int128{}) || s.mode == halfAway && remainder.Compare(rest) >= 0 {
			v, _ = v.Add(step)
		}
	}
	v, fits = v.Mul(s.up)
	return v, fits && within(v, s.lo, s.hi)
}

func (s scaling) run(c *call) error {
	if s.narrow(c) {
		return nil
	}
	values, out := c.inputs[0].Int128s(), c.wide()
	for i, v := range values {
		var fits bool
		if out[i], fits = s.wide(v); !fits {
			c.reject(i, s.cause)
		}
	}
	c.settleWide(s.kind)
	return nil
}

// narrow computes in 64 bits, if the least and the greatest value show that no row fails.
func (s scaling) narrow(c *call) bool {
	values, ok := c.inputs[0].Int64s()
	down, downFits := s.down.Int64()
	up, upFits := s.up.Int64()
	if !ok || !downFits || !upFits {
		return false
	}
	lo, hi := kernels.MinMax(values, c.inputs[0].Ahead)
	for _, limit := range [2]int64{lo, hi} {
		result, fits := s.wide(kernels.Wide(limit))
		if _, narrow := result.Int64(); !fits || !narrow || limit == math.MinInt64 || limit > math.MaxInt64-(down-1) {
			return false
		}
	}
	if down != 1 || up != 1 {
		// Rounding is adding something less than the divisor, which may depend on the sign, and rounding down.
		bias := [...][2]int64{halfAway: {down / 2, (down - 1) / 2}, downward: {0, 0}, upward: {down - 1, down - 1}, toZero: {0, down - 1}}[s.mode]
		out := batch.Scratch(c.arena, &c.integers, c.n)
		if divisor := kernels.NewDivisor(down); lo >= 0 && up == 1 {
			dividePositive(out, values, divisor, bias[0])
		} else {
			divideAndScale(out, values, divisor, bias[0], bias[1], up)
		}
		values = out
	}
	c.out.SetIntegers(s.kind, values)
	return true
}

// dividePositive is divideAndScale for the usual case. The mask shows the compiler that there is no sign to handle.
func dividePositive(dst, values []int64, down kernels.Divisor, bias int64) {
	for i, v := range values[:len(dst)] {
		dst[i], _ = down.Floor((v + bias) & math.MaxInt64)
	}
}

func divideAndScale(dst, values []int64, down kernels.Divisor, bias, negativeBias, up int64) {
	for i, v := range values[:len(dst)] {
		quotient, _ := down.Floor(v + bias + (negativeBias-bias)&(v>>63))
		dst[i] = quotient * up
	}
}
