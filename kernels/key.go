package kernels

import (
	"encoding/binary"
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

// StringWordBytes is how many bytes of a string one word holds.
const StringWordBytes = 7

// StringWords encodes, for each string data[starts[i]:ends[i]], up to 7 bytes after the first skip.
// The bytes are a big-endian number below a marker, which is 1 if they end the string and 2 if not.
// A string with no bytes there gives 0. Similar strings so get words in a narrow range.
func StringWords(dst []int64, data []byte, starts, ends []uint32, skip int) {
	dst, ends = dst[:len(starts)], ends[:len(starts)]
	for i, start := range starts {
		from := int(start) + skip
		left := min(max(int(ends[i])-from, 0), 8)
		word := loadText(data, from, left)
		form := &stringForms[left]
		dst[i] = int64(word>>8>>(form.shift&63) | form.marker)
	}
}

// loadText returns 8 bytes of data as a big-endian number, of which at least the first so many are right.
func loadText(data []byte, from, bytes int) (word uint64) {
	if from+8 <= len(data) {
		return binary.BigEndian.Uint64(data[from:])
	}
	for i := range bytes {
		word |= uint64(data[from+i]) << (56 - 8*i)
	}
	return word
}

// stringForms says how to finish a word, by the number of bytes that are left, up to 8.
var stringForms = [9]struct{ shift, marker uint64 }{
	{56, 0}, {48, 1 << 8}, {40, 1 << 16}, {32, 1 << 24}, {24, 1 << 32}, {16, 1 << 40}, {8, 1 << 48}, {0, 1 << 56}, {0, 2 << 56},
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
