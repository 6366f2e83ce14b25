package kernels

import "math/bits"

// bloomPlace returns a key's word in a Bloom filter of 2^(32-shift) words, and its four bits there.
// After one multiplication it works in 32 bits, of which a vector holds twice as many.
func bloomPlace(key int64, seed uint64, shift int) (word int, bits uint32) {
	const top = 1 << 31
	product := (uint64(key) ^ seed) * 0x9e3779b97f4a7c15
	high := uint32(product >> 32)
	word = int(uint64((high^high>>16^uint32(product))*0x85ebca6b) >> (shift & 63))
	return word, top>>(high>>27) | top>>(high>>22&31) | top>>(high>>17&31) | top>>(high>>12&31)
}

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
	for i, block := range blocks(keys, done) {
		var marks uint64
		for _, key := range block {
			word, bits := bloomPlace(key, seed, shift)
			marks = push(marks, bits&^words[word] == 0)
		}
		dst[i] = marks >> (64 - len(block))
	}
}

// ProbeBitmap marks the keys for which bit key-base is set in a bitmap whose length is a power of two.
// Keys outside the bitmap wrap around.
func ProbeBitmap(dst, bitmap Mask, keys []int64, base int64) {
	n, last := len(keys), uint64(len(bitmap))<<6-1
	done, _, _ := active.Load().probeBitmap.
		run(first(dst, MaskWords(n)), first(keys, n), first(bitmap, 1), first(keys, n), n, uint64(base), last)
	for i, block := range blocks(keys, done) {
		var word uint64
		for _, key := range block {
			bit := uint64(key-base) & last
			word = word>>1 | bitmap[bit>>6]>>(bit&63)<<63
		}
		dst[i] = word >> (64 - len(block))
	}
}
