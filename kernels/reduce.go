package kernels

import (
	"math"
	"math/bits"
)

// reduce runs the routine that suits a mask, or its absence.
func reduce[T Number](plain, masked routine, values []T, mask Mask) (done int, r, s uint64) {
	n := len(values)
	if mask == nil {
		return plain.run(nil, first(values, n), nil, nil, n, 0, 0)
	}
	return masked.run(nil, first(values, n), first(mask, MaskWords(n)), nil, n, 0, 0)
}

// Sum returns the exact sum of the values that the mask marks, or of all if it is nil.
// There must be fewer than 2^31 values.
func Sum(values []int64, mask Mask) Int128 {
	r := active.Load()
	done, wrapped, biasedTops := reduce(r.sum, r.sumMasked, values, mask)
	tops := int64(biasedTops) - int64(done)<<31
	for i, block := range blocks(values, done) {
		all, top := sum(block, mask.word(i))
		wrapped, tops = wrapped+uint64(all), tops+top
	}
	// The top and the bottom halves each sum without wrapping.
	bottoms := wrapped - uint64(tops)<<32
	total, _ := Product(tops, 1<<32).Add(Int128{Lo: bottoms})
	return total
}

func sum(values []int64, word uint64) (wrapped, tops int64) {
	if word == math.MaxUint64 {
		for _, v := range unrolled(values) {
			wrapped, tops = wrapped+v, tops+v>>32
		}
		return wrapped, tops
	}
	for ; word != 0; word &= word - 1 {
		v := values[bits.TrailingZeros64(word)]
		wrapped, tops = wrapped+v, tops+v>>32
	}
	return wrapped, tops
}

// SumFloat returns the sum of the values that the mask marks, or of all if it is nil.
func SumFloat(values []float64, mask Mask) float64 {
	r := active.Load()
	done, partial, _ := reduce(r.sumFloat, r.sumFloatMasked, values, mask)
	total := math.Float64frombits(partial)
	for i, block := range blocks(values, done) {
		total += sumFloat(block, mask.word(i))
	}
	return total
}

func sumFloat(values []float64, word uint64) float64 {
	var a, b, c, d float64 // take turns, so that an addition need not wait for the last
	if word == math.MaxUint64 {
		for _, v := range unrolled(values) {
			a, b, c, d = b, c, d, a+v
		}
		return a + b + (c + d)
	}
	for ; word != 0; word &= word - 1 {
		a += values[bits.TrailingZeros64(word)]
	}
	return a
}

// MinMax returns the least and the greatest of one or more values.
func MinMax[T ~int32 | ~int64](values []T, ahead Ahead) (lo, hi T) {
	n, r := len(values), active.Load()
	lo, hi = values[0], values[0]
	done, least, greatest := bySize[T](nil, nil, r.minMax32, r.minMax64).
		run(nil, first(values, n), nil, ahead.or(first(values, n)), n, 0, 0)
	if done > 0 {
		other := 64 - 8*sizeOf[T]() // where the second candidate is, if there are two
		lo, hi = min(T(least), T(least>>other)), max(T(greatest), T(greatest>>other))
	}
	for _, block := range streamed(values, done, ahead) {
		lo, hi = minMax(block, lo, hi)
	}
	return lo, hi
}

func minMax[T ~int32 | ~int64](values []T, lo, hi T) (_, _ T) {
	otherLo, otherHi := lo, hi // take turns with those, as in sumFloat
	for _, v := range unrolled(values) {
		lo, hi, otherLo, otherHi = otherLo, otherHi, min(lo, v), max(hi, v)
	}
	return min(lo, otherLo), max(hi, otherHi)
}

// GreatestOfRuns returns, in dst, the row of the greatest word in each run: the first such row, or else the last.
// Bit i of tied says that rows i and i+1 are in one run. dst needs room for all the rows, which are one or more.
func GreatestOfRuns(dst []int32, words []int64, tied Mask, first bool) []int32 {
	g, borrow := greatest{word: uint64(words[0]) ^ 1<<63}, when(first, 1, 0)
	dst = dst[:len(words):len(dst)]
	for i, block := range blocks(words[1:], 0) {
		if tied[i] == math.MaxUint64 {
			if _, hi := MinMax(block, nil); uint64(hi)^1<<63 < g.word {
				continue
			}
		}
		g = g.after(dst, block, uint64(i<<6+1), tied[i], borrow)
	}
	dst[g.run] = int32(g.row)
	return dst[:g.run+1]
}

// greatest is the best row of a run so far, with its word as an unsigned number.
type greatest struct{ word, row, run uint64 }

// after takes a block of words, without a branch on them.
func (g greatest) after(dst []int32, words []int64, row, tied, borrow uint64) greatest {
	for _, word := range words {
		*at(dst, int(g.run)) = int32(g.row)
		value := uint64(word) ^ 1<<63
		_, less := bits.Sub64(value, g.word, borrow)
		if less&tied == 0 {
			g.word, g.row = value, row
		}
		g.run, row, tied = g.run+^tied&1, row+1, tied>>1
	}
	return g
}
