package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s isa) text() {
	s.routine("keepLengths", "[Texts.KeepLengths]", s.keepLengths)
	s.routine("keepWord", "Texts.keepWord", s.keepWord)
	s.routine("advance", "[Texts.Advance]", s.advance)
	s.routine("overlaps", "[Texts.Span]", s.overlaps)
	s.routine("search", "search.next", s.search)
	s.routine("orBytes", "[IsASCII]", s.orBytes)
	s.routine("flipCase", "[FlipCase]", avx2.flipCase) // on Zen 4, wider vectors stream a fifth slower here
	for _, width := range []int{4, 8} {
		s.routine(fmt.Sprint("blend", 8*width), "[Blend]", func() { s.blend(width, false) })
		s.routine(fmt.Sprint("blendOne", 8*width), "[BlendOne]", func() { s.blend(width, true) })
	}
}

// blockBits joins the bits that test gives for each vector of a block.
func (s isa) blockBits(width int, test func(row int) reg.GPVirtual) reg.GPVirtual {
	word := test(0)
	for row := s.lanes(width); row < blockRows; row += s.lanes(width) {
		bits := test(row)
		SHLQ(U8(row), bits)
		ORQ(bits, word)
	}
	return word
}

// atMost marks the 32-bit lanes of v that are not above limit, without sign.
func (s isa) atMost(v, limit vec) reg.GPVirtual {
	return s.compare(4, VPCMPEQD, limit, s.apply(VPMAXUD, v, limit))
}

// keepLengths keeps in the mask dst the rows in which b-a-x <= y, without sign.
func (s isa) keepLengths() {
	dst, starts, ends := bitmask("dst"), values("a", 4), values("b", 4)
	low, span := s.broadcast(4, param("x")), s.broadcast(4, param("y"))
	loop(blockRows, func() {
		PREFETCHT0(starts.at(8 * blockRows))
		ANDQ(s.blockBits(4, func(row int) reg.GPVirtual {
			return s.atMost(s.apply(VPSUBD, low, s.apply(VPSUBD, starts.at(row), s.load(ends.at(row)))), span)
		}), dst.at(0))
	}, dst, starts, ends)
}

// keepWord keeps in the mask dst the rows in which the word at b+a+c[2] has the bits y of x. It returns how
// many rows are done, for it stops before a block in which some a-c[0] is above c[1].
func (s isa) keepWord() {
	dst, offsets, text, word, care := bitmask("dst"), values("a", 4), param("b"), param("x"), param("y")
	bounds, done := Mem{Base: param("c")}, immediate(0)
	low, span := s.apply(VPBROADCASTD, bounds), s.apply(VPBROADCASTD, bounds.Offset(8))
	ADDQ(bounds.Offset(16), text)
	loop(blockRows, func() {
		CMPQ(dst.at(0), U8(0))
		JE(LabelRef("next"))
		greatest := s.zero()
		for row := 0; row < blockRows; row += s.lanes(4) {
			VPMAXUD(s.apply(VPSUBD, low, s.load(offsets.at(row))), greatest, greatest)
		}
		CMPQ(s.atMost(greatest, span), U32(1<<s.lanes(4)-1))
		JNE(LabelRef("stop"))
		marks := immediate(0)
		for row := blockRows - 1; row >= 0; row-- {
			v := GP64()
			MOVL(offsets.at(row), v.As32())
			if row%4 == 0 {
				PREFETCHT0(Mem{Base: text, Index: v, Scale: 1, Disp: textAhead})
			}
			MOVQ(Mem{Base: text, Index: v, Scale: 1}, v)
			XORQ(word, v)
			ANDQ(care, v)
			CMPQ(v, U8(1))
			ADCQ(marks, marks)
		}
		ANDQ(marks, dst.at(0))
		Label("next")
		ADDQ(U8(blockRows), done)
	}, dst, offsets)
	Label("stop")
	Store(done, Return("r"))
}

// textAhead is how many bytes ahead text is prefetched.
const textAhead = 2048

// advance sets dst to a + min(b-a, x).
func (s isa) advance() {
	dst, starts, ends, most := values("dst", 4), values("a", 4), values("b", 4), s.broadcast(4, param("x"))
	loop(s.lanes(4), func() {
		start := s.load(starts.at(0))
		VMOVUPS(s.apply(VPADDD, start, s.apply(VPMINUD, most, s.apply(VPSUBD, start, s.load(ends.at(0))))), dst.at(0))
	}, dst, starts, ends)
}

// overlaps returns zero unless some a is below its b.
func (s isa) overlaps() {
	starts, ends, found := values("a", 4), values("b", 4), s.zero()
	loop(s.lanes(4), func() {
		start := s.load(starts.at(0))
		VORPS(s.xor(start, s.apply(VPMAXUD, ends.at(0), start)), found, found)
	}, starts, ends)
	s.fold("r", s.binary(VORPS), found)
}

// search sets the mask dst to the places in a at which four bytes agree with the needle b: its first, and those
// at x, x/2 and y. There are up to 64 blocks, and the top bits of r tell which of them have such a place.
func (s isa) search() {
	dst, text, needle, half := bitmask("dst"), param("a"), param("b"), param("x")
	SHRQ(U8(1), half)
	var places []stream
	var wanted []vec
	for _, offset := range []reg.Register{immediate(0), half, param("x"), param("y")} {
		wanted = append(wanted, s.apply(VPBROADCASTB, Mem{Base: needle, Index: offset, Scale: 1}))
		ADDQ(text, offset)
		places = append(places, stream{offset, 8, len(places) == 0})
	}
	filled, zero := immediate(0), s.zero()
	loop(blockRows, func() {
		marks := s.blockBits(1, func(row int) reg.GPVirtual {
			differ := s.xor(places[0].at(row), wanted[0])
			for i := 1; i < len(places); i++ {
				VORPS(s.xor(places[i].at(row), wanted[i]), differ, differ)
			}
			return s.compare(1, VPCMPEQB, zero, differ)
		})
		MOVQ(marks, dst.at(0))
		NEGQ(marks)
		RCRQ(U8(1), filled)
	}, append(places, dst)...)
	Store(filled, Return("r"))
}

// orBytes returns the OR of the words of a.
func (s isa) orBytes() {
	text, all := input("a", 1), s.zero()
	loop(blockRows, func() {
		for row := 0; row < blockRows; row += s.bytes {
			VORPS(text.at(row), all, all)
		}
	}, text)
	s.fold("r", s.binary(VORPS), all)
}

// flipCase copies a to dst, changing the case of the 26 letters from x on.
func (s isa) flipCase() {
	dst, text, letter := values("dst", 1), input("a", 1), s.broadcast(1, param("x"))
	count, one, bit := s.constant(1, 26), s.constant(1, 1), s.constant(1, 0x20)
	loop(s.bytes, func() {
		v := s.load(text.at(0))
		isLetter := s.apply(VPMINUB, one, s.apply(VPSUBUSB, s.apply(VPSUBB, letter, v), count))
		VMOVUPS(s.xor(v, s.and(bit, s.apply(VPSLLW, U8(5), isLetter))), dst.at(0))
	}, dst, text)
}

// blend sets the rows of dst that the mask b marks to those of a, or to its one value.
func (s isa) blend(width int, one bool) {
	dst, src, mask, lanes := values("dst", width), values("a", width), bitmask("b"), s.lanes(width)
	value := s.apply(byWidth(width, nil, nil, VPBROADCASTD, VPBROADCASTQ), src.at(0))
	var places vec // the bit of the mask that each lane of 32 bits stands for
	if s == avx2 {
		x := XMM()
		VMOVQ(immediate(map[int]uint64{4: 0x18191a1b1c1d1e1f, 8: 0x1c1c1d1d1e1e1f1f}[width]), x)
		places = s.apply(VPMOVZXBD, x)
	}
	loop(blockRows, func() {
		bits := GP64()
		MOVQ(mask.at(0), bits)
		for row := 0; row < blockRows; row += lanes {
			if !one {
				value = s.load(src.at(row))
			}
			old := s.load(dst.at(row))
			if s == avx2 {
				VBLENDVPS(s.apply(VPSLLVD, places, s.broadcast(4, bits)), value, old, old)
			} else {
				k := K()
				KMOVW(bits.As32(), k)
				byWidth(width, nil, nil, VPBLENDMD, VPBLENDMQ)(value, old, k, old)
			}
			VMOVUPS(old, dst.at(row))
			SHRQ(U8(lanes), bits)
		}
	}, dst, src, mask)
}
