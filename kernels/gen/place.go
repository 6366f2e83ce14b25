package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// place puts the entries a, with y added to their ids, in the first free slots of their homes among
// the x buckets at dst. It stops at a home that is full or has the hash, and returns how many it has placed.
//
// It stores the whole bucket, so that no address depends on a load, which the next entry would wait for.
func place() {
	s := avx2
	buckets, count, entries, placed := param("dst"), param("x"), values("a", 16), immediate(0)
	shift, zero := s.broadcast(8, param("y")), s.zero()
	loop(1, func() {
		home, wrong, free := GP64(), GP32(), GP32()
		MOVL(entries.at(0).Offset(4), home.As32())
		IMULQ(count, home)
		SHRQ(U8(32), home)
		SHLQ(U8(6), home)
		hashesAt := Mem{Base: buckets, Index: home, Scale: 1}
		hashes, slots := s.load(hashesAt), s.load(hashesAt.Offset(32))
		hash, slot := s.apply(VPBROADCASTQ, entries.at(0)), s.apply(VPADDQ, shift, s.apply(VPBROADCASTQ, entries.at(0).Offset(8)))

		empty := s.apply(VPCMPEQQ, zero, slots)
		VMOVMSKPD(s.apply(VPCMPEQQ, hash, hashes), wrong)
		VMOVMSKPD(empty, free)
		CMPL(free, U8(1))
		ADCL(U8(0), wrong)
		JNZ(LabelRef("stop"))
		afterEmpty := s.apply(VPERMQ, U8(0x90), empty)
		VPBLENDD(U8(3), zero, afterEmpty, afterEmpty)
		chosen := s.apply(VANDNPS, empty, afterEmpty)
		VMOVUPS(s.apply(VORPS, hashes, s.and(chosen, hash)), hashesAt)
		VMOVUPS(s.apply(VORPS, slots, s.and(chosen, slot)), hashesAt.Offset(32))
		INCQ(placed)
	}, entries)
	Label("stop")
	Store(placed, Return("r"))
}
