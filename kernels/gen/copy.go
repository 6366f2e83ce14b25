package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s isa) copying() {
	s.routine("copyBytes", "[Copy]", s.copyBytes)
	s.routine("sumLengths", "[SumLengths]", s.sumLengths)
	s.routine("shift32", "[Shift]", func() { s.shift(4, VMOVUPS, VPADDD) })
	s.routine("shift64", "[Shift]", func() { s.shift(8, VPMOVZXDQ, VPADDQ) })
	s.routine("packTexts32", "[PackTexts]", func() { packTexts(4) })
	s.routine("packTexts64", "[PackTexts]", func() { packTexts(8) })
}

func (s isa) copyBytes() {
	dst, a := values("dst", 1), values("a", 1)
	ahead, prefetch := lookAhead(a, blockRows)
	loop(blockRows, func() {
		prefetch()
		PREFETCHT2(dst.at(2048))
		for at := 0; at < blockRows; at += s.bytes {
			VMOVUPS(s.load(a.at(at)), dst.at(at))
		}
	}, dst, a, ahead)
}

func (s isa) sumLengths() {
	starts, ends, sum := values("a", 4), values("b", 4), s.zero()
	s.eachVector(func(row int) {
		VPADDQ(s.apply(VPSUBQ, s.apply(VPMOVZXDQ, starts.at(row)), s.apply(VPMOVZXDQ, ends.at(row))), sum, sum)
	}, starts, ends)
	s.fold("r", s.binary(VPADDQ), sum)
}

func (s isa) shift(width int, load, add instruction) {
	dst, a, by := values("dst", width), values("a", 4), s.broadcast(width, param("x"))
	loop(s.lanes(width), func() { VMOVUPS(s.apply(add, by, s.apply(load, a.at(0))), dst.at(0)) }, dst, a)
}

// packTexts takes a multiple of 4 rows, with the data a, the starts b and the offsets c. It stops before
// 4 of which one ends past x, and returns how many are left. It loads addresses before it stores, as scatter does.
// It prefetches for the row that is prefetchRows ahead, which the caller keeps within b.
func packTexts(width int) {
	const group, move = 4, 32
	dst, data, starts, offsets, limit, n := param("dst"), param("a"), values("b", 4), values("c", width), param("x"), param("n")
	top, stop := newLabel("loop"), newLabel("stop")
	Label(top)
	var at [group + 1]reg.GPVirtual
	for i := range at {
		if at[i] = GP64(); width == 4 {
			MOVL(offsets.at(i), at[i].As32())
		} else {
			MOVQ(offsets.at(i), at[i])
		}
	}
	for i := range group {
		from, end, v, more := GP64(), GP64(), YMM(), newLabel("more")
		MOVL(starts.at(i+prefetchRows), from.As32())
		PREFETCHT0(Mem{Base: data, Index: from, Scale: 1})
		MOVL(starts.at(i), from.As32())
		SUBQ(at[i], from)
		LEAQ(Mem{Base: from, Index: at[i+1], Scale: 1}, end)
		CMPQ(end, limit)
		JA(LabelRef(stop))
		ADDQ(data, from)
		Label(more)
		VMOVUPS(Mem{Base: from, Index: at[i], Scale: 1}, v)
		VMOVUPS(v, Mem{Base: dst, Index: at[i], Scale: 1})
		ADDQ(U8(move), at[i])
		CMPQ(at[i], at[i+1])
		JB(LabelRef(more))
	}
	ADDQ(U8(4*group), starts.base)
	ADDQ(U8(width*group), offsets.base)
	SUBQ(U8(group), n)
	JG(LabelRef(top))
	Label(stop)
	Store(n, Return("r"))
}
