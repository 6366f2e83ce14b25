package kernels

import "testing"

func TestCopy(t *testing.T) {
	eachTrial(t, func(t trial) {
		src, dst := integers[uint8](t), room[uint8](t)
		same(t, "Copy's count", []int{Copy(dst, src, src[t.n/2:])}, []int{t.n})
		same(t, "Copy", dst, src)
	})
}

func TestSumLengths(t *testing.T) {
	eachTrial(t, func(t trial) {
		ends, want := integers[uint32](t), 0
		starts := column(t, func(i int) uint32 {
			start := ends[i] >> t.IntN(32)
			want += int(ends[i] - start)
			return start
		})
		same(t, "SumLengths", []int{SumLengths(starts, ends)}, []int{want})
	})
}

func testTexts[T int32 | int64](t trial) {
	values, by, shifted := integers[uint32](t), integer[T](t), room[T](t)
	Shift(shifted, values, by)
	same(t, "Shift", shifted, column(t, func(i int) T { return T(values[i]) + by }))

	data, want, offsets, longest := integers[uint8](t), []byte("kept"), []T{4}, 1+t.IntN(100)
	starts := column(t, func(int) uint32 {
		start := t.IntN(t.n + 1)
		want = append(want, data[start:min(start+t.IntN(longest), t.n)]...)
		offsets = append(offsets, T(len(want)))
		return uint32(start)
	})
	got := guarded(t.T, make([]byte, len(want)))
	copy(got, "kept")
	PackTexts(got, guarded(t.T, offsets), data, starts)
	same(t, "PackTexts", got, want)

	ends, sums := column(t, func(i int) uint32 { return starts[i] + uint32(offsets[i+1]-offsets[i]) }), room[T](t)
	same(t, "AddUpLengths", []int{AddUpLengths(sums, starts, ends, 4)}, []int{len(want)})
	same(t, "AddUpLengths", sums, offsets[1:])
}

func TestPackTexts(t *testing.T) {
	eachTrial(t, func(t trial) {
		testTexts[int32](t)
		testTexts[int64](t)
	})
}

func BenchmarkPackTexts(b *testing.B) {
	const n = 2048
	data, dst, starts, offsets := make([]byte, 64<<10), make([]byte, 32*n), make([]uint32, n), make([]int32, n+1)
	for i := range starts {
		starts[i], offsets[i+1] = uint32(Mix(uint64(i))%60_000), offsets[i]+int32(Mix(^uint64(i))%32)
	}
	defer Use(Current())
	for _, isa := range Supported() {
		b.Run(isa.String(), func(b *testing.B) {
			for Use(isa); b.Loop(); {
				PackTexts(dst, offsets, data, starts)
			}
		})
	}
}

func BenchmarkCopy(b *testing.B) {
	const stretch = 8 << 10
	cold, dst := make([]byte, 256<<20), make([]byte, stretch)
	Fill(cold, 1)
	defer Use(Current())
	for _, isa := range Supported() {
		b.Run(isa.String(), func(b *testing.B) {
			b.SetBytes(stretch)
			Use(isa)
			for at := 0; b.Loop(); {
				next := (at + 1001*stretch) % len(cold)
				Copy(dst, cold[at:], cold[next:])
				at = next
			}
		})
	}
}
