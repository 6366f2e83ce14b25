package kernels

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"unsafe"
)

// The twins are made of the pieces here. A twin's row loop is in a function of its own, which takes
// one block: the compiler then keeps its variables in registers.

// blockRows is how many rows a word of a mask covers.
const blockRows = 64

// blocks yields the values from row done on, a block at a time, each with the index of its mask word.
func blocks[T any](values []T, done int) iter.Seq2[int, []T] {
	return func(yield func(int, []T) bool) {
		for ; done < len(values) && yield(done>>6, values[done:min(done+blockRows, len(values))]); done += blockRows {
		}
	}
}

// unrolled is slices.All with eight values to a turn, since the compiler unrolls nothing.
// It pays only if the body of the loop is small enough to be inlined, which TestLoopsAreInlined holds.
func unrolled[T any](values []T) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		// The pointer moves, so that every load has a constant offset, but it never passes the end.
		i, next := 0, unsafe.Pointer(unsafe.SliceData(values))
		for ; i < len(values)-7; next = unsafe.Add(next, unsafe.Sizeof([8]T{})) {
			v := (*[8]T)(next)
			if !yield(i, v[0]) || !yield(i+1, v[1]) || !yield(i+2, v[2]) || !yield(i+3, v[3]) ||
				!yield(i+4, v[4]) || !yield(i+5, v[5]) || !yield(i+6, v[6]) || !yield(i+7, v[7]) {
				return
			}
			if i += 8; i == len(values) {
				return
			}
		}
		for ; i < len(values) && yield(i, values[i]); i++ {
		}
	}
}

// at is &values[i] without the check.
func at[T any](values []T, i int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(values)), uintptr(i)*unsafe.Sizeof(values[0])))
}

// wordAt returns the 8 bytes from data[i] on as a little-endian number, without a check.
func wordAt(data []byte, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(data)), i))[:])
}

// marks collects the results of a test on the rows of a block, the latest in the lowest bit.
type marks uint64

// and adds the next row's bit.
func (m marks) and(bit uint64) marks { return 2*m + marks(bit) }

// andIf adds the next row's result.
func (m marks) andIf(passed bool) marks {
	var bit marks
	if passed {
		bit = 1
	}
	return 2*m + bit
}

// andCarry adds the carry of a+b, which tests a > ^b in two instructions.
func (m marks) andCarry(a, b uint64) marks {
	_, carry := bits.Add64(a, b, 0)
	sum, _ := bits.Add64(uint64(m), uint64(m), carry)
	return marks(sum)
}

// word returns the word of a mask, after so many rows.
func (m marks) word(rows int) uint64 { return bits.Reverse64(uint64(m)) >> (-rows & 63) }
