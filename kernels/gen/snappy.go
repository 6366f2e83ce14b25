package main

import (
	"math/bits"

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

func (s isa) snappy() {
	s.routine("snappyFind", "a step of [DecodeSnappy]", s.snappyFind)
	s.routine("snappyPlan", "a step of [DecodeSnappy]", s.snappyPlan)
	s.routine("snappyCopy", "a step of [DecodeSnappy]", s.snappyCopy)
}

// snappySizes returns how many bytes of output a hard group keeps in a register, and how many each element of an easy one moves.
func (s isa) snappySizes() (history, moved int) {
	if s == avx2 {
		return 16, 32
	}
	return 64, 16
}

// lists addresses the elements of the lists from the i'th on.
type lists struct{ base, i reg.Register }

func (l lists) at(offset, width int) Mem {
	return Mem{Base: l.base, Index: l.i, Scale: uint8(width), Disp: offset}
}

// snappyPlan works out where each of n listed elements goes, from x on, and comes from. The input
// is at y. It returns where they end, and something but 0 if one refers to before the output.
func (s isa) snappyPlan() {
	l, group, wrong := lists{param("b"), immediate(0)}, s.lanes(4), immediate(0)
	end, literals := s.broadcast(4, param("x")), s.apply(VPADDD, s.word(1), s.broadcast(4, param("y")))
	history, moved := s.snappySizes()
	zero, one := s.zero(), s.word(1)
	loop(group, func() {
		list := func(offset int) vec { return s.apply(VPMOVZXBD, l.at(offset, 1)) }
		tags := list(tagsAt)
		kinds, stated := s.and(s.word(3), tags), s.apply(VPSRLD, U8(2), tags)
		copies, brief := s.greater(kinds, zero), s.equal(kinds, one)
		lengths := s.choose(brief, s.apply(VPADDD, s.word(4), s.and(s.word(7), stated)), s.apply(VPADDD, one, stated))
		offsets := s.choose(brief, s.apply(VPSRLD, U8(5), tags), list(highsAt))
		offsets = s.apply(VORPS, list(lowsAt), s.apply(VPSLLD, U8(8), offsets))
		offsets = s.choose(s.equal(kinds, s.word(3)), s.apply(VORPS, s.apply(VPSLLD, U8(16), list(topsAt)), offsets), offsets)

		ends := s.apply(VPADDD, end, s.runningSums(lengths, zero))
		VPERMD(ends, s.word(uint64(group-1)), end)
		starts := s.apply(VPSUBD, lengths, ends)
		VMOVUPS(starts, l.at(startsAt, 4))
		ORL(s.bitsOf(s.both(copies, s.either(s.equal(offsets, zero), s.greater(offsets, starts)))), wrong.As32())

		// A group is hard if an element is long or overlaps its source, or if many are near theirs.
		near := s.unless(copies, s.greater(offsets, s.word(uint64(history))))
		hard := s.bitsOf(s.either(s.greater(lengths, s.word(uint64(moved))), s.both(copies, s.greater(lengths, offsets))))
		crowd := s.bitsOf(near)
		POPCNTL(crowd, crowd)
		SHRL(U8(bits.Len(uint(group/8))), crowd)
		ORL(crowd, hard)
		NEGL(hard)
		SBBL(hard, hard)
		MOVB(hard.As8(), l.at(hardAt, 1))
		remembered := s.both(near, s.conditionOf(hard))
		sources := s.apply(VPADDD, literals, s.apply(VPMOVZXWD, l.at(placesAt, 2)))
		VMOVUPS(s.choose(s.unless(copies, remembered), s.apply(VPSUBD, offsets, starts), sources), l.at(sourcesAt, 4))
		VMOVUPS(s.choose(near, s.apply(VPADDD, s.apply(VPSLLD, U8(7), offsets), lengths), lengths), l.at(ordersAt, 4))
		ADDQ(U8(group), l.i)
	})
	r := GP64()
	VMOVD(end.AsX(), l.at(startsAt, 4))
	VMOVD(end.AsX(), r.As32())
	Store(r, Return("r"))
	Store(wrong, Return("s"))
}

// runningSums adds to each lane of 4 bytes all those before it.
func (s isa) runningSums(v, zero vec) vec {
	if s == avx512 {
		for shift := 1; shift < 16; shift *= 2 {
			v = s.apply(VPADDD, s.apply(VALIGND, U8(16-shift), zero, v), v)
		}
		return v
	}
	v = s.apply(VPADDD, s.apply(three(VPSLLDQ), U8(4), v), v)
	v = s.apply(VPADDD, s.apply(three(VPSLLDQ), U8(8), v), v)
	lower := YMM()
	VINSERTI128(U8(1), s.apply(VPSHUFD, U8(0xff), v).AsX(), zero, lower)
	return s.apply(VPADDD, lower, v)
}

// snappyCopy carries out n planned elements within dst. c is kernels.snappyOrders.
//
// Each of an easy group moves one vector. A hard group keeps the end of the output in a register,
// and permutes each element into that. So no load has to wait for the stores just before it, and
// no element takes a branch, unless it is longer than the register.
func (s isa) snappyCopy() {
	dst, orders, l := param("dst"), param("c"), lists{param("b"), immediate(0)}
	group := s.lanes(4)
	kept, moved := s.snappySizes()
	number := func(list, i int) reg.GPVirtual {
		r := GP64()
		MOVL(l.at(list+4*i, 4), r.As32())
		return r
	}
	in := func(base, offset reg.Register) Mem { return Mem{Base: base, Index: offset, Scale: 1} }
	// The addresses of several stores are loaded before the first, as in scatter.
	each := func(first int, body func(i int, to Mem)) {
		for from := 0; from < group; from += 4 {
			var starts [4]reg.GPVirtual
			for i := range starts {
				starts[i] = number(startsAt, first+from+i)
			}
			for i, start := range starts {
				body(from+i, in(dst, start))
			}
		}
	}
	var rare []func() // code that lies outside the loop
	shiftIn := func(history vec, source, order reg.GPVirtual, end Mem) {
		VPERMT2B(in(dst, source), s.load(in(orders, order)), history)
		VMOVUPS(history, end.Offset(-kept))
	}
	if s == avx2 {
		toHistory, top := s.constant(1, 128-64).AsX(), s.constant(1, 128).AsX()
		piece := func(history vec, source, order reg.GPVirtual, end Mem) {
			places, fresh := XMM(), XMM()
			VPADDB(in(orders, order).Offset(64-kept), toHistory, places)
			VPSHUFB(places, history, history)
			VPXOR(top, places, places)
			VMOVUPS(in(dst, source), fresh)
			VPSHUFB(places, fresh, fresh)
			VPOR(fresh, history, history)
			VMOVUPS(history, end.Offset(-kept))
		}
		shiftIn = func(history vec, source, order reg.GPVirtual, end Mem) {
			long, short, left := newLabel("long"), newLabel("short"), GP64()
			Label(short)
			LEAL(Mem{Base: order, Disp: -1}, left.As32())
			TESTB(U8(128-kept), left.As8())
			JNZ(LabelRef(long))
			piece(history, source, order, end)
			rare = append(rare, func() { // a whole register of it comes first
				Label(long)
				whole := GP64()
				MOVQ(order, whole)
				ANDQ(I8(-128), whole)
				ADDQ(U8(kept), whole)
				SUBQ(U8(kept), order)
				MOVQ(order, left)
				ANDQ(U8(127), left)
				NEGQ(left)
				ADDQ(end.Index, left)
				piece(history, source, whole, in(dst, left))
				ADDQ(U8(kept), source)
				JMP(LabelRef(short))
			})
		}
	}
	hard, next, end := newLabel("hard"), newLabel("next"), newLabel("end")
	loop(group, func() {
		CMPB(l.at(hardAt, 1), U8(0))
		JNE(LabelRef(hard))
		each(0, func(i int, start Mem) {
			v := vectorOf(moved)
			VMOVUPS(in(dst, number(sourcesAt, i)), v)
			VMOVUPS(v, start)
		})
		JMP(LabelRef(next))
		Label(hard)
		history := vectorOf(kept)
		VMOVUPS(in(dst, number(startsAt, 0)).Offset(-kept), history)
		each(1, func(i int, end Mem) { shiftIn(history, number(sourcesAt, i), number(ordersAt, i), end) })
		Label(next)
		ADDQ(U8(group), l.i)
	})
	JMP(LabelRef(end))
	for _, emit := range rare {
		emit()
	}
	Label(end)
}
