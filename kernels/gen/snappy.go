package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The offsets of the fields of kernels.snappyLists, which the argument b points to.
const (
	listed    = 1024 + 64
	tagsAt    = 0
	lowsAt    = tagsAt + listed
	highsAt   = lowsAt + listed
	topsAt    = highsAt + listed
	placesAt  = topsAt + listed
	startsAt  = placesAt + 2*listed
	sourcesAt = startsAt + 4*listed
	ordersAt  = sourcesAt + 4*listed
	hardAt    = ordersAt + 4*listed
)

// snappy needs to permute bytes across a whole vector, which AVX2 cannot.
func (s isa) snappy() {
	if s == avx512 {
		s.routine("snappyFind", "a step of [DecodeSnappy]", s.snappyFind)
		s.routine("snappyPlan", "a step of [DecodeSnappy]", s.snappyPlan)
		s.routine("snappyCopy", "a step of [DecodeSnappy]", s.snappyCopy)
	}
}

// lists addresses the elements of the lists from the i'th on.
type lists struct{ base, i reg.Register }

func (l lists) at(offset, width int) Mem {
	return Mem{Base: l.base, Index: l.i, Scale: uint8(width), Disp: offset}
}

func maskWhere(op instruction, operands ...Op) reg.OpmaskVirtual {
	k := K()
	op(append(operands, k)...)
	return k
}

// snappyFind lists the elements that start in the n bytes of a, up to the first that is a long
// literal or reaches back 16 MiB. It returns their count, and where the next starts. c counts from 0 to 127.
//
// It takes every byte for a tag, and finds where the next would be. Composing that table with
// itself gives the jumps over 2, 4, 8, 16 and 32 elements, and those the places of all that follow
// from the first real tag. A place past the block stays as it is.
func (s isa) snappyFind() {
	const stop = 127
	input, counting := values("a", 1), Mem{Base: param("c")}
	l, done, next := lists{param("b"), immediate(0)}, immediate(0), GP64()
	here, beyond := s.load(counting), s.load(counting.Offset(64))
	bytes := func(value uint64) vec { return s.constant(1, value) }
	copySizes, all := s.constant(4, 0x05030200), bytes(255)
	two, three, longest, sixBits, block, stops := bytes(2), bytes(3), bytes(61), bytes(63), bytes(64), bytes(stop)
	blockStart, blockWords, entry := s.zero(), s.constant(2, 64), s.zero()
	var lanesWithBit [5]reg.OpmaskVirtual
	for bit := range lanesWithBit {
		lanesWithBit[bit] = maskWhere(VPTESTMB, bytes(1<<bit), here)
	}
	stopped, end := newLabel("stopped"), newLabel("end")
	loop(64, func() {
		PREFETCHT0(input.at(1024))
		tags := s.load(input.at(0))
		kinds := s.and(three, tags)
		sizes := s.apply(VPSHUFB, kinds, copySizes)
		VPADDB(two, s.and(sixBits, s.apply(VPSRLW, U8(2), tags)), maskWhere(VPTESTNMB, three, tags), sizes)
		jumps := s.apply(VPADDB, here, sizes)
		VMOVDQU8(stops, maskWhere(VPTESTMB, input.at(4), all, maskWhere(VPCMPEQB, three, kinds)), jumps)
		VMOVDQU8(stops, maskWhere(VPCMPGTB, longest, sizes), jumps)
		places := s.apply(VMOVUPS, entry)
		for _, lanes := range lanesWithBit {
			VPERMI2B(beyond, jumps, lanes, places)
			VPERMI2B(beyond, jumps, jumps)
		}
		for i, list := range []int{tagsAt, lowsAt, highsAt, topsAt} {
			VMOVUPS(s.apply(VPERMB, input.at(i), places).AsY(), l.at(list, 1))
		}
		VMOVUPS(s.apply(VPADDW, blockStart, s.apply(VPMOVZXBW, places.AsY())), l.at(placesAt, 2))
		found, exit := GP64(), s.apply(VPERMB, jumps, entry)
		KMOVD(maskWhere(VPCMPGTB, places, block), found.As32())
		POPCNTL(found.As32(), found.As32())
		ADDQ(found, l.i)
		VPEXTRB(U8(0), exit.AsX(), next.As32())
		CMPL(next.As32(), U8(stop))
		JEQ(LabelRef(stopped))
		VPSUBB(block, exit, entry)
		VPADDW(blockWords, blockStart, blockStart)
		ADDQ(U8(64), done)
	}, input)
	LEAQ(Mem{Base: done, Index: next, Scale: 1, Disp: -64}, next)
	JMP(LabelRef(end))
	Label(stopped)
	DECQ(l.i)
	MOVWQZX(l.at(placesAt, 2), next)
	Label(end)
	Store(l.i, Return("r"))
	Store(next, Return("s"))
}

// snappyPlan works out where each of n listed elements goes, from x on, and comes from. The input
// is at y. It returns where they end, and something but 0 if one refers to before the output.
func (s isa) snappyPlan() {
	l := lists{param("b"), immediate(0)}
	words := func(value uint64) vec { return s.constant(4, value) }
	zero, one, three, four, seven, last, short, history := s.zero(), words(1), words(3), words(4), words(7), words(15), words(16), words(64)
	end, literals := s.broadcast(4, param("x")), s.apply(VPADDD, one, s.broadcast(4, param("y")))
	wrong := maskWhere(VPTESTMD, zero, zero)
	loop(16, func() {
		tags, offsets := s.apply(VPMOVZXBD, l.at(tagsAt, 1)), s.apply(VPMOVZXBD, l.at(highsAt, 1))
		kinds := s.and(three, tags)
		copies, brief, far := maskWhere(VPTESTMD, kinds, kinds), maskWhere(VPCMPEQD, one, kinds), maskWhere(VPCMPEQD, three, kinds)
		stated := s.apply(VPSRLD, U8(2), tags)
		lengths := s.apply(VPADDD, one, stated)
		VPADDD(four, s.and(seven, stated), brief, lengths)
		VPSRLD(U8(5), tags, brief, offsets)
		offsets = s.apply(VORPS, s.apply(VPMOVZXBD, l.at(lowsAt, 1)), s.apply(VPSLLD, U8(8), offsets))
		VPORD(s.apply(VPSLLD, U8(16), s.apply(VPMOVZXBD, l.at(topsAt, 1))), offsets, far, offsets)

		ends := lengths
		for shift := 1; shift < 16; shift *= 2 {
			ends = s.apply(VPADDD, s.apply(VALIGND, U8(16-shift), zero, ends), ends)
		}
		ends = s.apply(VPADDD, end, ends)
		VPERMD(ends, last, end)
		starts := s.apply(VPSUBD, lengths, ends)
		VMOVUPS(starts, l.at(startsAt, 4))
		const notLess = 5
		KORW(maskWhere(VPCMPUD, U8(notLess), starts, s.apply(VPSUBD, one, offsets), copies), wrong, wrong)

		// A group is hard if an element is long or overlaps its source, or if many are near theirs.
		near, awkward := maskWhere(VPCMPD, U8(notLess), offsets, history, copies), maskWhere(VPCMPGTD, offsets, lengths, copies)
		KORW(maskWhere(VPCMPGTD, short, lengths), awkward, awkward)
		hard, crowd := GP32(), GP32()
		KMOVW(awkward, hard)
		KMOVW(near, crowd)
		POPCNTL(crowd, crowd)
		SHRL(U8(2), crowd)
		ORL(crowd, hard)
		NEGL(hard)
		SBBL(hard, hard)
		MOVB(hard.As8(), l.at(hardAt, 1))
		remembered := K()
		KMOVW(hard, remembered)
		KANDW(near, remembered, remembered)
		KANDNW(copies, remembered, copies)
		sources := s.apply(VPADDD, literals, s.apply(VPMOVZXWD, l.at(placesAt, 2)))
		VPSUBD(offsets, starts, copies, sources)
		VMOVUPS(sources, l.at(sourcesAt, 4))
		VPADDD(s.apply(VPSLLD, U8(7), offsets), lengths, near, lengths)
		VMOVUPS(lengths, l.at(ordersAt, 4))
		ADDQ(U8(16), l.i)
	})
	r, failed := GP64(), GP64()
	VMOVD(end.AsX(), l.at(startsAt, 4))
	VMOVD(end.AsX(), r.As32())
	KMOVW(wrong, failed.As32())
	Store(r, Return("r"))
	Store(failed, Return("s"))
}

// snappyCopy carries out n planned elements within dst. c is kernels.snappyOrders.
//
// Each of an easy group moves 16 bytes. A hard group keeps the last 64 bytes of output in a
// register, and one permutation shifts any element into that. So no load has to wait for the stores
// just before it, and no element takes a branch.
func (s isa) snappyCopy() {
	dst, orders, l := param("dst"), param("c"), lists{param("b"), immediate(0)}
	number := func(list, i int) reg.GPVirtual {
		r := GP64()
		MOVL(l.at(list+4*i, 4), r.As32())
		return r
	}
	in := func(base, offset reg.Register) Mem { return Mem{Base: base, Index: offset, Scale: 1} }
	// The addresses of several stores are loaded before the first, as in scatter.
	each := func(first int, body func(i int, to Mem)) {
		for from := 0; from < 16; from += 4 {
			var starts [4]reg.GPVirtual
			for i := range starts {
				starts[i] = number(startsAt, first+from+i)
			}
			for i, start := range starts {
				body(from+i, in(dst, start))
			}
		}
	}
	hard, next := newLabel("hard"), newLabel("next")
	loop(16, func() {
		CMPB(l.at(hardAt, 1), U8(0))
		JNE(LabelRef(hard))
		each(0, func(i int, start Mem) {
			x := XMM()
			VMOVUPS(in(dst, number(sourcesAt, i)), x)
			VMOVUPS(x, start)
		})
		JMP(LabelRef(next))
		Label(hard)
		history := s.load(in(dst, number(startsAt, 0)).Offset(-64))
		each(1, func(i int, end Mem) {
			VPERMT2B(in(dst, number(sourcesAt, i)), s.load(in(orders, number(ordersAt, i))), history)
			VMOVUPS(history, end.Offset(-64))
		})
		Label(next)
		ADDQ(U8(16), l.i)
	})
}
