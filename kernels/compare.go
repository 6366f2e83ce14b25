package kernels

import "math"

// InRange marks the values from lo to hi, both included.
func InRange[T Integer](dst Mask, values []T, lo, hi T, ahead Ahead) {
	n, r := len(values), active.Load()
	if lo > hi {
		clear(dst[:MaskWords(n)])
		return
	}
	low, span := uint64(lo), uint64(hi)-uint64(lo)
	done, _, _ := bySize[T](r.inRange8, r.inRange16, r.inRange32, r.inRange64).
		run(first(dst, MaskWords(n)), first(values, n), nil, ahead.or(first(values, n)), n, low, span)
	for i, block := range blocks(values, done) {
		var word uint64
		for _, v := range block {
			word = push(word, uint64(v)-low <= span)
		}
		dst[i] = word >> (64 - len(block))
	}
}

// InRangeFloat marks the values from lo to hi, both included. NaN is in no range.
func InRangeFloat[T Float](dst Mask, values []T, lo, hi T, ahead Ahead) {
	n, r := len(values), active.Load()
	f, low, high := r.inRangeF64, math.Float64bits(float64(lo)), math.Float64bits(float64(hi))
	if sizeOf[T]() == 4 {
		f, low, high = r.inRangeF32, uint64(math.Float32bits(float32(lo))), uint64(math.Float32bits(float32(hi)))
	}
	done, _, _ := f.run(first(dst, MaskWords(n)), first(values, n), nil, ahead.or(first(values, n)), n, low, high)
	for i, block := range blocks(values, done) {
		var above, below uint64
		for _, v := range block {
			above, below = push(above, v >= lo), push(below, v <= hi)
		}
		dst[i] = above & below >> (64 - len(block))
	}
}

// Less marks the rows in which a is below b.
func Less[T ~int32 | ~int64](dst Mask, a, b []T) {
	n, r := len(a), active.Load()
	done, _, _ := bySize[T](nil, nil, r.less32, r.less64).run(first(dst, MaskWords(n)), first(a, n), first(b, n), first(a, n), n, 0, 0)
	for i, block := range blocks(a, done) {
		var word uint64
		for j, other := range b[i<<6:][:len(block)] {
			word = push(word, block[j] < other)
		}
		dst[i] = word >> (64 - len(block))
	}
}

// Equal marks the rows in which a equals b.
func Equal[T ~int32 | ~int64](dst Mask, a, b []T) {
	n, r := len(a), active.Load()
	done, _, _ := bySize[T](nil, nil, r.equal32, r.equal64).run(first(dst, MaskWords(n)), first(a, n), first(b, n), first(a, n), n, 0, 0)
	for i, block := range blocks(a, done) {
		var word uint64
		for j, other := range b[i<<6:][:len(block)] {
			word = push(word, block[j] == other)
		}
		dst[i] = word >> (64 - len(block))
	}
}
