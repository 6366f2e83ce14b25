package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s isa) moves() {
	s.routine("count", "[Count]", s.count)
	s.routine("fill", "[Fill]", s.fill)
	s.routine("selectRows", "[Select]", s.selectRows)
	s.routine("compress32", "[Compress]", func() { s.compressValues(4) })
	s.routine("compress64", "[Compress]", func() { s.compressValues(8) })
	s.routine("gather32", "[Gather]", func() { gatherValues(4, 4, false) })
	s.routine("gatherFar32", "[Gather]", func() { gatherValues(4, 4, true) })
	s.routine("gatherFar64", "[Gather]", func() { gatherValues(8, 4, true) })
	s.routine("gatherFar32By64", "[Gather]", func() { gatherValues(4, 8, true) })
	s.routine("gather32By64", "[Gather]", func() { gatherValues(4, 8, false) })
	s.routine("gather64", "[Gather]", func() { gatherValues(8, 4, false) })
}

// fill sets each word of dst to x. Its rows are bytes.
func (s isa) fill() {
	dst, word := values("dst", 1), s.broadcast(8, param("x"))
	loop(blockRows, func() {
		for at := 0; at < blockRows; at += s.bytes {
			VMOVUPS(word, dst.at(at))
		}
	}, dst)
}

// count sets dst to the numbers from x on.
func (s isa) count() {
	dst, numbers, step := values("dst", 4), s.apply(VPADDD, s.broadcast(4, param("x")), s.laneNumbers()), s.constant(4, uint64(s.lanes(4)))
	loop(s.lanes(4), func() {
		VMOVUPS(numbers, dst.at(0))
		VPADDD(step, numbers, numbers)
	}, dst)
}

// selectRows compresses the row numbers.
func (s isa) selectRows() {
	rows, step, block := s.laneNumbers(), s.constant(4, uint64(s.lanes(4))), s.constant(4, blockRows)
	var next vec
	s.compress(4, func(row int) vec {
		if row == 0 {
			next = rows
		} else {
			next = s.apply(VPADDD, step, next)
		}
		return next
	}, func() { VPADDD(block, rows, rows) })
}

func (s isa) compressValues(width int) {
	a := values("a", width)
	ahead, prefetch := lookAhead(a, blockRows)
	s.compress(width, func(row int) vec { return s.load(a.at(row)) }, prefetch, a, ahead)
}

// compress packs into dst the lanes of each vector that the mask b marks, and returns their count.
// AVX2 lacks the instruction, so the table kept lists the 32-bit lanes to keep for each pattern of bits.
func (s isa) compress(width int, vector func(row int) vec, advance func(), streams ...stream) {
	lanes := s.lanes(width)
	dst, mask, count, orders := param("dst"), bitmask("b"), immediate(0), GP64()
	if s == avx2 {
		MOVQ(NewDataAddr(Symbol{Name: fmt.Sprint("·kept", 8*width)}, 0), orders)
	}
	loop(blockRows, func() {
		word, skip := GP64(), newLabel("skip")
		MOVQ(mask.at(0), word)
		TESTQ(word, word)
		JZ(LabelRef(skip))
		for row := 0; row < blockRows; row += lanes {
			bits := GP64()
			MOVL(word.As32(), bits.As32())
			ANDL(U32(1<<lanes-1), bits.As32())
			SHRQ(U8(lanes), word)
			var packed vec
			if s == avx512 {
				k := K()
				KMOVW(bits.As32(), k)
				packed = s.vec()
				if width == 4 {
					VPCOMPRESSD_Z(vector(row), k, packed)
				} else {
					VPCOMPRESSQ_Z(vector(row), k, packed)
				}
			} else {
				packed = s.apply(VPERMD, vector(row), s.apply(VPMOVZXBD, Mem{Base: orders, Index: bits, Scale: 8}))
			}
			VMOVUPS(packed, Mem{Base: dst, Index: count, Scale: uint8(width)})
			POPCNTL(bits.As32(), bits.As32())
			ADDQ(bits, count)
		}
		Label(skip)
		advance()
	}, append(streams, mask)...)
	Store(count, Return("r"))
}

// gatherValues sets dst to a[b], for a multiple of 8 rows. Scalar loads beat the gather
// instruction: on Zen 4, 0.29 ns a row against 0.38. If far, it prefetches for the row that is
// prefetchRows ahead, which the caller keeps within b.
func gatherValues(width, rowWidth int, far bool) {
	dst, a, rows := values("dst", width), param("a"), values("b", rowWidth)
	move := func(width int, r reg.GPVirtual) (func(from, to Op), Op) {
		if width == 4 {
			return MOVL, r.As32()
		}
		return MOVQ, r
	}
	loop(8, func() {
		PREFETCHT2(dst.at(prefetchRows)) // it may be the cold end of a queue
		for i := range 8 {
			r := GP64()
			loadRow, row := move(rowWidth, r)
			moveValue, value := move(width, r)
			if far {
				loadRow(rows.at(i+prefetchRows), row)
				PREFETCHT2(Mem{Base: a, Index: r, Scale: uint8(width)})
			}
			loadRow(rows.at(i), row)
			moveValue(Mem{Base: a, Index: r, Scale: uint8(width)}, value)
			moveValue(value, dst.at(i))
		}
	}, dst, rows)
}
