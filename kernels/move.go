package kernels

import (
	"math"
	"math/bits"
	"unsafe"
)

// Select returns, in dst, the rows that a mask over n rows marks. dst needs room for all n.
func Select(dst []int32, mask Mask, n int) []int32 {
	done, count, _ := active.Load().selectRows.
		run(first(dst, n), nil, first(mask, MaskWords(n)), nil, n, 0, 0)
	for i := done >> 6; i < MaskWords(n); i++ {
		for word := mask[i]; word != 0; word &= word - 1 {
			*at(dst, int(count)) = int32(i<<6 + bits.TrailingZeros64(word))
			count++
		}
	}
	return dst[:count]
}

// Compress returns, in dst, the values that the mask marks. dst needs room for all the values, and may be their slice.
func Compress[T Value](dst, values []T, mask Mask, ahead Ahead) []T {
	n, r := len(values), active.Load()
	done, count, _ := bySize[T](nil, nil, r.compress32, r.compress64).
		run(first(dst, n), first(values, n), first(mask, MaskWords(n)), ahead.or(first(values, n)), n, 0, 0)
	for i, block := range streamed(values, done, ahead) {
		count += uint64(compress(dst[count:], block, mask[i]))
	}
	return dst[:count]
}

func compress[T Value](dst, values []T, word uint64) (count int) {
	if word == math.MaxUint64 {
		return copy(dst, values)
	}
	for ; word != 0; word &= word - 1 {
		*at(dst, count) = *at(values, bits.TrailingZeros64(word))
		count++
	}
	return count
}

// Gather sets dst[i] to values[rows[i]]. The rows are not checked.
func Gather[T Value, R ~int32 | ~int64](dst, values []T, rows []R) {
	n, r := len(rows), active.Load()
	done, distant := lookUp(r, dst, values, rows), len(values)*sizeOf[T]() > CacheBytes
	near, far := bySize[T](nil, nil, r.gather32, r.gather64), bySize[T](nil, nil, r.gatherFar32, r.gatherFar64)
	if sizeOf[R]() == 8 {
		near, far = bySize[T](nil, nil, r.gather32By64, nil), bySize[T](nil, nil, r.gatherFar32By64, nil)
	}
	// These routines take blocks of 8 rows.
	if far != nil && distant && n >= prefetchRows+8 {
		done = (n - prefetchRows) &^ 7
		far(first(dst, n), first(values, 0), first(rows, n), nil, done, 0, 0)
	}
	if rest := (n - done) &^ 7; near != nil && rest > 0 {
		near(first(dst[done:], rest), first(values, 0), first(rows[done:], rest), nil, rest, 0, 0)
		done += rest
	}
	dst, rows = dst[done:n], rows[done:]
	if !canPrefetch || !distant {
		gather(dst, values, rows)
		return
	}
	for i, block := range blocks(rows, 0) {
		prefetch(first(values, 0), sizeOf[T](), rows, i)
		gather(dst[i<<6:], values, block)
	}
}

func gather[T Value, R ~int32 | ~int64](dst, values []T, rows []R) {
	for i, row := range unrolled(rows) {
		*at(dst, i) = *at(values, int(row))
	}
}

// Fill sets every element of dst to value.
func Fill[T Value](dst []T, value T) {
	n := min(len(dst), 16)
	for i := range n {
		dst[i] = value
	}
	if f := active.Load().fill; f != nil && n < len(dst) && sizeOf[T]() <= 8 {
		bytes := view[byte](dst)
		done, _, _ := f.run(&bytes[0], nil, nil, nil, len(bytes), wordAt(bytes, 0), 0)
		n = max(n, done/sizeOf[T]())
	}
	for ; n < len(dst); n *= 2 {
		copy(dst[n:], dst[:n])
	}
}

// Count sets dst to the numbers that count up from the given one.
func Count(dst []int32, from int) {
	done, _, _ := active.Load().count.run(first(dst, 0), nil, nil, nil, len(dst), uint64(from), 0)
	dst, from = dst[done:], from+done
	for i := range unrolled(dst) {
		*at(dst, i) = int32(from + i)
	}
}

// Convert sets dst to the values, converted as Go does.
func Convert[D, S Number](dst []D, values []S) {
	n := len(values)
	done, _, _ := converter[D, S]().run(first(dst, n), first(values, n), nil, nil, n, 0, 0)
	dst = dst[done:]
	for i, v := range unrolled(values[done:]) {
		*at(dst, i) = D(v)
	}
}

func converter[D, S Number]() routine {
	r := active.Load()
	switch {
	case sizeOf[D]() != 8:
		return nil
	case isFloat[D]() && isFloat[S]():
		return bySize[S](nil, nil, r.floatF32, nil)
	case isFloat[D]() && isSigned[S]():
		return bySize[S](nil, nil, r.floatI32, r.floatI64)
	case isFloat[D]() || isFloat[S]():
		return nil
	case isSigned[S]():
		return bySize[S](r.widenI8, r.widenI16, r.widenI32, nil)
	}
	return bySize[S](r.widenU8, r.widenU16, r.widenU32, nil)
}

func isFloat[T Number]() bool { return T(1)/2 != 0 }

func isSigned[T Number]() bool {
	var zero T
	return zero-1 < 0
}

// Narrow sets dst to the low 64 bits of the values, and reports whether they all fit.
func Narrow(dst []int64, values []Int128, ahead Ahead) bool {
	n := len(values)
	done, lost, _ := active.Load().narrow.run(first(dst, n), first(values, n), nil, ahead.or(first(values, n)), n, 0, 0)
	for i, block := range streamed(values, done, ahead) {
		lost |= narrow(dst[i<<6:], block)
	}
	return lost == 0
}

func narrow(dst []int64, values []Int128) (lost uint64) {
	for i, v := range unrolled(values) {
		*at(dst, i) = int64(v.Lo)
		lost |= uint64(v.Hi) + v.Lo>>63
	}
	return lost
}

// Spread sets dst[i*stride] to values[i].
func Spread[T Value](dst, values []T, stride int, ahead Ahead) {
	first(dst, max(len(values)-1, 0)*stride+min(len(values), 1))
	for i, block := range streamed(values, 0, ahead) {
		part := dst[i<<6*stride:]
		for j, value := range unrolled(block) {
			*at(part, j*stride) = value
		}
	}
}

// Pick sets dst[i] to the value that starts at data[starts[i]]. The starts are not checked.
func Pick[T Value](dst []T, data []byte, starts []uint32) {
	dst = dst[:len(starts)]
	for i, start := range unrolled(starts) {
		*at(dst, i) = *(*T)(unsafe.Pointer(at(data, int(start))))
	}
}
