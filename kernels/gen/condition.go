package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A condition holds in some lanes of 4 bytes. It is a mask register with AVX-512, and else a vector.
type condition = reg.Register

func maskWhere(op instruction, operands ...Op) reg.OpmaskVirtual {
	k := K()
	op(append(operands, k)...)
	return k
}

// where gives the condition that an instruction, in the form for a vector or for a mask, computes.
func (s isa) where(forVector, forMask instruction, a, b Op) condition {
	if s == avx2 {
		return s.apply(forVector, a, b)
	}
	return maskWhere(forMask, a, b)
}

// three lets an instruction of just three operands stand for any other.
func three(op func(a, b, c Op)) instruction { return func(o ...Op) { op(o[0], o[1], o[2]) } }

func (s isa) equal(a, b vec) condition        { return s.where(VPCMPEQD, VPCMPEQD, b, a) }
func (s isa) greater(a, b vec) condition      { return s.where(VPCMPGTD, VPCMPGTD, b, a) }
func (s isa) both(a, b condition) condition   { return s.where(VANDPS, three(KANDW), b, a) }
func (s isa) either(a, b condition) condition { return s.where(VORPS, three(KORW), b, a) }
func (s isa) unless(a, b condition) condition { return s.where(VANDNPS, three(KANDNW), a, b) }

// bitsOf gives a bit for each lane.
func (s isa) bitsOf(c condition) reg.GPVirtual {
	r := GP32()
	if s == avx2 {
		VMOVMSKPS(c, r)
	} else {
		KMOVW(c, r)
	}
	return r
}

// conditionOf holds in every lane if r is all ones, and in none if it is 0.
func (s isa) conditionOf(r reg.GPVirtual) condition {
	if s == avx2 {
		return s.broadcast(4, r.As64())
	}
	k := K()
	KMOVW(r, k)
	return k
}

func (s isa) choose(c condition, then, otherwise vec) vec {
	if s == avx512 {
		return s.apply(VPBLENDMD, then, otherwise, c)
	}
	v := s.vec()
	VBLENDVPS(c, then, otherwise, v)
	return v
}
