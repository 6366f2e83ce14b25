package kernels

import (
	"math/bits"
)

// checked runs an integer routine, which also measures its operands. It returns how many rows
// are done: none if their widths allow an overflow, so that the twin gives the exact verdict.
func checked(f routine, dst, a, b []int64, resultWidth func(a, b int) int) int {
	n := len(a)
	done, widthA, widthB := f.run(first(dst, n), first(a, n), first(b, n), nil, n, 0, 0)
	if resultWidth(bits.Len64(widthA), bits.Len64(widthB)) > 64 {
		return 0
	}
	return done
}

func sumWidth(a, b int) int     { return max(a, b) + 1 }
func productWidth(a, b int) int { return a + b }

// Add sets dst to a+b, and reports whether no row wrapped. dst must not overlap a or b.
func Add(dst, a, b []int64) bool {
	var wrapped int64
	for i := checked(active.Load().add, dst, a, b, sumWidth); i < len(a); i++ {
		sum := a[i] + b[i]
		wrapped |= (a[i] ^ sum) & (b[i] ^ sum)
		dst[i] = sum
	}
	return wrapped >= 0
}

// Subtract is like [Add], for a-b.
func Subtract(dst, a, b []int64) bool {
	var wrapped int64
	for i := checked(active.Load().subtract, dst, a, b, sumWidth); i < len(a); i++ {
		difference := a[i] - b[i]
		wrapped |= (a[i] ^ b[i]) & (a[i] ^ difference)
		dst[i] = difference
	}
	return wrapped >= 0
}

// Multiply is like [Add], for a*b.
func Multiply(dst, a, b []int64) bool {
	var lost uint64
	for i := checked(active.Load().multiply, dst, a, b, productWidth); i < len(a); i++ {
		product := Product(a[i], b[i])
		lost |= uint64(product.Hi) + product.Lo>>63
		dst[i] = int64(product.Lo)
	}
	return lost == 0
}

// floats runs a float routine and returns how many rows are done.
func floats(f routine, dst, a, b []float64) int {
	n := len(a)
	done, _, _ := f.run(first(dst, n), first(a, n), first(b, n), nil, n, 0, 0)
	return done
}

// AddFloat sets dst to a+b.
func AddFloat(dst, a, b []float64) {
	for i := floats(active.Load().addFloat, dst, a, b); i < len(a); i++ {
		dst[i] = a[i] + b[i]
	}
}

// SubtractFloat sets dst to a-b.
func SubtractFloat(dst, a, b []float64) {
	for i := floats(active.Load().subtractFloat, dst, a, b); i < len(a); i++ {
		dst[i] = a[i] - b[i]
	}
}

// MultiplyFloat sets dst to a*b.
func MultiplyFloat(dst, a, b []float64) {
	for i := floats(active.Load().multiplyFloat, dst, a, b); i < len(a); i++ {
		dst[i] = a[i] * b[i]
	}
}

// DivideFloat sets dst to a/b.
func DivideFloat(dst, a, b []float64) {
	for i := floats(active.Load().divideFloat, dst, a, b); i < len(a); i++ {
		dst[i] = a[i] / b[i]
	}
}
