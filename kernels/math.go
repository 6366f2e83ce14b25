package kernels

import "math"

// The functions here give the same bits on every instruction set, and at every place in a slice.
// That is why the twins convert each product, which keeps a compiler from fusing it with a sum.

// finish runs a routine of one operand, and returns the rows that it left.
func finish(f routine, dst, values []float64) (left, from []float64) {
	n := len(values)
	done, _, _ := f.run(first(dst, n), first(values, n), nil, nil, n, 0, 0)
	return dst[done:n], values[done:]
}

// Sqrt sets dst to the square roots of the values. Like the functions after it, it may work in place.
func Sqrt(dst, values []float64) {
	dst, values = finish(active.Load().sqrt, dst, values)
	for i, v := range values {
		dst[i] = math.Sqrt(v)
	}
}

// Floor rounds down.
func Floor(dst, values []float64) {
	dst, values = finish(active.Load().floor, dst, values)
	for i, v := range values {
		dst[i] = math.Floor(v)
	}
}

// Ceil rounds up.
func Ceil(dst, values []float64) {
	dst, values = finish(active.Load().ceil, dst, values)
	for i, v := range values {
		dst[i] = math.Ceil(v)
	}
}

// Trunc rounds toward zero.
func Trunc(dst, values []float64) {
	dst, values = finish(active.Load().trunc, dst, values)
	for i, v := range values {
		dst[i] = math.Trunc(v)
	}
}

// Round rounds half away from zero.
func Round(dst, values []float64) {
	dst, values = finish(active.Load().round, dst, values)
	for i, v := range values {
		dst[i] = math.Trunc(v + math.Copysign(0.5-0x1p-54, v))
	}
}

// ln2High has so few bits that its product with an exponent is exact, and ln2Low is the rest of ln 2.
const (
	ln2High = 2977044471.0 / (1 << 32)
	ln2Low  = math.Ln2 - ln2High
)

// Exp gives the exponential function, to within a unit in the last place. dst must not overlap the values.
func Exp(dst, values []float64) {
	left, from := finish(active.Load().exp, dst, values)
	for i, x := range from {
		// x is k·ln 2 + r, and a Taylor series gives exp(r).
		k := math.RoundToEven(x * math.Log2E)
		r, sum := x-float64(k*ln2High)-float64(k*ln2Low), 0.0
		for _, coefficient := range expSeries {
			sum = float64(sum*r) + coefficient
		}
		left[i] = math.Float64frombits(math.Float64bits(float64(sum*float64(r*r))+r+1) + uint64(int64(k))<<52)
	}
	outside(dst, values, -700, 700, math.Exp)
}

var expSeries = [...]float64{
	1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320,
	1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2,
}

// Log is like [Exp], for the natural logarithm.
func Log(dst, values []float64) {
	left, from := finish(active.Load().log, dst, values)
	for i, x := range from {
		// x is 2^k·(1+f), with 1+f within a factor of √2 of 1, and ln(1+f) is 2·atanh(s).
		exponent := int64(math.Float64bits(x)-math.Float64bits(1/math.Sqrt2)) >> 52
		k, f := float64(exponent), math.Float64frombits(math.Float64bits(x)-uint64(exponent)<<52)-1
		s, sum := f/(f+2), 0.0
		for _, coefficient := range logSeries {
			sum = float64((sum + coefficient) * float64(s*s))
		}
		half := float64(float64(f*f) * 0.5)
		left[i] = float64(k*ln2High) + (f - (half - (float64(s*(half+sum)) + float64(k*ln2Low))))
	}
	outside(dst, values, 0x1p-1022, math.MaxFloat64, func(x float64) float64 {
		if x > 0 && x < 1 {
			return math.Log(x*0x1p64) - 64*math.Ln2
		}
		return math.Log(x)
	})
}

var logSeries = [...]float64{2.0 / 21, 2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3}

// outside applies f to the values that are not from lo to hi.
func outside(dst, values []float64, lo, hi float64, f func(float64) float64) {
	for i, x := range values {
		if !(lo <= x && x <= hi) {
			dst[i] = f(x)
		}
	}
}
