package kernels

// Copy is like the built-in, for memory that is cold and comes in short stretches.
func Copy(dst, src []byte, ahead Ahead) int {
	n := min(len(dst), len(src))
	if len(ahead) == 0 {
		return copy(dst, src)
	}
	done, _, _ := active.Load().copyBytes.run(first(dst, n), first(src, n), nil, &ahead[0], n, 0, 0)
	return done + copy(dst[done:], src[done:])
}

// SumLengths returns the sum of ends[i]-starts[i], none of which is negative.
func SumLengths(starts, ends []uint32) int {
	n := len(starts)
	done, sum, _ := active.Load().sumLengths.run(nil, first(starts, n), first(ends, n), nil, n, 0, 0)
	starts, ends = starts[done:], ends[done:]
	for i, end := range ends[:len(starts)] {
		sum += uint64(end - starts[i])
	}
	return int(sum)
}

// AddUpLengths sets dst[i] to total plus the lengths ends[j]-starts[j] up to and with i, and returns the last such sum.
func AddUpLengths[T int32 | uint32 | int64](dst []T, starts, ends []uint32, total int) int {
	dst, ends = dst[:len(starts)], ends[:len(starts)]
	for i, start := range unrolled(starts) {
		total += int(*at(ends, i) - start)
		*at(dst, i) = T(total)
	}
	return total
}

// Shift sets dst[i] to values[i]+by, which may wrap.
func Shift[T int32 | uint32 | int64](dst []T, values []uint32, by T) {
	n := len(values)
	done, _, _ := bySize[T](nil, nil, active.Load().shift32, active.Load().shift64).run(first(dst, n), first(values, n), nil, nil, n, uint64(by), 0)
	dst, values = dst[done:n], values[done:]
	for i, value := range values[:len(dst)] {
		dst[i] = T(value) + by
	}
}

// textMove is how many bytes [PackTexts] moves at once. The next text overwrites the excess.
const textMove = 32

// PackTexts fills each dst[offsets[i]:offsets[i+1]] from data[starts[i]:]. It may overwrite the rest of dst.
func PackTexts[T int32 | uint32 | int64](dst []byte, offsets []T, data []byte, starts []uint32) {
	simd, roomy := bySize[T](nil, nil, active.Load().packTexts32, active.Load().packTexts64), len(starts)
	for roomy > 0 && int(offsets[roomy])+textMove > len(dst) {
		roomy--
	}
	for i := 0; i < len(starts); {
		if n := (min(roomy, len(starts)-prefetchRows) - i) &^ 3; simd != nil && n > 0 && cap(data) >= textMove {
			left, _ := simd(&dst[0], first(data, 0), first(starts[i:], n+prefetchRows), first(offsets[i:], n+1), n, uint64(cap(data)-textMove), 0)
			i += n - int(left)
		}
		for end := min(i+64, len(starts)); i < end; i++ {
			start, at, length := int(starts[i]), int(offsets[i]), int(offsets[i+1]-offsets[i])
			if length <= textMove && start+textMove <= len(data) && i < roomy {
				from, to := data[start:start+textMove], dst[at:at+textMove]
				*(*[16]byte)(to), *(*[16]byte)(to[16:]) = [16]byte(from), [16]byte(from[16:])
			} else if length > 0 {
				copy(dst[at:], data[start:start+length])
			}
		}
	}
}
