package kernels

import "math/bits"

// A Divisor divides by one positive number, with a multiplication.
type Divisor struct {
	By         int64
	reciprocal uint64
	shift      int
}

// NewDivisor returns the divisor of a positive number.
func NewDivisor(by int64) Divisor {
	shift := bits.Len64(uint64(by - 1))
	scale := uint64(1) << shift
	quotient, remainder := bits.Div64(scale>>1, scale<<63, uint64(by)) // 2^(63+shift) / by
	return Divisor{by, quotient + min(remainder, 1), shift}
}

// Floor returns the quotient that is rounded down, and the remainder, which is not negative.
func (d Divisor) Floor(v int64) (quotient, remainder int64) {
	sign := v >> 63
	high, _ := bits.Mul64(uint64(v^sign)<<1, d.reciprocal)
	quotient = int64(high>>(d.shift&63)) ^ sign
	return quotient, v - quotient*d.By
}
