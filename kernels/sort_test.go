package kernels

import (
	"slices"
	"testing"
)

func TestRadixSort(t *testing.T) {
	eachTrial(t, func(t trial) {
		bits := 1 + t.IntN(RadixBits)
		items := column(t, func(i int) uint64 { return t.Uint64N(1<<bits)<<32 | uint64(i) })
		want := slices.Sorted(slices.Values(items))
		same(t, "RadixSort", RadixSort(items, room[uint64](t), bits, new(RadixCounts)), want)
	})
}

func TestGreatestOfRuns(t *testing.T) {
	eachTrial(t, func(t trial) {
		words, tied, first := column(t, func(int) int64 { return integer[int64](t) >> 61 << 61 }), t.randomMask(), t.IntN(2) == 0
		var want []int32
		for i, word := range words {
			if i == 0 || !tied.Has(i-1) {
				want = append(want, int32(i))
			} else if best := &want[len(want)-1]; word > words[*best] || word == words[*best] && !first {
				*best = int32(i)
			}
		}
		if t.n > 0 {
			same(t, "GreatestOfRuns", GreatestOfRuns(room[int32](t), words, tied, first), want)
		}
	})
}
