package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

const mergeStep = 32 // as kernels.RunGap

func (s isa) merging() {
	s.routine("makeItems", "[MakeItems]", s.makeItems)
	s.routine("itemNumbers", "[ItemNumbers]", s.itemNumbers)
	s.routine("merge", "a step of [MergeRuns]", avx2.merge) // wider vectors take more steps across lanes, and on Zen 4 a fifth more time
}

// makeItems has the base in x, and in y the shift, the bits and the first number, from bits 0, 8 and 16 on.
func (s isa) makeItems() {
	dst, a, base, y := values("dst", 8), values("a", 8), s.broadcast(8, param("x")), s.broadcast(8, param("y"))
	count := s.constant(8, 63)
	right, left := s.and(count, y), s.and(count, s.apply(VPSRLQ, U8(8), y))
	numbers, step := s.apply(VPADDQ, s.spread(0x0706050403020100), s.apply(VPSRLQ, U8(16), y)), s.constant(8, uint64(s.lanes(8)))
	s.eachVector(func(row int) {
		v := s.apply(VPSLLVQ, left, s.apply(VPSRLVQ, right, s.apply(VPSUBQ, base, s.load(a.at(row)))))
		VMOVUPS(s.apply(VORPS, numbers, v), dst.at(row))
		VPADDQ(step, numbers, numbers)
	}, dst, a)
}

// itemNumbers has the mask in x.
func (s isa) itemNumbers() {
	dst, a, mask, inOrder := values("dst", 4), values("a", 8), s.broadcast(4, param("x")), s.unzipper()
	loop(s.lanes(4), func() {
		low := s.apply(VSHUFPS, U8(0x88), a.at(s.lanes(8)), s.load(a.at(0)))
		VMOVUPS(s.and(mask, inOrder(low)), dst.at(0))
	}, dst, a)
}

// merge writes the least n items of a and b, and up to mergeStep-1 more.
//
// A step sets the next items of a beside those of b in reverse. The lesser of each pair are the least
// of all, and rise and then fall, so a bitonic network sorts them. The next step does not wait for that.
func (s isa) merge() {
	dst, a, b := values("dst", 8), param("a"), param("b")
	order := func(x, y vec) (lesser, greater vec) { return s.apply(VMINPD, x, y), s.apply(VMAXPD, x, y) }
	halves := func(x, y vec) (low, high vec) {
		low, high = YMM(), YMM()
		VINSERTF128(U8(1), y.AsX(), x, low)
		VPERM2F128(U8(0x31), y, x, high)
		return low, high
	}
	zip := func(x, y vec) (even, odd vec) { return s.apply(VUNPCKLPD, y, x), s.apply(VUNPCKHPD, y, x) }
	loop(mergeStep, func() {
		var items [mergeStep / 4]vec
		fromA := immediate(0)
		for i := range items {
			x, y := s.load(Mem{Base: a, Disp: 32 * i}), s.apply(VPERMQ, U8(0x1b), Mem{Base: b, Disp: 32 * (len(items) - 1 - i)})
			count := s.compare(8, VPCMPGTQ, x, y)
			POPCNTQ(count, count)
			ADDQ(count, fromA)
			items[i] = s.apply(VMINPD, x, y)
		}
		SHLQ(U8(3), fromA)
		ADDQ(U32(8*mergeStep), b)
		ADDQ(fromA, a)
		SUBQ(fromA, b)

		for apart := len(items) / 2; apart > 0; apart /= 2 {
			for i := range items {
				if i&apart == 0 {
					items[i], items[i+apart] = order(items[i], items[i+apart])
				}
			}
		}
		for i := 0; i < len(items); i += 2 { // two vectors trade lanes, so that the rest is between vectors too
			x, y := halves(zip(order(zip(order(halves(items[i], items[i+1]))))))
			VMOVUPS(x, dst.at(4*i))
			VMOVUPS(y, dst.at(4*i+4))
		}
	}, dst)
}
