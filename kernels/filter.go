package kernels

// scale maps the top half of a hash evenly onto [0, n), for n below 2^32.
func scale(hash uint64, n int) int { return int(hash >> 32 * uint64(n) >> 32) }

// bloomBits returns the four bits that a hash has in its word of a Bloom filter.
func bloomBits(hash uint64) uint64 {
	const top = 1 << 63
	return top>>(hash&63) | top>>(hash>>6&63) | top>>(hash>>12&63) | top>>(hash>>18&63)
}

// InsertBloom adds hashes to a Bloom filter whose blocks are single words.
func InsertBloom(words, hashes []uint64) {
	for _, hash := range hashes {
		words[scale(hash, len(words))] |= bloomBits(hash)
	}
}

// ProbeBloom marks the hashes that [InsertBloom] may have added to words.
func ProbeBloom(dst Mask, words, hashes []uint64) {
	n := len(hashes)
	done, _, _ := active.Load().probeBloom.
		run(first(dst, MaskWords(n)), first(hashes, n), first(words, 1), nil, n, uint64(len(words)), 0)
	for i, block := range blocks(hashes, done) {
		var word uint64
		for _, hash := range block {
			word = push(word, bloomBits(hash)&^words[scale(hash, len(words))] == 0)
		}
		dst[i] = word >> (64 - len(block))
	}
}

// ProbeBitmap marks the keys for which bit key-base is set in a bitmap whose length is a power of two.
// Keys outside the bitmap wrap around.
func ProbeBitmap(dst, bitmap Mask, keys []int64, base int64) {
	n, last := len(keys), uint64(len(bitmap))<<6-1
	done, _, _ := active.Load().probeBitmap.
		run(first(dst, MaskWords(n)), first(keys, n), first(bitmap, 1), nil, n, uint64(base), last)
	for i, block := range blocks(keys, done) {
		var word uint64
		for _, key := range block {
			bit := uint64(key-base) & last
			word = word>>1 | bitmap[bit>>6]>>(bit&63)<<63
		}
		dst[i] = word >> (64 - len(block))
	}
}
