package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func (s isa) unpacking() {
	s.routine("unpack", "[Unpack]", s.unpack)
	s.lookups()
	s.snappy()
}

// laneNumbers gives 0, 1, 2 and so on, in lanes of 4 bytes.
func (s isa) laneNumbers() vec {
	const ascending = 0x0706050403020100
	low, both := XMM(), XMM()
	VMOVQ(immediate(ascending), low)
	VPINSRQ(U8(1), immediate(ascending+0x0808080808080808), low, both)
	return s.apply(VPMOVZXBD, both)
}

// unpack sets dst to the values of x bits in a, for a multiple of 16 rows. Each lane takes the two
// words that its value may lie in, and shifts them together. It loads a whole vector for each step.
func (s isa) unpack() {
	dst, a, width, lanes := values("dst", 4), param("a"), param("x"), s.lanes(4)
	widths, one, wordBits := s.broadcast(4, width), s.constant(4, 1), s.constant(4, 32)
	bits := s.apply(VPMULLD, widths, s.laneNumbers())
	lowWords := s.apply(VPSRLD, U8(5), bits)
	highWords := s.apply(VPADDD, one, lowWords)
	right := s.and(s.constant(4, 31), bits)
	left := s.apply(VPSUBD, right, wordBits)
	kept := s.apply(VPSUBD, one, s.apply(VPSLLVD, widths, one))
	loop(16, func() {
		for row := 0; row < 16; row += lanes {
			words := s.load(Mem{Base: a})
			low := s.apply(VPSRLVD, right, s.apply(VPERMD, words, lowWords))
			high := s.apply(VPSLLVD, left, s.apply(VPERMD, words, highWords))
			VMOVUPS(s.and(kept, s.apply(VORPS, low, high)), dst.at(row))
			LEAQ(Mem{Base: a, Index: width, Scale: uint8(lanes / 8)}, a)
		}
	}, dst)
}
