package kernels

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A trial is one length on one instruction set. The twin is one of these sets, and every
// set must match the same plain statement of the result.
type trial struct {
	*testing.T
	*rand.Rand
	n int
}

func eachTrial(t *testing.T, test func(trial)) {
	defer Use(Current())
	lengths := []int{2048, 2049, 4095}
	for n := range 3*64 + 2 {
		lengths = append(lengths, n)
	}
	for _, isa := range Supported() {
		Use(isa)
		t.Run(isa.String(), func(t *testing.T) {
			for _, n := range lengths {
				test(trial{t, rand.New(rand.NewPCG(1, uint64(n))), n})
			}
		})
	}
}

func column[T any](t trial, value func(i int) T) []T {
	values := make([]T, t.n)
	for i := range values {
		values[i] = value(i)
	}
	return guarded(t.T, values)
}

func room[T Value](t trial) []T { return guarded(t.T, make([]T, t.n)) }

func (t trial) mask(bit func(i int) bool) Mask {
	m := make(Mask, MaskWords(t.n))
	for i := range t.n {
		if bit(i) {
			m.Set(i)
		}
	}
	return guarded(t.T, m)
}

// dirtyMask is a destination in which every bit must be overwritten.
func (t trial) dirtyMask() Mask {
	return guarded(t.T, slices.Repeat(Mask{0xa5a5a5a5a5a5a5a5}, MaskWords(t.n)))
}

func (t trial) randomMask() Mask {
	density := []float64{0, 0.01, 0.5, 0.5, 0.95, 1}[t.IntN(6)]
	return t.mask(func(int) bool { return t.Float64() < density })
}

// integer gives values of every magnitude, and the limits.
func integer[T Integer](t trial) T {
	v := T(int64(t.Uint64()) >> t.IntN(64))
	if t.IntN(8) == 0 {
		v = T(1)<<(8*sizeOf[T]()-1) - T(t.IntN(2))
	}
	return v
}

func integers[T Integer](t trial) []T { return column(t, func(int) T { return integer[T](t) }) }

var oddFloats = []float64{0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 5e-324, -1, 1, 2.5}

func same[S ~[]T, T comparable](t trial, name string, got, want S) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s over %d rows of %T:\n got %v\nwant %v", name, t.n, got, got, want)
	}
}
