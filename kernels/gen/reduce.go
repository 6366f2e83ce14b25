package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func (s isa) reductions() {
	s.routine("sum", "[Sum]", func() { s.sum(s.everyRow) })
	s.routine("sumMasked", "[Sum]", func() { s.sum(s.markedRows) })
	s.routine("sumFloat", "[SumFloat]", func() { s.sumFloat(s.everyRow) })
	s.routine("sumFloatMasked", "[SumFloat]", func() { s.sumFloat(s.markedRows) })
	s.routine("minMax32", "[MinMax]", func() { s.minMax(4) })
	s.routine("minMax64", "[MinMax]", func() { s.minMax(8) })
}

// A feed hands body each vector of a, with a number below 4 that picks an accumulator.
type feed func(body func(i int, v vec))

func (s isa) everyRow(body func(i int, v vec)) {
	a := values("a", 8)
	s.eachVector(func(row int) { body(row/s.lanes(8), s.load(a.at(row))) }, a)
}

// markedRows is a feed in which the rows that the mask b leaves out are zero.
func (s isa) markedRows(body func(i int, v vec)) {
	a, mask := values("a", 8), bitmask("b")
	if s == avx512 {
		s.eachVector(func(row int) {
			k, v := K(), s.vec()
			KMOVB(mask.at(row), k)
			VMOVUPD_Z(a.at(row), k, v)
			body(row/8, v)
		}, a, mask)
		return
	}
	toSign, zero := s.spread(0x30313233), s.zero()
	var bits vec
	s.eachVector(func(row int) {
		if row == 0 {
			bits = s.apply(VPSLLVQ, toSign, s.apply(VPBROADCASTW, mask.at(0)))
		}
		v := s.vec()
		VBLENDVPD(s.apply(VPSLLQ, U8(12-row), bits), a.at(row), zero, v)
		body(row/4, v)
	}, a, mask)
}

// sum returns the wrapped sum, and the sum of the top halves with their sign bits flipped.
func (s isa) sum(rows feed) {
	wrapped, tops, sign := s.zero(), s.zero(), s.constant(8, 1<<63)
	rows(func(_ int, v vec) {
		VPADDQ(v, wrapped, wrapped)
		VPADDQ(s.apply(VPSRLQ, U8(32), s.xor(sign, v)), tops, tops)
	})
	s.fold("r", s.binary(VPADDQ), wrapped)
	s.fold("s", s.binary(VPADDQ), tops)
}

func (s isa) sumFloat(rows feed) {
	sums, add := []vec{s.zero(), s.zero(), s.zero(), s.zero()}, s.binary(VADDPD)
	rows(func(i int, v vec) { VADDPD(v, sums[i], sums[i]) })
	s.fold("r", add, add(add(sums[0], sums[1]), add(sums[2], sums[3])))
}

// minMax returns the least and the greatest of a. For 4 bytes, each result holds two candidates.
func (s isa) minMax(width int) {
	least, greatest := s.binary(VPMINSD), s.binary(VPMAXSD)
	switch {
	case width == 8 && s == avx512:
		least, greatest = s.binary(VPMINSQ), s.binary(VPMAXSQ)
	case width == 8:
		choose := func(a, b, ifGreater, otherwise vec) vec {
			v := s.vec()
			VBLENDVPD(s.apply(VPCMPGTQ, b, a), ifGreater, otherwise, v)
			return v
		}
		least = func(a, b vec) vec { return choose(a, b, b, a) }
		greatest = func(a, b vec) vec { return choose(a, b, a, b) }
	}
	a, lanes := values("a", width), s.lanes(width)
	low, high := s.load(a.at(0)), s.load(a.at(0))
	ahead, prefetch := lookAhead(a, 4*lanes)
	loop(4*lanes, func() {
		prefetch()
		p, q, r, t := s.load(a.at(0)), s.load(a.at(lanes)), s.load(a.at(2*lanes)), s.load(a.at(3*lanes))
		VMOVUPS(least(low, least(least(p, q), least(r, t))), low)
		VMOVUPS(greatest(high, greatest(greatest(p, q), greatest(r, t))), high)
	}, a, ahead)
	s.fold("r", least, low)
	s.fold("s", greatest, high)
}
