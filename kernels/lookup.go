package kernels

// Most dictionaries are so small that they, or the results of a test on their entries, fit a few
// registers. A permutation then looks up a whole vector of codes at once.

// vectorBytes returns the size of a register.
func (r *routines) vectorBytes() int { return 16 << r.isa }

// lookUp does the first rows of a [Gather] if the values fit two registers, and returns how many.
func lookUp[T Value, R ~int32 | ~int64](r *routines, dst, values []T, rows []R) (done int) {
	if n, size := len(rows), len(values)*sizeOf[T](); sizeOf[R]() == 4 && size <= 2*r.vectorBytes() {
		done, _, _ = bySize[T](nil, nil, r.lookUp32, r.lookUp64).run(first(dst, n), first(values, 0), first(rows, n), nil, n, uint64(size/4), 0)
	}
	return done
}

// lookUp does the first rows of a [Mask.Gather] if the bitmap is whole words of 4 bytes, and returns how many.
func (m Mask) lookUp(bitmap []byte, from int, rows []int32) int {
	r, n := active.Load(), len(rows)
	f := r.gatherBits
	switch size := len(bitmap); {
	case size%4 != 0 || size >= 1<<28:
		return 0
	case size <= r.vectorBytes():
		f = r.lookUpBits1
	case size <= 4*r.vectorBytes():
		f = r.lookUpBits4
	case size <= 8*r.vectorBytes() && r.lookUpBits8 != nil:
		f = r.lookUpBits8
	}
	done, _, _ := f.run(first(m, MaskWords(n)), first(bitmap, 0), first(rows, n), first(rows, n), n, uint64(len(bitmap)/4), uint64(from))
	return done
}
