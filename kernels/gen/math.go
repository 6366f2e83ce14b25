package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// The modes of a rounding, without an exception for a result that is not exact.
const toEven, down, up, toZero = U8(8), U8(9), U8(10), U8(11)

const (
	ln2High = 2977044471.0 / (1 << 32)
	ln2Low  = math.Ln2 - ln2High
	// The low bits of wholeBias plus a small whole number are that number.
	wholeBias = 0x1.8p52
)

func (s isa) mathematics() {
	function := func(field, twin string, f func(x vec) vec) {
		s.routine(field, twin, func() {
			dst, a := values("dst", 8), values("a", 8)
			loop(s.lanes(8), func() { VMOVUPS(f(s.load(a.at(0))), dst.at(0)) }, dst, a)
		})
	}
	function("sqrt", "[Sqrt]", func(x vec) vec { return s.apply(VSQRTPD, x) })
	function("floor", "[Floor]", func(x vec) vec { return s.whole(down, x) })
	function("ceil", "[Ceil]", func(x vec) vec { return s.whole(up, x) })
	function("trunc", "[Trunc]", func(x vec) vec { return s.whole(toZero, x) })
	function("round", "[Round]", func(x vec) vec {
		return s.whole(toZero, s.plus(x, s.xor(s.float(0.5-0x1p-54), s.and(s.float(math.Copysign(0, -1)), x))))
	})
	function("exp", "[Exp]", s.exp)
	function("log", "[Log]", s.log)
}

func (s isa) float(f float64) vec { return s.stored(math.Float64bits(f)) }

func (s isa) plus(a, b vec) vec  { return s.apply(VADDPD, b, a) }
func (s isa) minus(a, b vec) vec { return s.apply(VSUBPD, b, a) }
func (s isa) times(a, b vec) vec { return s.apply(VMULPD, b, a) }

func (s isa) whole(mode U8, x vec) vec {
	if s == avx512 {
		return s.apply(VRNDSCALEPD, mode, x)
	}
	rounded := s.vec()
	VROUNDPD(mode, x, rounded)
	return rounded
}

func (s isa) exp(x vec) vec {
	k := s.whole(toEven, s.times(x, s.float(math.Log2E)))
	r := s.minus(s.minus(x, s.times(k, s.float(ln2High))), s.times(k, s.float(ln2Low)))
	factorial := 6227020800.0
	sum := s.float(1 / factorial)
	for n := 13.0; n > 2; n-- {
		factorial /= n
		sum = s.plus(s.times(sum, r), s.float(1/factorial))
	}
	fraction := s.plus(s.plus(s.times(sum, s.times(r, r)), r), s.float(1))
	return s.apply(VPADDQ, s.apply(VPSLLQ, U8(52), s.plus(k, s.float(wholeBias))), fraction)
}

func (s isa) log(x vec) vec {
	// The exponent has the bias of a float, since AVX2 shifts only without sign.
	biased := s.apply(VPSRLQ, U8(52), s.apply(VPADDQ, s.float(1), s.apply(VPSUBQ, s.float(1/math.Sqrt2), x)))
	k := s.minus(s.apply(VPADDQ, biased, s.float(wholeBias)), s.float(wholeBias+1023))
	f := s.minus(s.apply(VPADDQ, s.float(1), s.apply(VPSUBQ, s.apply(VPSLLQ, U8(52), biased), x)), s.float(1))
	ratio := s.apply(VDIVPD, s.plus(f, s.float(2)), f)
	square := s.times(ratio, ratio)
	sum := s.times(s.float(2.0/21), square)
	for n := 19.0; n > 1; n -= 2 {
		sum = s.times(s.plus(sum, s.float(2/n)), square)
	}
	half := s.times(s.times(f, f), s.float(0.5))
	small := s.plus(s.times(ratio, s.plus(half, sum)), s.times(k, s.float(ln2Low)))
	return s.plus(s.times(k, s.float(ln2High)), s.minus(f, s.minus(half, small)))
}
