package kernels

import (
	"math/bits"
)

// checked runs an integer routine, which also measures its operands. It returns how many rows
// are done: none if their widths allow a sum to wrap, so that the twin gives the exact verdict.
func checked(f routine, dst, a, b []int64) int {
	n := len(a)
	done, widthA, widthB := f.run(first(dst, n), first(a, n), first(b, n), nil, n, 0, 0)
	if bits.Len64(widthA|widthB) == 64 {
		return 0
	}
	return done
}

// Add sets dst to a+b, and reports whether no row wrapped. dst must not overlap a or b.
func Add(dst, a, b []int64) bool {
	done, wrapped := checked(active.Load().add, dst, a, b), int64(0)
	dst, b = dst[done:], b[done:]
	for i, x := range unrolled(a[done:]) {
		y := *at(b, i)
		wrapped |= (x ^ (x + y)) & (y ^ (x + y))
		*at(dst, i) = x + y
	}
	return wrapped >= 0
}

// Subtract is like [Add], for a-b.
func Subtract(dst, a, b []int64) bool {
	done, wrapped := checked(active.Load().subtract, dst, a, b), int64(0)
	dst, b = dst[done:], b[done:]
	for i, x := range unrolled(a[done:]) {
		y := *at(b, i)
		wrapped |= (x ^ y) & (x ^ (x - y))
		*at(dst, i) = x - y
	}
	return wrapped >= 0
}

// Multiply is like [Add], for a*b.
func Multiply(dst, a, b []int64) bool {
	n := len(a)
	done, widthA, widthB := active.Load().multiply.run(first(dst, n), first(a, n), first(b, n), nil, n, 0, 0)
	restA, restB := multiply(dst[done:], a[done:], b[done:])
	if bits.Len64(widthA|restA)+bits.Len64(widthB|restB) <= 64 {
		return true
	}
	var lost uint64
	for i, y := range b[:n] {
		product := Product(a[i], y)
		lost |= uint64(product.Hi) + product.Lo>>63
	}
	return lost == 0
}

// multiply wraps, and returns for each operand a number whose length in bits is that of its widest value.
func multiply(dst, a, b []int64) (widthA, widthB uint64) {
	for i, x := range unrolled(a) {
		y := *at(b, i)
		widthA, widthB = widthA|uint64(x^(x+x)), widthB|uint64(y^(y+y))
		*at(dst, i) = x * y
	}
	return widthA, widthB
}

// floats runs a float routine and returns the rows that it left.
func floats(f routine, dst, a, b []float64) (_, _, _ []float64) {
	n := len(a)
	done, _, _ := f.run(first(dst, n), first(a, n), first(b, n), nil, n, 0, 0)
	return dst[done:], a[done:], b[done:]
}

// AddFloat sets dst to a+b.
func AddFloat(dst, a, b []float64) {
	dst, a, b = floats(active.Load().addFloat, dst, a, b)
	for i, x := range unrolled(a) {
		*at(dst, i) = x + *at(b, i)
	}
}

// SubtractFloat sets dst to a-b.
func SubtractFloat(dst, a, b []float64) {
	dst, a, b = floats(active.Load().subtractFloat, dst, a, b)
	for i, x := range unrolled(a) {
		*at(dst, i) = x - *at(b, i)
	}
}

// MultiplyFloat sets dst to a*b.
func MultiplyFloat(dst, a, b []float64) {
	dst, a, b = floats(active.Load().multiplyFloat, dst, a, b)
	for i, x := range unrolled(a) {
		*at(dst, i) = x * *at(b, i)
	}
}

// DivideFloat sets dst to a/b.
func DivideFloat(dst, a, b []float64) {
	dst, a, b = floats(active.Load().divideFloat, dst, a, b)
	for i, x := range unrolled(a) {
		*at(dst, i) = x / *at(b, i)
	}
}
