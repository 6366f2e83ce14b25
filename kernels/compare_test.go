package kernels

import (
	"fmt"
	"slices"
	"testing"
)

func testInRange[T Integer](t trial) {
	values, lo, hi, got := integers[T](t), integer[T](t), integer[T](t), t.dirtyMask()
	InRange(got, values, lo, hi, nil)
	same(t, fmt.Sprintf("InRange[%T]", lo), got, t.mask(func(i int) bool { return lo <= values[i] && values[i] <= hi }))
}

func testInRangeFloat[T Float](t trial) {
	odd := func(int) T { return T(oddFloats[t.IntN(len(oddFloats))]) }
	values, lo, hi, got := column(t, odd), odd(0), odd(0), t.dirtyMask()
	InRangeFloat(got, values, lo, hi, nil)
	same(t, "InRangeFloat", got, t.mask(func(i int) bool { return lo <= values[i] && values[i] <= hi }))
}

func testPairs[T int32 | int64](t trial) {
	a, b, got := integers[T](t), integers[T](t), t.dirtyMask()
	Less(got, a, b)
	same(t, "Less", got, t.mask(func(i int) bool { return a[i] < b[i] }))
	Equal(got, a, b)
	same(t, "Equal", got, t.mask(func(i int) bool { return a[i] == b[i] }))
	if t.n > 0 {
		offset := integer[T](t)
		a = column(t, func(i int) T { return a[i]>>t.IntN(30) + offset })
		lo, hi := MinMax(a, nil)
		same(t, "MinMax", []T{lo, hi}, []T{slices.Min(a), slices.Max(a)})
	}
}

func TestCompare(t *testing.T) {
	eachTrial(t, func(t trial) {
		for _, test := range []func(trial){
			testInRange[int8], testInRange[int16], testInRange[int32], testInRange[int64],
			testInRange[uint8], testInRange[uint16], testInRange[uint32], testInRange[uint64],
			testInRangeFloat[float32], testInRangeFloat[float64], testPairs[int32], testPairs[int64],
		} {
			test(t)
		}
	})
}
