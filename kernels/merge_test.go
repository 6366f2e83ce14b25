package kernels

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestItems(t *testing.T) {
	eachTrial(t, func(t trial) {
		words, base, shift, bits, from := integers[int64](t), integer[int64](t), t.IntN(64), 13+t.IntN(20), t.IntN(4000)
		items, numbers := room[uint64](t), room[int32](t)
		MakeItems(items, words, base, shift, bits, from)
		same(t, "MakeItems", items, column(t, func(i int) uint64 { return uint64(words[i]-base)>>shift<<bits + uint64(from+i) }))
		ItemNumbers(numbers, items, bits)
		same(t, "ItemNumbers", numbers, column(t, func(i int) int32 { return int32(from + i) }))
	})
}

// runsOf sorts the stretches of items that end at ends, and lays them out for [MergeRuns].
func runsOf(items []uint64, ends []int32) (runs []uint64) {
	start := int32(0)
	for _, end := range ends {
		runs, start = append(append(runs, slices.Sorted(slices.Values(items[start:end]))...), make([]uint64, RunGap)...), end
	}
	return runs
}

func TestMergeRuns(t *testing.T) {
	eachTrial(t, func(t trial) {
		dropped := 64 - ItemBits + t.IntN(ItemBits)
		items, ends := column(t, func(int) uint64 { return t.Uint64() >> dropped }), []int32{int32(t.n)}
		for range t.IntN(20) {
			ends = append(ends, t.Int32N(int32(t.n+1)))
		}
		slices.Sort(ends)
		runs := runsOf(items, ends)
		got := MergeRuns(guarded(t.T, runs), guarded(t.T, make([]uint64, len(runs))), ends)
		same(t, "MergeRuns", got, slices.Sorted(slices.Values(items)))
	})
}

func BenchmarkMergeRuns(b *testing.B) {
	const n = 16384
	random, items := rand.New(rand.NewPCG(1, 2)), make([]uint64, n)
	for i := range items {
		items[i] = random.Uint64() >> 20
	}
	defer Use(Current())
	for _, isa := range Supported() {
		for _, count := range []int{2, 16, 512} {
			ends := make([]int32, count)
			for i := range ends {
				ends[i] = int32((i + 1) * n / count)
			}
			runs := runsOf(items, ends)
			work, spare, cuts := slices.Clone(runs), slices.Clone(runs), slices.Clone(ends)
			b.Run(fmt.Sprint(isa, "/", count), func(b *testing.B) {
				for Use(isa); b.Loop(); {
					MergeRuns(append(work[:0], runs...), spare, append(cuts[:0], ends...))
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/row")
			})
		}
	}
}
