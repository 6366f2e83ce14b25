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
	for i, block := range streamed(values, done, ahead) {
		dst[i] = inRange(block, low, ^span)
	}
}

func inRange[T Integer](values []T, low, excess uint64) uint64 {
	var outside marks
	for _, v := range unrolled(values) {
		outside = outside.andCarry(uint64(v)-low, excess)
	}
	return (^outside).word(len(values))
}

// InRangeFloat marks the values from lo to hi, both included. NaN is in no range.
func InRangeFloat[T Float](dst Mask, values []T, lo, hi T, ahead Ahead) {
	n, r := len(values), active.Load()
	f, low, high := r.inRangeF64, math.Float64bits(float64(lo)), math.Float64bits(float64(hi))
	if sizeOf[T]() == 4 {
		f, low, high = r.inRangeF32, uint64(math.Float32bits(float32(lo))), uint64(math.Float32bits(float32(hi)))
	}
	done, _, _ := f.run(first(dst, MaskWords(n)), first(values, n), nil, ahead.or(first(values, n)), n, low, high)
	if sizeOf[T]() == 4 {
		floatsInRange(dst, view[uint32](values), done, uint32(low), uint32(high), lo <= hi, ahead)
	} else {
		floatsInRange(dst, view[uint64](values), done, low, high, lo <= hi, ahead)
	}
}

// floatsInRange tests the bits of floats, which ascend with the magnitude on each side of zero, up to NaN.
func floatsInRange[T uint32 | uint64](dst Mask, values []T, done int, lo, hi T, some bool, ahead Ahead) {
	sign := ^(^T(0) >> 1)
	lo, hi = T(when(lo == 0, uint64(sign), uint64(lo))), T(when(hi == sign, 0, uint64(hi))) // both zeros are in, or neither
	between := func(block []T, from, to T) uint64 { return inRange(block, uint64(from), ^uint64(to-from)) }
	for i, block := range streamed(values, done, ahead) {
		switch {
		case !some:
			dst[i] = 0
		case lo < sign:
			dst[i] = between(block, lo, hi)
		case hi >= sign:
			dst[i] = between(block, hi, lo)
		default:
			dst[i] = between(block, 0, hi) | between(block, sign, lo)
		}
	}
}

// Less marks the rows in which a is below b.
func Less[T ~int32 | ~int64](dst Mask, a, b []T) {
	n, r := len(a), active.Load()
	done, _, _ := bySize[T](nil, nil, r.less32, r.less64).run(first(dst, MaskWords(n)), first(a, n), first(b, n), first(a, n), n, 0, 0)
	for i, block := range blocks(a, done) {
		dst[i] = less(block, b[i<<6:])
	}
}

func less[T ~int32 | ~int64](a, b []T) uint64 {
	var passed marks
	for i, v := range unrolled(a) {
		passed = passed.andIf(v < *at(b, i))
	}
	return passed.word(len(a))
}

// Equal marks the rows in which a equals b.
func Equal[T ~int32 | ~int64](dst Mask, a, b []T) {
	n, r := len(a), active.Load()
	done, _, _ := bySize[T](nil, nil, r.equal32, r.equal64).run(first(dst, MaskWords(n)), first(a, n), first(b, n), first(a, n), n, 0, 0)
	for i, block := range blocks(a, done) {
		dst[i] = equal(block, b[i<<6:])
	}
}

func equal[T ~int32 | ~int64](a, b []T) uint64 {
	var passed marks
	for i, v := range unrolled(a) {
		passed = passed.andIf(v == *at(b, i))
	}
	return passed.word(len(a))
}
