package main

import (
	"fmt"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An isa hides where the two instruction sets differ. Widths are in bytes.
type isa struct {
	name  string
	bytes int
}

var (
	avx2   = isa{"AVX2", 32}
	avx512 = isa{"AVX512", 64}
)

type (
	vec         = reg.VecVirtual
	instruction = func(...Op)
)

// byWidth picks among the forms of an instruction for 1, 2, 4 and 8 bytes.
func byWidth(width int, forms ...instruction) instruction {
	return forms[bits.TrailingZeros(uint(width))]
}

func (s isa) lanes(width int) int { return s.bytes / width }

func (s isa) vec() vec { return vectorOf(s.bytes) }

func vectorOf(bytes int) vec {
	return map[int]func() vec{16: XMM, 32: YMM, 64: ZMM}[bytes]()
}

// apply gives a new register that holds the result of op.
func (s isa) apply(op instruction, operands ...Op) vec {
	v := s.vec()
	op(append(operands, v)...)
	return v
}

func (s isa) load(m Mem) vec      { return s.apply(VMOVUPS, m) }
func (s isa) zero() vec           { return s.constant(8, 0) }
func (s isa) xor(a Op, b vec) vec { return s.apply(VXORPS, a, b) }
func (s isa) and(a Op, b vec) vec { return s.apply(VANDPS, a, b) }

func (s isa) broadcast(width int, from reg.Register) vec {
	x := XMM()
	VMOVQ(from, x)
	return s.apply(byWidth(width, VPBROADCASTB, VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ), x)
}

func (s isa) constant(width int, value uint64) vec { return s.broadcast(width, immediate(value)) }

// inMemory has the constants of loops that need more than there are registers.
var inMemory = map[uint64]Mem{}

// stored loads a constant into each lane of 8 bytes.
func (s isa) stored(value uint64) vec {
	if _, ok := inMemory[value]; !ok {
		inMemory[value] = ConstData(fmt.Sprintf("constant%016x", value), U64(value))
	}
	return s.apply(VBROADCASTSD, inMemory[value])
}

// word is like stored, for lanes of 4 bytes.
func (s isa) word(value uint64) vec { return s.stored(value<<32 | value) }

func immediate(value uint64) reg.GPVirtual {
	r := GP64()
	MOVQ(U64(value), r)
	return r
}

// spread zero-extends the bytes of packed into lanes of 8 bytes.
func (s isa) spread(packed uint64) vec {
	x := XMM()
	VMOVQ(immediate(packed), x)
	return s.apply(VPMOVZXBQ, x)
}

// unzipper returns a function that puts the even 64-bit lanes before the odd ones, which undoes
// the order that an instruction leaves when it combines two vectors within each 128 bits.
func (s isa) unzipper() func(vec) vec {
	if s == avx2 {
		return func(v vec) vec { return s.apply(VPERMQ, U8(0xd8), v) }
	}
	order := s.spread(0x0705030106040200)
	return func(v vec) vec { return s.apply(VPERMQ, v, order) }
}

// compare gives one bit for each lane in which op, a comparison, holds.
func (s isa) compare(width int, op instruction, operands ...Op) reg.GPVirtual {
	if s == avx2 {
		return s.signs(width, s.apply(op, operands...))
	}
	k, r := K(), GP64()
	op(append(operands, k)...)
	KMOVQ(k, r)
	return r
}

// signs gives the top bit of each lane. With AVX-512, the lanes have 4 or 8 bytes.
func (s isa) signs(width int, v vec) reg.GPVirtual {
	r := GP64()
	switch {
	case s == avx512:
		k := K()
		if width == 4 {
			VPMOVD2M(v, k)
		} else {
			VPMOVQ2M(v, k)
		}
		KMOVQ(k, r)
	case width == 1:
		VPMOVMSKB(v, r.As32())
	case width == 2:
		x := XMM()
		VEXTRACTI128(U8(1), v, x)
		VPACKSSWB(x, v.AsX(), x)
		VPMOVMSKB(x, r.As32())
	case width == 4:
		VMOVMSKPS(v, r.As32())
	default:
		VMOVMSKPD(v, r.As32())
	}
	return r
}

// A factor is a vector of 64-bit lanes, with their high halves, which AVX2 needs to multiply.
type factor struct{ whole, high vec }

func (s isa) factor(v vec) factor {
	if s == avx512 {
		return factor{whole: v}
	}
	return factor{v, s.apply(VPSRLQ, U8(32), v)}
}

// multiply gives the low 64 bits of each product.
func (s isa) multiply(a, b factor) vec {
	if s == avx512 {
		return s.apply(VPMULLQ, a.whole, b.whole)
	}
	cross := s.apply(VPADDQ, s.apply(VPMULUDQ, a.high, b.whole), s.apply(VPMULUDQ, b.high, a.whole))
	return s.apply(VPADDQ, s.apply(VPSLLQ, U8(32), cross), s.apply(VPMULUDQ, a.whole, b.whole))
}

// gather loads from base+scale*index for each lane, with op one of the VPGATHER forms.
func (s isa) gather(op func(a, b, c Op), base, index reg.Register, scale int) vec {
	from, v := Mem{Base: base, Index: index, Scale: uint8(scale)}, s.vec()
	VXORPS(v, v, v) // a gather would otherwise wait for the register's old value
	if s == avx512 {
		k := K()
		KXNORW(reg.K0, reg.K0, k)
		op(from, k, v)
		return v
	}
	all := s.vec()
	VPCMPEQD(v, v, all)
	op(all, from, v)
	return v
}

// fold combines the 64-bit lanes of v with op, and returns the result as the named one.
// op is given vectors of the full size, of which only the low lanes count.
func (s isa) fold(result string, op func(a, b vec) vec, v vec) {
	if s == avx512 {
		v = op(v, s.apply(VSHUFI64X2, U8(0x4e), v, v))
		v = op(v, s.apply(VSHUFI64X2, U8(0xb1), v, v))
	} else {
		v = op(v, s.apply(VPERMQ, U8(0x4e), v))
	}
	v = op(v, s.apply(VPSHUFD, U8(0x4e), v))
	r := GP64()
	VMOVQ(v.AsX(), r)
	Store(r, Return(result))
}

// binary turns an instruction into a function for fold.
func (s isa) binary(op instruction) func(a, b vec) vec {
	return func(a, b vec) vec { return s.apply(op, a, b) }
}
