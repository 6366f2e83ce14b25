package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// snappyFind lists the elements that start in the n bytes of a, up to the first that is a long
// literal or reaches back 16 MiB. It returns their count, and where the next starts. c counts from 0 to 127.
//
// It takes every byte for a tag, and finds where the next would be. Composing that table with
// itself gives the jumps over 2, 4, 8 and more elements, and those the places of all that follow
// from the first real tag. A place past the block stays as it is.
func (s isa) snappyFind() {
	f := finder{s, values("a", 1), Mem{Base: param("c")}, lists{param("b"), immediate(0)}, GP64()}
	done, stopped, end := immediate(0), newLabel("stopped"), newLabel("end")
	prepare := f.inWholeVectors
	if s == avx2 {
		prepare = f.inHalves
	}
	step := prepare()
	loop(s.bytes, func() {
		PREFETCHT0(f.input.at(1024))
		step()
		CMPQ(f.next, U8(longestElement))
		JA(LabelRef(stopped))
		ADDQ(U8(s.bytes), done)
	}, f.input)
	ADDQ(done, f.next)
	JMP(LabelRef(end))
	Label(stopped)
	DECQ(f.i)
	MOVWQZX(f.at(placesAt, 2), f.next)
	Label(end)
	Store(f.i, Return("r"))
	Store(f.next, Return("s"))
}

// longestElement is the most bytes of input that a listed element takes.
const longestElement = 61

// A finder's step lists the elements in one vector of input. It sets next to the place of the first
// tag in the vector after that, or, if the last one listed is a stop, to more than longestElement.
type finder struct {
	isa
	input    stream
	counting Mem
	lists
	next reg.GPVirtual
}

// copySizes has the size of each kind of element but a literal.
const copySizes = 0x05030200

var byteLists = []int{tagsAt, lowsAt, highsAt, topsAt}

func (f finder) everyByte(value uint64) vec { return f.word(value * 0x01010101) }

// inWholeVectors has blocks of 64 bytes, and needs AVX-512's permutations of bytes.
func (f finder) inWholeVectors() (step func()) {
	here, beyond, bytes := f.load(f.counting), f.load(f.counting.Offset(64)), f.everyByte
	sizeOfKind, all := f.word(copySizes), bytes(255)
	two, three, longest, sixBits, block, stops := bytes(2), bytes(3), bytes(longestElement), bytes(63), bytes(64), bytes(127)
	blockStart, blockWords, entry := f.zero(), f.constant(2, 64), f.zero()
	var lanesWithBit [5]reg.OpmaskVirtual
	for bit := range lanesWithBit {
		lanesWithBit[bit] = maskWhere(VPTESTMB, bytes(1<<bit), here)
	}
	return func() {
		tags := f.load(f.input.at(0))
		kinds := f.and(three, tags)
		sizes := f.apply(VPSHUFB, kinds, sizeOfKind)
		VPADDB(two, f.and(sixBits, f.apply(VPSRLW, U8(2), tags)), maskWhere(VPTESTNMB, three, tags), sizes)
		jumps := f.apply(VPADDB, here, sizes)
		VMOVDQU8(stops, maskWhere(VPTESTMB, f.input.at(4), all, maskWhere(VPCMPEQB, three, kinds)), jumps)
		VMOVDQU8(stops, maskWhere(VPCMPGTB, longest, sizes), jumps)
		places := f.apply(VMOVUPS, entry)
		for _, lanes := range lanesWithBit {
			VPERMI2B(beyond, jumps, lanes, places)
			VPERMI2B(beyond, jumps, jumps)
		}
		for i, list := range byteLists {
			VMOVUPS(f.apply(VPERMB, f.input.at(i), places).AsY(), f.at(list, 1))
		}
		VMOVUPS(f.apply(VPADDW, blockStart, f.apply(VPMOVZXBW, places.AsY())), f.at(placesAt, 2))
		found := GP64()
		KMOVD(maskWhere(VPCMPGTB, places, block), found.As32())
		POPCNTL(found.As32(), found.As32())
		ADDQ(found, f.i)
		VPSUBB(block, f.apply(VPERMB, jumps, entry), entry)
		VPEXTRB(U8(0), entry.AsX(), f.next.As32())
		VPADDW(blockWords, blockStart, blockStart)
	}
}

// inHalves has two blocks of 16 bytes in a vector, since AVX2 permutes bytes only within those.
// Places count from a bias, by which those past the block have their top bit set, and look up 0.
func (f finder) inHalves() (step func()) {
	const bias = 128 - 16
	bytes, counting := f.everyByte, YMM()
	VBROADCASTI128(f.counting, counting)
	here, entry, blockStarts := f.apply(VPADDB, bytes(bias), counting), bytes(bias), YMM()
	VINSERTI128(U8(1), f.constant(2, 1<<16-bias+16).AsX(), f.constant(2, 1<<16-bias), blockStarts)
	var lanesWithoutBit [3]vec
	for bit := range lanesWithoutBit {
		lanesWithoutBit[bit] = f.apply(VPCMPEQB, bytes(0), f.and(bytes(1<<bit), counting))
	}
	follow := func(jumps, places vec) vec { return f.apply(VPMAXUB, places, f.apply(VPSHUFB, places, jumps)) }
	halves := func(order U8, low, high vec) vec {
		v := YMM()
		VPERM2I128(order, high, low, v)
		return v
	}
	return func() {
		tags, zero := f.load(f.input.at(0)), bytes(0)
		kinds := f.and(bytes(3), tags)
		literals := f.apply(VPADDB, bytes(2), f.and(bytes(63), f.apply(VPSRLW, U8(2), tags)))
		sizes := f.apply(VORPS, f.apply(VPSHUFB, kinds, f.word(copySizes)), f.and(f.apply(VPCMPEQB, zero, kinds), literals))
		tooFar := f.apply(VANDNPS, f.apply(VPCMPEQB, bytes(3), kinds), f.apply(VPCMPEQB, f.input.at(4), zero))
		stops := f.apply(VORPS, tooFar, f.apply(VPCMPGTB, bytes(longestElement), sizes))
		jumps := []vec{f.apply(VORPS, stops, f.apply(VPADDB, here, sizes))}
		for i := range lanesWithoutBit {
			jumps = append(jumps, follow(jumps[i], jumps[i]))
		}
		leave := func(entry vec) vec { return f.apply(VPSUBB, bytes(16), follow(jumps[3], entry)) }
		places := halves(0x20, entry, leave(entry))
		exit := leave(places)
		VPERM2I128(U8(0x11), exit, exit, entry)
		for i, lanes := range lanesWithoutBit {
			places = f.apply(VPMAXUB, places, f.apply(VPSHUFB, f.apply(VORPS, lanes, places), jumps[i]))
		}

		// Each half lists up to 8, and the second overwrites what the first has too many.
		inside, second := f.signs(1, places), lists{f.base, GP64()}
		NOTL(inside.As32())
		ANDL(U32(0x00ff00ff), inside.As32())
		MOVBQZX(inside.As8(), second.i)
		POPCNTQ(second.i, second.i)
		ADDQ(f.i, second.i)
		listed := []vec{f.apply(VPADDW, blockStarts, f.apply(VPUNPCKLBW, bytes(0), places))}
		for i := range byteLists {
			listed = append(listed, f.apply(VPSHUFB, places, f.load(f.input.at(i))))
		}
		for i, list := range append([]int{placesAt}, byteLists...) {
			width := 2 - min(i, 1)
			VMOVUPS(listed[i].AsX(), f.at(list, width))
			VEXTRACTI128(U8(1), listed[i], second.at(list, width))
		}
		POPCNTL(inside.As32(), inside.As32())
		ADDQ(inside, f.i)
		VPEXTRB(U8(0), entry.AsX(), f.next.As32())
		SUBQ(U8(bias), f.next)
		VPADDW(f.word(32<<16|32), blockStarts, blockStarts)
	}
}
