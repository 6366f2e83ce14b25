package kernels

import (
	"math/bits"
	"slices"
	"testing"
)

func TestFilters(t *testing.T) {
	eachTrial(t, func(t trial) {
		keys, seed, got := integers[int64](t), t.Uint64(), t.dirtyMask()
		words := guarded(t.T, make([]uint32, 1<<bits.Len(uint(t.n/20))))
		InsertBloom(words, keys[:t.n/2], seed)
		ProbeBloom(got, words, keys, seed, nil)
		same(t, "ProbeBloom", got, t.mask(func(i int) bool {
			with := slices.Clone(words)
			InsertBloom(with, keys[i:i+1], seed)
			return slices.Equal(with, words)
		}))

		bitmap := Mask(guarded(t.T, []uint64{t.Uint64(), t.Uint64(), t.Uint64(), t.Uint64()}))
		base := integer[int64](t)
		ProbeBitmap(got, bitmap, keys, base)
		same(t, "ProbeBitmap", got, t.mask(func(i int) bool { return bitmap.Has(int(uint8(keys[i] - base))) }))
	})
}

func TestBuckets(t *testing.T) {
	eachTrial(t, func(t trial) {
		// Hashes repeat, with different extras, and zero is among them.
		hashes := column(t, func(int) uint64 { return Mix(t.Uint64N(uint64(t.n))) })
		extras := column(t, func(int) int64 { return t.Int64N(2) << 31 })
		given := extras
		if t.IntN(2) == 0 {
			clear(extras)
			given = nil
		}
		buckets, want := guarded(t.T, make([]Bucket, 1+t.n/7)), map[[2]uint64]int32{}
		for i := range t.n / 2 {
			key := [2]uint64{hashes[i], uint64(extras[i])}
			if _, ok := want[key]; !ok {
				want[key] = int32(i) + 1
			}
			if id := FindBucket(buckets, len(buckets), hashes[i], extras[i], int32(i)); id != want[key]-1 {
				t.Fatalf("row %d is given the id %d", i, id)
			}
		}
		got := room[int32](t)
		ProbeBuckets(got, buckets, hashes, given, t.IntN(2) == 0)
		for i, id := range got {
			if id == Further {
				got[i] = FindBucket(buckets, len(buckets), hashes[i], extras[i], Absent)
			}
		}
		same(t, "ProbeBuckets", got, column(t, func(i int) int32 { return want[[2]uint64{hashes[i], uint64(extras[i])}] - 1 }))
	})
}
