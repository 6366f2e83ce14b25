package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s isa) strings() {
	s.routine("splitViews", "[SplitViews]", s.splitViews)
	s.routine("stringWords", "[StringWords]", func() {
		s.textWords(func(text, left, unused vec) vec {
			marker := s.apply(VPADDD, s.apply(VPMINUD, s.stored(1), left), s.apply(VPSRLD, U8(3), left))
			return s.apply(VPSRLVQ, unused, s.apply(VORPS, s.apply(VPSLLQ, U8(56), marker), s.apply(VPSRLQ, U8(8), text)))
		})
	})
	s.routine("orderWords", "[OrderWords]", func() {
		s.textWords(func(text, left, unused vec) vec {
			kept := s.apply(VPSLLVQ, unused, s.stored(1<<64-256))
			return s.xor(s.stored(1<<63), s.apply(VORPS, left, s.and(kept, text)))
		})
	})
	s.routine("sameText", "[Texts.Same]", sameText)
}

// textWords sets dst to an encoding of the strings from a to b in the text c, after their first x bytes.
// encode is given 8 bytes of each as a big-endian number, how many of those belong to it, and
// how many bits of the first 7 do not. No word is read from after the offset y.
func (s isa) textWords(encode func(text, left, unused vec) vec) {
	dst, starts, ends, text := values("dst", 8), values("a", 4), values("b", 4), param("c")
	skip, last := s.broadcast(8, param("x")), s.broadcast(8, param("y"))
	reversed := s.apply(VPUNPCKLQDQ, s.stored(0x08090a0b0c0d0e0f), s.stored(0x0001020304050607))
	inBits := func(bytes vec) vec { return s.apply(VPSLLQ, U8(3), bytes) }
	s.eachVector(func(row int) {
		if row%4 == 0 {
			offset := GP64()
			MOVL(starts.at(row), offset.As32())
			PREFETCHT0(Mem{Base: text, Index: offset, Scale: 1, Disp: textAhead})
		}
		start, end := s.apply(VPMOVZXDQ, starts.at(row)), s.apply(VPMOVZXDQ, ends.at(row))
		from := s.apply(VPADDD, start, s.apply(VPMINUD, skip, s.apply(VPSUBD, start, end)))
		at, left := s.apply(VPMINUD, last, from), s.apply(VPMINUD, s.stored(8), s.apply(VPSUBD, from, end))
		word := s.apply(VPSHUFB, reversed, s.gather(VPGATHERQQ, text, at, 1))
		word = s.apply(VPSLLVQ, inBits(s.apply(VPSUBD, at, from)), word)
		VMOVUPS(encode(word, left, inBits(s.apply(VPSUBUSB, left, s.stored(7)))), dst.at(row))
	}, dst, starts, ends)
}

// sameText sets the mask dst to the rows, from x on, in which the kernels.Texts at a and b agree. It compares
// 32 bytes at a time, and returns how many rows are done, for it stops in a block that is too near the end of a text.
func sameText() {
	const dataAt, sizeAt, startsAt, endsAt, step = 0, 8, 24, 48, 32
	type side struct{ texts, starts, ends reg.Register }
	var sides []side
	for _, name := range []string{"a", "b"} {
		t := side{param(name), GP64(), GP64()}
		MOVQ(Mem{Base: t.texts, Disp: startsAt}, t.starts)
		MOVQ(Mem{Base: t.texts, Disp: endsAt}, t.ends)
		sides = append(sides, t)
	}
	row, marks := param("x"), GP64()
	Label("row")
	var addresses, lengths [2]reg.GPVirtual
	for i, t := range sides {
		addresses[i], lengths[i] = GP64(), GP64()
		MOVL(Mem{Base: t.ends, Index: row, Scale: 4}, lengths[i].As32())
		LEAQ(Mem{Base: lengths[i], Disp: step}, addresses[i])
		CMPQ(addresses[i], Mem{Base: t.texts, Disp: sizeAt})
		JA(LabelRef("stop"))
		MOVL(Mem{Base: t.starts, Index: row, Scale: 4}, addresses[i].As32())
		SUBQ(addresses[i], lengths[i])
		ADDQ(Mem{Base: t.texts, Disp: dataAt}, addresses[i])
	}
	PREFETCHT0(Mem{Base: addresses[0], Disp: textAhead})
	left, differs, same, zero := lengths[0], lengths[1], YMM(), GP64()
	XORL(zero.As32(), zero.As32())
	XORQ(left, differs)
	CMOVQNE(zero, left)
	Label("piece")
	VMOVUPS(Mem{Base: addresses[0]}, same)
	VPCMPEQB(Mem{Base: addresses[1]}, same, same)
	unequal := GP64()
	VPMOVMSKB(same, unequal.As32())
	NOTL(unequal.As32())
	CMPQ(left, U8(step))
	JBE(LabelRef("last"))
	ORQ(unequal, differs)
	ADDQ(U8(step), addresses[0])
	ADDQ(U8(step), addresses[1])
	SUBQ(U8(step), left)
	TESTQ(differs, differs)
	JZ(LabelRef("piece"))
	Label("last")
	BZHIQ(left, unequal, unequal)
	ORQ(unequal, differs)
	CMPQ(differs, U8(1))
	SBBQ(differs, differs)
	SHLQ(U8(63), differs)
	SHRQ(U8(1), marks)
	ORQ(differs, marks)
	INCQ(row)
	TESTQ(U32(blockRows-1), row)
	JNZ(LabelRef("row"))
	word := GP64()
	MOVQ(row, word)
	SHRQ(U8(6), word)
	MOVQ(marks, Mem{Base: param("dst"), Index: word, Scale: 8, Disp: -8})
	CMPQ(row, param("n"))
	JB(LabelRef("row"))
	Label("stop")
	Store(row, Return("r"))
}

// splitViews transposes four vectors of the views a within each 128 bits, and then puts the lanes in order.
// The lengths go to dst, the buffers x bytes further, the starts to b and the ends to c.
func (s isa) splitViews() {
	lengths, views, starts, ends, buffers := values("dst", 4), input("a", 16), values("b", 4), values("c", 4), values("x", 4)
	ADDQ(lengths.base, buffers.base)
	each, lanes, noSign := s.lanes(16), s.laneNumbers(), s.constant(4, 1<<31-1)
	order := s.xor(s.apply(VPSLLD, U8(2), s.and(s.constant(4, uint64(each-1)), lanes)), s.apply(VPSRLD, U8(each/2), lanes))
	loop(4*each, func() {
		p, q, r, t := s.load(views.at(0)), s.load(views.at(each)), s.load(views.at(2*each)), s.load(views.at(3*each))
		join := func(op instruction, low, high vec) vec { return s.apply(VPERMD, s.apply(op, high, low), order) }
		low, high := s.apply(VPUNPCKHDQ, q, p), s.apply(VPUNPCKHDQ, t, r)
		length, start := join(VPUNPCKLQDQ, s.apply(VPUNPCKLDQ, q, p), s.apply(VPUNPCKLDQ, t, r)), s.and(noSign, join(VPUNPCKHQDQ, low, high))
		VMOVUPS(length, lengths.at(0))
		VMOVUPS(join(VPUNPCKLQDQ, low, high), buffers.at(0))
		VMOVUPS(start, starts.at(0))
		VMOVUPS(s.apply(VPADDD, length, start), ends.at(0))
	}, lengths, views, starts, ends, buffers)
}
