package kernels

import (
	"fmt"
	"math"
	"testing"
)

func TestHashAndPack(t *testing.T) {
	eachTrial(t, func(t trial) {
		words, seed, got := integers[int64](t), t.Uint64(), room[uint64](t)
		want := column(t, func(i int) uint64 { return Mix(uint64(words[i]) ^ seed) })
		Hash(got, words, seed)
		same(t, "Hash", got, want)
		HashMore(got, words)
		same(t, "HashMore", got, column(t, func(i int) uint64 { return Mix(uint64(words[i]) ^ want[i]) }))

		packed, base, shift := integers[int64](t), integer[int64](t), t.IntN(127)-63
		wantPacked := column(t, func(i int) int64 {
			if shift < 0 {
				return packed[i] | int64(uint64(words[i]-base)>>-shift)
			}
			return packed[i] | (words[i]-base)<<shift
		})
		Pack(packed, words, base, shift)
		same(t, "Pack", packed, wantPacked)
	})
}

func TestFloatWords(t *testing.T) {
	edges := []uint64{0, 1, 0x7ff<<52 - 1, 0x7ff << 52, 0x7ff<<52 + 1, 1<<63 - 1}
	eachTrial(t, func(t trial) {
		got, values := room[int64](t), column(t, func(int) float64 {
			if t.IntN(2) == 0 {
				return math.Float64frombits(t.Uint64())
			}
			return math.Float64frombits(edges[t.IntN(len(edges))] | t.Uint64()<<63)
		})
		FloatWords(got, values, nil)
		same(t, "FloatWords", got, column(t, func(i int) int64 { return FloatWord(values[i]) }))
	})
}

func TestFloatWordsOrder(t *testing.T) {
	ordered := []float64{math.Inf(-1), -1, -5e-324, 0, 5e-324, 1, math.MaxFloat64, math.Inf(1), math.NaN()}
	words := make([]int64, len(ordered))
	FloatWords(words, ordered, nil)
	for i, word := range words {
		if back := WordFloat(word); i > 0 && words[i-1] >= word || fmt.Sprint(back) != fmt.Sprint(ordered[i]) {
			t.Errorf("%v gives the word %d, which gives %v", ordered[i], word, back)
		}
	}
	if FloatWord(math.Copysign(0, -1)) != FloatWord(0) || FloatWord(math.Float64frombits(1<<64-1)) != FloatWord(math.NaN()) {
		t.Error("equal floats have different words")
	}
}
