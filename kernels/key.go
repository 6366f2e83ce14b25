package kernels

import (
	"math"
)

// A key is encoded as one or more words of int64. Equal keys have equal words, and unequal keys do not.

// FloatWord encodes a float so that words order as floats do: -0.0 equals 0.0,
// and every NaN is one value, above infinity.
func FloatWord(f float64) int64 {
	const nan = 0x7ff8 << 48
	word := int64(math.Float64bits(f))
	magnitude, sign := word&math.MaxInt64, word>>63
	word = magnitude ^ sign - sign
	if magnitude > 0x7ff<<52 {
		word = nan
	}
	return word
}

// WordFloat is the inverse of [FloatWord].
func WordFloat(word int64) float64 {
	sign := word >> 63
	return math.Float64frombits(uint64(word^sign-sign) | uint64(sign)<<63)
}

// FloatWords applies [FloatWord] to each value.
func FloatWords[T Float](dst []int64, values []T, ahead Ahead) {
	n, simd := len(values), bySize[T](nil, nil, nil, active.Load().floatWords)
	done, _, _ := simd.run(first(dst, n), first(values, n), nil, ahead.or(first(values, n)), n, 0, 0)
	for i, block := range streamed(values, done, ahead) {
		floatWords(dst[i<<6:], block)
	}
}

func floatWords[T Float](dst []int64, values []T) {
	for i, v := range values {
		*at(dst, i) = FloatWord(float64(v))
	}
}

// Pack ORs (words[i]-base) << shift into dst[i]. A negative shift goes right, without sign.
func Pack(dst, words []int64, base int64, shift int) {
	n, left, right := len(words), uint64(max(shift, 0))&63, uint64(max(-shift, 0))&63
	done, _, _ := active.Load().pack.run(first(dst, n), first(words, n), nil, nil, n, uint64(base), left|right<<32)
	dst, words = dst[done:n], words[done:]
	if shift < 0 {
		for i, word := range unrolled(words) {
			*at(dst, i) |= int64(uint64(word-base) >> right)
		}
		return
	}
	for i, word := range unrolled(words) {
		*at(dst, i) |= (word - base) << left
	}
}

// Mix scrambles a word, its top bits best. It is a bijection, so equal results mean equal words.
func Mix(word uint64) uint64 {
	word = (word ^ word>>32) * 0x9e3779b97f4a7c15
	return (word ^ word>>32) * 0xd6e8feb86659fd93
}

// Hash sets dst[i] to Mix(words[i] ^ seed).
func Hash(dst []uint64, words []int64, seed uint64) {
	n := len(words)
	done, _, _ := active.Load().hash.run(first(dst, n), first(words, n), nil, nil, n, seed, 0)
	dst, words = dst[done:n], words[done:]
	for i, word := range unrolled(words) {
		*at(dst, i) = Mix(uint64(word) ^ seed)
	}
}

// HashMore adds a further word to each hash: it is [Hash] with dst[i] as the seed.
func HashMore(dst []uint64, words []int64) {
	n := len(words)
	done, _, _ := active.Load().hashMore.run(first(dst, n), first(words, n), nil, nil, n, 0, 0)
	dst, words = dst[done:n], words[done:]
	for i, word := range unrolled(words) {
		hash := at(dst, i)
		*hash = Mix(uint64(word) ^ *hash)
	}
}
