package kernels

import (
	"slices"
	"testing"
)

func TestMask(t *testing.T) {
	eachTrial(t, func(t trial) {
		from, got := t.IntN(20), t.dirtyMask()
		bitmap := make([]byte, (from+t.n+7)/8)
		for i := range bitmap {
			bitmap[i] = byte(t.Uint32())
		}
		bitmap = guarded(t.T, bitmap)
		bit := func(i int) bool { return bitmap[(from+i)/8]>>((from+i)%8)&1 != 0 }
		got.Load(bitmap, from, t.n)
		same(t, "Load", got, t.mask(bit))
		same(t, "Unmarked", slices.Collect(got.Unmarked(t.n)),
			slices.DeleteFunc(column(t, func(i int) int { return i }), bit))

		rows := column(t, func(int) int32 { return t.Int32N(int32(t.n)) })
		got.Gather(bitmap, from, rows)
		same(t, "Gather", got, t.mask(func(i int) bool { return bit(int(rows[i])) }))

		at := t.IntN(t.n + 1)
		tail := trial{t.T, t.Rand, t.n - at}.randomMask()
		got.Fill(t.n)
		got.Append(at, tail, t.n-at)
		same(t, "Append", got, t.mask(func(i int) bool { return i < at || tail.Has(i-at) }))
		got.Append(at, nil, t.n-at)
		same(t, "Append of all ones", []int{got.Count()}, []int{t.n})
	})
}
