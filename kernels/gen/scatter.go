package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s isa) scatters() {
	s.routine("scatterFloat", "[ScatterFloat]", func() {
		zero := XMM()
		VXORPS(zero, zero, zero)
		scatter(func(state, value Mem, _ int) {
			sum := XMM()
			VADDSD(value, zero, sum)
			VADDSD(state, sum, sum)
			VMOVSD(sum, state)
		})
	})
	s.routine("scatterSum", "[ScatterSum]", scatterSum)
	s.routine("touch", "[Touch]", touch)
}

const scatterRows = 8

// scatter calls update for the state at dst + x*id, for each of the ids a, with that row of b.
// It returns the stream of ids.
//
// It computes several addresses before the first store. Where speculative store bypass is disabled,
// as in many virtual machines, a load waits for the address of every store before it, and a
// plain loop takes three times as long.
func scatter(update func(state, value Mem, i int)) stream {
	base, stride, ids, values := param("dst"), param("x"), values("a", 4), values("b", 8)
	loop(scatterRows, func() {
		var offsets [scatterRows]reg.GPVirtual
		for i := range offsets {
			offsets[i] = GP64()
			MOVLQSX(ids.at(i), offsets[i])
			IMULQ(stride, offsets[i])
		}
		for i, offset := range offsets {
			update(Mem{Base: base, Index: offset, Scale: 1}, values.at(i), i)
		}
	}, ids, values)
	return ids
}

// scatterSum counts in a state's first word and adds to its second.
// After a row that overflows it stops, and returns that row's number plus one.
func scatterSum() {
	var exits [scatterRows]string
	ids := scatter(func(state, value Mem, i int) {
		word := GP64()
		INCQ(state)
		MOVQ(value, word)
		ADDQ(word, state.Offset(8))
		exits[i] = newLabel("overflow")
		JO(LabelRef(exits[i]))
	})
	Store(immediate(0), Return("r"))
	VZEROUPPER()
	RET()
	for i := scatterRows - 1; i >= 0; i-- {
		Label(exits[i])
		ADDQ(U8(4), ids.base)
	}
	SUBQ(param("a"), ids.base)
	SHRQ(U8(2), ids.base)
	Store(ids.base, Return("r"))
}

// touch reads the byte at dst + x*id for each of the ids a, and prefetches for the one that is
// prefetchRows ahead, which the caller keeps within a. The reads pace the prefetches.
func touch() {
	base, stride, ids := param("dst"), param("x"), values("a", 4)
	address := func(row int) Mem {
		offset := GP64()
		MOVLQSX(ids.at(row), offset)
		IMULQ(stride, offset)
		return Mem{Base: base, Index: offset, Scale: 1}
	}
	loop(1, func() {
		PREFETCHT2(address(prefetchRows))
		MOVBLZX(address(0), GP32())
	}, ids)
}
