package kernels

import (
	"fmt"
	"math"
	"testing"
)

func testMove[T Integer](t trial) {
	values, mask := integers[T](t), t.randomMask()
	var rows []int32
	var kept []T
	for i, v := range values {
		if mask.Has(i) {
			rows, kept = append(rows, int32(i)), append(kept, v)
		}
	}
	same(t, "Select", Select(room[int32](t), mask, t.n), rows)
	same(t, "Compress", Compress(room[T](t), values, mask, nil), kept)

	rows, got := column(t, func(int) int32 { return t.Int32N(int32(t.n)) }), room[T](t)
	want := column(t, func(i int) T { return values[rows[i]] })
	Gather(got, values, rows)
	same(t, "Gather", got, want)
	got = room[T](t)
	Gather(got, values, column(t, func(i int) int64 { return int64(rows[i]) }))
	same(t, "Gather by int64", got, want)
	Count(rows, -5)
	same(t, "Count", rows, column(t, func(i int) int32 { return int32(i - 5) }))
	spread := make([]T, 3*t.n)
	Spread(spread, values, 3, nil)
	Pick(got, view[byte](spread), column(t, func(i int) uint32 { return uint32(3 * (t.n - 1 - i) * sizeOf[T]()) }))
	same(t, "Spread and Pick", got, column(t, func(i int) T { return values[t.n-1-i] }))
	same(t, "Compress in place", Compress(values, values, mask, nil), kept)
	Fill(got, 7)
	same(t, "Fill", got, column(t, func(int) T { return 7 }))
}

func testConvert[D, S Number](t trial) {
	values, got := column(t, func(int) S { return S(integer[int64](t)) }), room[D](t)
	Convert(got, values)
	same(t, fmt.Sprintf("Convert from %T", values), got, column(t, func(i int) D { return D(values[i]) }))
}

func TestMove(t *testing.T) {
	eachTrial(t, func(t trial) {
		for _, test := range []func(trial){
			testMove[uint8], testMove[int16], testMove[int32], testMove[int64],
			testConvert[int64, int8], testConvert[int64, int16], testConvert[int64, int32], testConvert[int32, int64],
			testConvert[int64, uint8], testConvert[int64, uint16], testConvert[int64, uint32], testConvert[uint64, int32],
			testConvert[float64, int32], testConvert[float64, int64], testConvert[float64, float32],
			testConvert[float64, uint32], testConvert[float64, uint64], testConvert[float64, int8],
		} {
			test(t)
		}
	})
}

func TestNarrow(t *testing.T) {
	eachTrial(t, func(t trial) {
		want, got := integers[int64](t), room[int64](t)
		values := column(t, func(i int) Int128 { return Wide(want[i]) })
		if !Narrow(got, values, nil) {
			t.Fatal("values that fit are refused")
		}
		same(t, "Narrow", got, want)
		if t.n > 0 {
			values[t.IntN(t.n)].Hi ^= []int64{1, -1, math.MinInt64}[t.IntN(3)]
			if Narrow(got, values, nil) {
				t.Fatalf("a wide value among %d is missed", t.n)
			}
		}
	})
}

func TestGatherFromAfar(t *testing.T) {
	values32, values64 := make([]int32, CacheBytes), make([]int64, CacheBytes)
	for i := range values32 {
		values32[i], values64[i] = int32(i), int64(i)
	}
	eachTrial(t, func(t trial) {
		rows := column(t, func(int) int32 { return t.Int32N(CacheBytes) })
		wideRows, got32, got64 := column(t, func(i int) int64 { return int64(rows[i]) }), room[int32](t), room[int64](t)
		Gather(got32, values32, rows)
		same(t, "Gather", got32, rows)
		Gather(got64, values64, rows)
		same(t, "Gather", got64, wideRows)
		clear(got32)
		Gather(got32, values32, wideRows)
		same(t, "Gather by int64", got32, rows)
	})
}
