package main

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These routines, but for the last, hold all of a, which has x words of 4 bytes, in registers.
func (s isa) lookups() {
	s.routine("lookUp32", "[Gather]", func() { s.lookUpValues(4) })
	s.routine("lookUp64", "[Gather]", func() { s.lookUpValues(8) })
	for _, vectors := range []int{1, 4, 8} {
		if vectors < 8 || s == avx512 { // AVX2 has too few registers
			s.routine(fmt.Sprint("lookUpBits", vectors), "[Mask.Gather]", func() {
				table := s.table(vectors)
				s.lookUpBits(func(numbers vec) vec { return s.lookUp(table, numbers) })
			})
		}
	}
	s.routine("gatherBits", "[Mask.Gather]", func() {
		a := param("a")
		s.lookUpBits(func(numbers vec) vec { return s.gather(VPGATHERDD, a, numbers, 4) })
	})
}

// table loads a into so many vectors, and reads nothing past it.
func (s isa) table(vectors int) (table []vec) {
	a, left, lanes := param("a"), s.broadcast(4, param("x")), s.laneNumbers()
	for i := range vectors {
		at, v := Mem{Base: a, Disp: i * s.bytes}, s.vec()
		if s == avx512 {
			VMOVDQU32_Z(at, maskWhere(VPCMPGTD, lanes, left), v)
		} else {
			VPMASKMOVD(at, s.apply(VPCMPGTD, lanes, left), v)
		}
		table, left = append(table, v), s.apply(VPSUBD, s.constant(4, uint64(s.lanes(4))), left)
	}
	return table
}

// lookUp gives the word of a table that each lane numbers. It looks in both halves, and one bit of the number chooses.
func (s isa) lookUp(table []vec, numbers vec) vec {
	half := len(table) / 2
	switch {
	case half == 0:
		return s.apply(VPERMD, table[0], numbers)
	case half == 1 && s == avx512:
		words := s.apply(VMOVUPS, numbers)
		VPERMI2D(table[1], table[0], words)
		return words
	}
	low, high := s.lookUp(table[:half], numbers), s.lookUp(table[half:], numbers)
	upper := s.apply(VPSLLD, U8(bits.LeadingZeros32(uint32(half*s.lanes(4)))), numbers)
	if s == avx2 {
		return s.choose(upper, high, low)
	}
	k := K()
	VPMOVD2M(upper, k)
	return s.choose(k, high, low)
}

// lookUpValues sets dst to a[b], for an a of up to two vectors.
func (s isa) lookUpValues(width int) {
	dst, rows, table, second := values("dst", width), values("b", 4), s.table(2), s.constant(8, 1<<32)
	loop(2*s.lanes(width), func() {
		for row := 0; row < 2*s.lanes(width); row += s.lanes(width) {
			var numbers vec
			if width == 4 {
				numbers = s.load(rows.at(row))
			} else { // a value is two words
				numbers = s.apply(VPMOVZXDQ, rows.at(row))
				numbers = s.apply(VPSHUFD, U8(0xa0), s.apply(VPADDD, numbers, numbers))
				numbers = s.apply(VPADDD, second, numbers)
			}
			VMOVUPS(s.lookUp(table, numbers), dst.at(row))
		}
	}, dst, rows)
}

// lookUpBits sets the mask dst to the bits of a that y+b numbers.
func (s isa) lookUpBits(words func(numbers vec) vec) {
	rows, from, top := values("b", 4), s.broadcast(4, param("y")), s.constant(4, 31)
	s.maskLoop(4, false, func(row int) reg.GPVirtual {
		numbers := s.apply(VPADDD, rows.at(row), from)
		return s.signs(4, s.apply(VPSLLVD, s.apply(VANDNPS, top, numbers), words(s.apply(VPSRLD, U8(5), numbers))))
	}, rows)
}
