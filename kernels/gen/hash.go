package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s isa) hashing() {
	s.routine("hash", "[Hash]", func() {
		seed := s.broadcast(8, param("x"))
		s.mix(func(Mem) Op { return seed })
	})
	s.routine("hashMore", "[HashMore]", func() { s.mix(func(dst Mem) Op { return dst }) })
	s.routine("pack", "[Pack]", s.pack)
	s.routine("probeBloom", "[ProbeBloom]", s.probeBloom)
	s.routine("probeBitmap", "[ProbeBitmap]", s.probeBitmap)
	s.routine("probeNear", "[ProbeBuckets]", func() { probeBuckets(false, false) })
	s.routine("probeFar", "[ProbeBuckets]", func() { probeBuckets(true, false) })
	s.routine("probeNearExtra", "[ProbeBuckets]", func() { probeBuckets(false, true) })
	s.routine("probeFarExtra", "[ProbeBuckets]", func() { probeBuckets(true, true) })
}

// mix sets dst to Mix(a ^ seed). The multipliers are those of kernels.Mix.
func (s isa) mix(seed func(dst Mem) Op) {
	dst, a := values("dst", 8), input("a", 8)
	multipliers := []factor{s.factor(s.constant(8, 0x9e3779b97f4a7c15)), s.factor(s.constant(8, 0xd6e8feb86659fd93))}
	s.eachVector(func(row int) {
		v := s.xor(seed(dst.at(row)), s.load(a.at(row)))
		for _, m := range multipliers {
			high := s.apply(VPSRLQ, U8(32), v)
			v = s.multiply(factor{s.xor(v, high), high}, m)
		}
		VMOVUPS(v, dst.at(row))
	}, dst, a)
}

// pack ORs (a-x) << left >> right into dst. y holds left in its low half and right in its high one.
func (s isa) pack() {
	dst, a, base, shifts := values("dst", 8), input("a", 8), s.broadcast(8, param("x")), s.broadcast(8, param("y"))
	left, right := s.and(s.constant(8, 1<<32-1), shifts), s.apply(VPSRLQ, U8(32), shifts)
	s.eachVector(func(row int) {
		v := s.apply(VPSRLVQ, right, s.apply(VPSLLVQ, left, s.apply(VPSUBQ, base, s.load(a.at(row)))))
		VMOVUPS(s.apply(VORPS, dst.at(row), v), dst.at(row))
	}, dst, a)
}

// probeBloom tests the keys a, with the seed x, against the 2^(32-y) words at b. It follows kernels.bloomPlace.
func (s isa) probeBloom() {
	a, words, seed, shift := values("a", 8), param("b"), s.broadcast(8, param("x")), s.broadcast(4, param("y"))
	wide, narrow, five := s.factor(s.constant(8, 0x9e3779b97f4a7c15)), s.constant(4, 0x85ebca6b), s.constant(4, 31)
	inOrder := s.unzipper()
	s.maskLoop(4, false, func(row int) reg.GPVirtual {
		first := s.multiply(s.factor(s.xor(a.at(row), seed)), wide)
		second := s.multiply(s.factor(s.xor(a.at(row+s.lanes(8)), seed)), wide)
		low, high := s.apply(VSHUFPS, U8(0x88), second, first), s.apply(VSHUFPS, U8(0xdd), second, first)
		mixed := s.apply(VPMULLD, narrow, s.xor(s.xor(low, high), s.apply(VPSRLD, U8(16), high)))
		word := s.gather(VPGATHERDD, words, s.apply(VPSRLVD, shift, mixed), 4)
		hit := s.apply(VPSLLVD, s.apply(VPSRLD, U8(27), high), word)
		for _, by := range []int{22, 17, 12} {
			place := s.apply(VPSRLD, U8(by), high)
			if s == avx512 {
				hit = s.and(hit, s.apply(VPROLVD, place, word))
			} else {
				hit = s.and(hit, s.apply(VPSLLVD, s.and(five, place), word))
			}
		}
		return s.signs(4, inOrder(hit))
	}, a)
}

// probeBitmap tests bit (a-x)&y of the words at b.
func (s isa) probeBitmap() {
	a, words, six := values("a", 8), param("b"), s.constant(8, 63)
	base, last := s.broadcast(8, param("x")), s.broadcast(8, param("y"))
	s.maskLoop(8, false, func(row int) reg.GPVirtual {
		bit := s.and(last, s.apply(VPSUBQ, base, s.load(a.at(row))))
		word := s.gather(VPGATHERQQ, words, s.apply(VPSRLQ, U8(6), bit), 8)
		return s.signs(8, s.apply(VPSLLVQ, s.apply(VANDNPS, six, bit), word))
	}, a)
}

// probeBuckets looks the hashes a, perhaps with the extras b, up in the x buckets at c, without a branch,
// for a multiple of 4 rows. If far, it prefetches for the row that is prefetchRows ahead, which the
// caller keeps within a.
func probeBuckets(far, withExtras bool) {
	dst, a, b := values("dst", 4), values("a", 8), values("b", 8)
	buckets, count := param("c"), param("x")
	home := func(row int) reg.GPVirtual {
		r := GP64()
		MOVL(a.at(row).Offset(4), r.As32())
		IMULQ(count, r)
		SHRQ(U8(32), r)
		SHLQ(U8(6), r)
		ADDQ(buckets, r)
		return r
	}
	probe := func(row int) {
		if far {
			PREFETCHT2(Mem{Base: home(row + prefetchRows)})
		}
		bucket, hashes, matches, slot := home(row), YMM(), GP32(), GP64()
		VPBROADCASTQ(a.at(row), hashes)
		VPCMPEQQ(Mem{Base: bucket}, hashes, hashes)
		VMOVMSKPD(hashes, matches)
		TZCNTL(matches, slot.As32())
		ANDL(U8(3), slot.As32())
		entry := Mem{Base: bucket, Index: slot, Scale: 8, Disp: 32}

		id, missing := GP32(), GP32()
		MOVL(entry, id)
		ANDL(U32(1<<31-1), id)
		DECL(id)
		MOVL(Mem{Base: bucket, Disp: 32}, missing)
		SHRL(U8(31), missing)
		NOTL(missing)
		if withExtras {
			extra := GP32()
			MOVL(b.at(row), extra)
			CMPL(extra, entry.Offset(4))
			CMOVLNE(missing, id)
		}
		TESTL(matches, matches)
		CMOVLEQ(missing, id)
		MOVL(id, dst.at(row))

		if far { // for Further, which is -2, fetch the next bucket
			further := GP64()
			LEAQ(Mem{Base: bucket, Disp: 64}, further)
			CMPL(id, I8(-2))
			CMOVQEQ(further, bucket)
			PREFETCHT2(Mem{Base: bucket})
		}
	}
	loop(4, func() {
		for row := range 4 {
			probe(row)
		}
	}, dst, a, b)
}
