package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func (s isa) conversions() {
	convert := func(field string, width int, op instruction) {
		s.routine(field, "[Convert]", func() {
			dst, a := values("dst", 8), input("a", width)
			s.eachVector(func(row int) { VMOVUPS(s.apply(op, a.at(row)), dst.at(row)) }, dst, a)
		})
	}
	convert("widenI8", 1, VPMOVSXBQ)
	convert("widenI16", 2, VPMOVSXWQ)
	convert("widenI32", 4, VPMOVSXDQ)
	convert("widenU8", 1, VPMOVZXBQ)
	convert("widenU16", 2, VPMOVZXWQ)
	convert("widenU32", 4, VPMOVZXDQ)
	convert("floatI32", 4, VCVTDQ2PD)
	convert("floatF32", 4, VCVTPS2PD)
	if s == avx512 {
		convert("floatI64", 8, VCVTQQ2PD)
	}
	s.routine("narrow", "[Narrow]", s.narrow)
	s.routine("floatWords", "[FloatWords]", s.floatWords)
}

// floatWords negates the magnitudes of negative floats, and gives every NaN one word.
func (s isa) floatWords() {
	dst, a := values("dst", 8), values("a", 8)
	zero, noSign, infinity, nan := s.zero(), s.constant(8, 1<<63-1), s.constant(8, 0x7ff<<52), s.constant(8, 0x7ff8<<48)
	negative := func(v vec) vec { return s.apply(VPSUBQ, s.apply(VPSRLQ, U8(63), v), zero) }
	ahead, prefetch := lookAhead(a, 4*s.lanes(8))
	s.eachVector(func(row int) {
		if row == 0 {
			prefetch()
		}
		v := s.load(a.at(row))
		magnitude, sign := s.and(noSign, v), negative(v)
		word, isNaN := s.apply(VPSUBQ, sign, s.xor(sign, magnitude)), negative(s.apply(VPSUBQ, magnitude, infinity))
		VMOVUPS(s.xor(s.and(isNaN, s.xor(nan, word)), word), dst.at(row))
	}, dst, a, ahead)
}

// narrow keeps the low half of each 128-bit value. It returns zero if that loses nothing.
func (s isa) narrow() {
	dst, a, lost := values("dst", 8), values("a", 16), s.zero()
	inOrder := s.unzipper()
	ahead, prefetch := lookAhead(a, 4*s.lanes(8))
	s.eachVector(func(row int) {
		if row == 0 {
			prefetch()
		}
		first, second := s.load(a.at(row)), s.load(a.at(row+s.lanes(16)))
		low, high := s.apply(VPUNPCKLQDQ, second, first), s.apply(VPUNPCKHQDQ, second, first)
		VORPS(s.apply(VPADDQ, s.apply(VPSRLQ, U8(63), low), high), lost, lost)
		VMOVUPS(inOrder(low), dst.at(row))
	}, dst, a, ahead)
	s.fold("r", s.binary(VORPS), lost)
}

func (s isa) arithmetic() {
	s.routine("add", "[Add]", func() { s.integers(s.binary(VPADDQ)) })
	s.routine("subtract", "[Subtract]", func() { s.integers(s.binary(VPSUBQ)) })
	s.routine("multiply", "[Multiply]", func() {
		s.integers(func(b, a vec) vec { return s.multiply(s.factor(a), s.factor(b)) })
	})
	s.routine("addFloat", "[AddFloat]", func() { s.floats(VADDPD) })
	s.routine("subtractFloat", "[SubtractFloat]", func() { s.floats(VSUBPD) })
	s.routine("multiplyFloat", "[MultiplyFloat]", func() { s.floats(VMULPD) })
	s.routine("divideFloat", "[DivideFloat]", func() { s.floats(VDIVPD) })
}

// integers sets dst to op(b, a), wrapping. For each operand it returns the OR of v^(v+v),
// whose bit length is the width in two's complement of the widest value.
func (s isa) integers(op func(b, a vec) vec) {
	dst, a, b := values("dst", 8), input("a", 8), input("b", 8)
	widthA, widthB := s.zero(), s.zero()
	s.eachVector(func(row int) {
		left, right := s.load(a.at(row)), s.load(b.at(row))
		VORPS(s.xor(left, s.apply(VPADDQ, left, left)), widthA, widthA)
		VORPS(s.xor(right, s.apply(VPADDQ, right, right)), widthB, widthB)
		VMOVUPS(op(right, left), dst.at(row))
	}, dst, a, b)
	s.fold("r", s.binary(VORPS), widthA)
	s.fold("s", s.binary(VORPS), widthB)
}

func (s isa) floats(op instruction) {
	dst, a, b := values("dst", 8), input("a", 8), input("b", 8)
	s.eachVector(func(row int) {
		VMOVUPS(s.apply(op, b.at(row), s.load(a.at(row))), dst.at(row))
	}, dst, a, b)
}
