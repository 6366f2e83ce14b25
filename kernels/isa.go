package kernels

import (
	"slices"
	"sync/atomic"
	"unsafe"
)

// An ISA is an instruction set that the kernels can run on.
type ISA int

// The instruction sets, slowest first.
const (
	Portable ISA = iota
	AVX2
	AVX512
)

func (i ISA) String() string { return [...]string{"portable", "AVX2", "AVX-512"}[i] }

// Supported lists the instruction sets of this CPU and build, slowest first.
func Supported() []ISA {
	var isas []ISA
	for _, r := range supported {
		isas = append(isas, r.isa)
	}
	return isas
}

// Current returns the instruction set in use: the fastest supported one, unless [Use] chose another.
func Current() ISA { return active.Load().isa }

// Use switches the whole process to an instruction set, for tests and benchmarks.
// It reports whether that one is supported.
func Use(isa ISA) bool {
	i := slices.Index(Supported(), isa)
	if i >= 0 {
		active.Store(supported[i])
	}
	return i >= 0
}

var (
	supported = append([]*routines{{isa: Portable}}, detect()...)
	active    atomic.Pointer[routines]
)

func init() { active.Store(supported[len(supported)-1]) }

// A routine is a loop in assembly over n rows. The generator says what each argument means to it.
type routine func(dst, a, b, c *byte, n int, x, y uint64) (r, s uint64)

// run calls f on the whole blocks among n rows, and returns how many rows that was.
func (f routine) run(dst, a, b, c *byte, n int, x, y uint64) (done int, r, s uint64) {
	if f == nil || n < 64 {
		return 0, 0, 0
	}
	done = n &^ 63
	r, s = f(dst, a, b, c, done, x, y)
	return done, r, s
}

// bySize picks the routine for the size of T.
func bySize[T any](for1, for2, for4, for8 routine) routine {
	switch sizeOf[T]() {
	case 1:
		return for1
	case 2:
		return for2
	case 4:
		return for4
	case 8:
		return for8
	}
	return nil
}

func sizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// view returns the same memory as values of another type, as many as fit.
func view[To, From any](values []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*sizeOf[From]()/sizeOf[To]())
}

// first returns the address of s for a routine, having checked that s has n elements.
func first[T any](s []T, n int) *byte {
	return (*byte)(unsafe.Pointer(unsafe.SliceData(s[:n:len(s)])))
}

// lend returns the address of texts for a routine, without moving them to the heap.
// The compiler cannot know that a routine keeps no pointer, so the address passes through an integer.
//
//go:nosplit
//go:nocheckptr
func lend(t *Texts) *byte {
	address := uintptr(unsafe.Pointer(t))
	return *(**byte)(unsafe.Pointer(&address))
}

// Integer is any integer of a fixed size.
type Integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Float is either float.
type Float interface{ ~float32 | ~float64 }

// Number is an integer or a float.
type Number interface{ Integer | Float }

// Value is anything of a fixed size that a column holds.
type Value interface{ Number | Int128 }
