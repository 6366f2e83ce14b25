package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s isa) comparisons() {
	for _, width := range []int{1, 2, 4, 8} {
		s.routine(fmt.Sprint("inRange", 8*width), "[InRange]", func() { s.inRange(width) })
	}
	s.routine("inRangeF32", "[InRangeFloat]", func() { s.inRangeFloat(4, VCMPPS) })
	s.routine("inRangeF64", "[InRangeFloat]", func() { s.inRangeFloat(8, VCMPPD) })
	s.routine("less32", "[Less]", func() { s.comparePairs(4, VPCMPGTD) })
	s.routine("less64", "[Less]", func() { s.comparePairs(8, VPCMPGTQ) })
	s.routine("equal32", "[Equal]", func() { s.comparePairs(4, VPCMPEQD) })
	s.routine("equal64", "[Equal]", func() { s.comparePairs(8, VPCMPEQQ) })
}

// inRange tests a-x <= y without sign, as a signed comparison with both top bits flipped.
func (s isa) inRange(width int) {
	a, sign := values("a", width), s.constant(width, 1<<(8*width-1))
	subtract := byWidth(width, VPSUBB, VPSUBW, VPSUBD, VPSUBQ)
	greater := byWidth(width, VPCMPGTB, VPCMPGTW, VPCMPGTD, VPCMPGTQ)
	low, span := s.xor(sign, s.broadcast(width, param("x"))), s.xor(sign, s.broadcast(width, param("y")))
	s.maskLoop(width, true, func(row int) reg.GPVirtual {
		return s.compare(width, greater, span, s.apply(subtract, low, s.load(a.at(row))))
	}, a)
}

// inRangeFloat tests x <= a <= y, which no NaN passes.
func (s isa) inRangeFloat(width int, compare instruction) {
	const atLeast, atMost = U8(0x1d), U8(0x12)
	a, low, high := values("a", width), s.broadcast(width, param("x")), s.broadcast(width, param("y"))
	s.maskLoop(width, false, func(row int) reg.GPVirtual {
		v := s.load(a.at(row))
		if s == avx2 {
			return s.signs(width, s.and(s.apply(compare, atLeast, low, v), s.apply(compare, atMost, high, v)))
		}
		k := K()
		compare(atLeast, low, v, k)
		return s.compare(width, compare, atMost, high, v, k)
	}, a)
}

// comparePairs tests b op a.
func (s isa) comparePairs(width int, op instruction) {
	a, b := values("a", width), values("b", width)
	s.maskLoop(width, false, func(row int) reg.GPVirtual {
		return s.compare(width, op, a.at(row), s.load(b.at(row)))
	}, a, b)
}
