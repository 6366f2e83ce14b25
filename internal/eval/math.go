package eval

import (
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// each returns the loop that applies a function. One that is cheaper than a call deserves a loop of its own.
func each[T kernels.Number](f func(T) T) func(dst, values []T) {
	return func(dst, values []T) {
		for i, v := range values[:len(dst)] {
			dst[i] = f(v)
		}
	}
}

// pairwise is like each, for a function of two.
func pairwise[T kernels.Number](f func(a, b T) T) func(dst, a, b []T) {
	return func(dst, a, b []T) {
		a, b = a[:len(dst)], b[:len(dst)]
		for i := range dst {
			dst[i] = f(a[i], b[i])
		}
	}
}

// onFloat declares a function of a number, which is computed in float64 and cannot fail.
func onFloat(loop func(dst, values []float64)) binding {
	return onFloats(func(dst, values, _ []float64) { loop(dst, values) })
}

// onFloats is like onFloat, for a function of two.
func onFloats(loop func(dst, a, b []float64)) binding {
	return func(op string, args []*Expr) (*Expr, error) {
		if err := accept(args, aFloat); err != nil {
			return nil, err
		}
		return (&Expr{Type: float64Type, op: op, args: args, slow: true, kernel: func(c *call) error {
			a := c.inputs[0].Float64s()
			b := a
			if len(c.inputs) > 1 {
				b = c.inputs[1].Float64s()
			}
			loop(batch.Make[float64](c.out, batch.Float64, c.n), a, b)
			return nil
		}}).seal(), nil
	}
}

// floatBetween declares a test for the numbers from lo to hi, NaN being the greatest.
func floatBetween(lo, hi float64) binding {
	return func(op string, args []*Expr) (*Expr, error) {
		if err := accept(args, aFloat); err != nil {
			return nil, err
		}
		return (&Expr{Type: boolType, op: op, args: args, kernel: func(c *call) error {
			batch.InRange(c.out.MakeBits(c.n), c.inputs[0], kernels.FloatWord(lo), kernels.FloatWord(hi))
			return nil
		}}).seal(), nil
	}
}

func bindPow(op string, args []*Expr) (*Expr, error) {
	e, err := onFloats(pairwise(math.Pow))(op, args)
	if err != nil {
		return nil, err
	}
	general := e.kernel
	e.kernel = func(c *call) error {
		exponents := c.inputs[1].Float64s()
		if !args[1].constant || !(math.Abs(exponents[0]) <= 64) {
			return general(c)
		}
		out := batch.Make[float64](c.out, batch.Float64, c.n)
		power(out, batch.View[float64](batch.Scratch(c.arena, &c.more, c.n)), c.inputs[0].Float64s(), exponents[0])
		return nil
	}
	return e, nil
}

// power raises all values to one exponent: to its whole part by multiplying, and to the rest by way of logarithms.
func power(dst, spare, values []float64, exponent float64) {
	whole, fraction := math.Modf(math.Abs(exponent))
	switch fraction {
	case 0:
		kernels.Fill(dst, 1)
	case 0.5:
		kernels.Sqrt(dst, values)
	default:
		kernels.Log(spare, values)
		kernels.Fill(dst, fraction)
		kernels.MultiplyFloat(spare, spare, dst)
		kernels.Exp(dst, spare)
	}
	for n, factor := int(whole), values; n > 0; n, factor = n/2, spare {
		if n%2 == 1 {
			kernels.MultiplyFloat(dst, dst, factor)
		}
		kernels.MultiplyFloat(spare, factor, factor)
	}
	for i, f := range dst {
		if size := math.Abs(f); !(size >= 0x1p-1000 && size <= 0x1p1000) {
			dst[i] = math.Pow(values[i], exponent)
		} else if exponent < 0 {
			dst[i] = 1 / f
		}
	}
}
