package kernels

import (
	"math"
	"math/bits"
)

// bloomPlace returns a key's word in a Bloom filter of 2^(32-shift) words, and its four bits there.
// After one multiplication it works in 32 bits, of which a vector holds twice as many.
func bloomPlace(key int64, seed uint64, shift int) (word int, bits uint32) {
	product := (uint64(key) ^ seed) * 0x9e3779b97f4a7c15
	high := uint32(product >> 32)
	return int(uint64((high^high>>16^uint32(product))*0x85ebca6b) >> (shift & 63)), bloomPairs[high>>22] | bloomPairs[high>>12&1023]
}

// bloomPairs has the two bits, counted from the top, that the halves of a 10-bit number name.
var bloomPairs = func() (pairs [1024]uint32) {
	for i := range pairs {
		pairs[i] = 1<<31>>(i>>5) | 1<<31>>(i&31)
	}
	return pairs
}()

func bloomShift(words []uint32) int { return 32 - bits.Len(uint(len(words)-1)) }

// InsertBloom adds keys to a Bloom filter whose blocks are single words.
// The number of words is a power of two, up to 2^30.
func InsertBloom(words []uint32, keys []int64, seed uint64) {
	shift := bloomShift(words)
	for _, key := range keys {
		word, bits := bloomPlace(key, seed, shift)
		words[word] |= bits
	}
}

// ProbeBloom marks the keys that [InsertBloom] may have added to words.
func ProbeBloom(dst Mask, words []uint32, keys []int64, seed uint64, ahead Ahead) {
	n, shift := len(keys), bloomShift(words)
	done, _, _ := active.Load().probeBloom.
		run(first(dst, MaskWords(n)), first(keys, n), first(words, 1<<(32-shift)), ahead.or(first(keys, n)), n, seed, uint64(shift))
	for i, block := range streamed(keys, done, ahead) {
		dst[i] = probeBloom(words, block, seed, shift)
	}
}

func probeBloom(words []uint32, keys []int64, seed uint64, shift int) uint64 {
	var lacking marks
	for _, key := range keys {
		word, bits := bloomPlace(key, seed, shift)
		lacking = lacking.andCarry(uint64(bits&^*at(words, word)), math.MaxUint64)
	}
	return (^lacking).word(len(keys))
}

// ProbeBitmap marks the keys for which bit key-base is set in a bitmap whose length is a power of two.
// Keys outside the bitmap wrap around.
func ProbeBitmap(dst, bitmap Mask, keys []int64, base int64) {
	n, last := len(keys), uint64(len(bitmap))<<6-1
	done, _, _ := active.Load().probeBitmap.
		run(first(dst, MaskWords(n)), first(keys, n), first(bitmap, 1), first(keys, n), n, uint64(base), last)
	for i, block := range blocks(keys, done) {
		dst[i] = probeBitmap(bitmap, block, base, last)
	}
}

func probeBitmap(bitmap Mask, keys []int64, base int64, last uint64) uint64 {
	var set marks
	for _, key := range unrolled(keys) {
		bit := uint64(key-base) & last
		set = set.and(*at(bitmap, int(bit>>6)) >> (bit & 63) & 1)
	}
	return set.word(len(keys))
}
