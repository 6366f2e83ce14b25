package kernels

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"
)

// BenchmarkBandwidth has each streaming kernel read 256 MiB on one core, a batch at a time into a buffer that
// stays in the cache, as a query does. It reports the speed as a share of the machine's, which is the better
// of two loops that only read, and which is measured in turn with the kernel since it drifts.
func BenchmarkBandwidth(b *testing.B) {
	const n, size = 2048, 256 << 20
	random, data := rand.New(rand.NewPCG(1, 2)), make([]byte, size)
	for i := range view[uint64](data) {
		view[uint64](data)[i] = 0x3f<<56 | random.Uint64()&0x003f3f3f3f3f3f3f // an ordinary float, and ASCII
	}
	small := make([]byte, size)
	for i := range size / 16 {
		view[Int128](small)[i].Lo = random.Uint64N(1 << 20)
	}
	mask, half, all, out := make(Mask, n/64), make(Mask, n/64), make(Mask, n/64), make([]byte, 32*n)
	ints, floats, codes := view[int64](out), view[float64](out), view[int32](out)
	texts := Texts{Starts: make([]uint32, n), Ends: make([]uint32, n)}
	all.Fill(n)
	for i := range n {
		texts.Starts[i], texts.Ends[i], half[i/64] = uint32(32*i), uint32(32*i+32), random.Uint64()
	}

	defer Use(Current())
	fastest, needle := Current(), []byte("needle")
	readOnly := func() time.Duration {
		Use(fastest)
		start := time.Now()
		bytes.IndexByte(data, 0xff)
		middle := time.Now()
		IsASCII(small)
		return min(middle.Sub(start), time.Since(middle))
	}
	for _, kernel := range []struct {
		name     string
		from     []byte
		rowBytes int
		run      func(a []byte, ahead Ahead)
		runPair  func(a, b []byte)
	}{
		{"InRange32", data, 4, func(a []byte, ahead Ahead) { InRange(mask, view[int32](a), 10, 60, ahead) }, nil},
		{"InRange64", data, 8, func(a []byte, ahead Ahead) { InRange(mask, view[int64](a), 10, 60, ahead) }, nil},
		{"InRangeFloat64", data, 8, func(a []byte, ahead Ahead) { InRangeFloat(mask, view[float64](a), 10, 60, ahead) }, nil},
		{"Less32", data, 4, nil, func(a, b []byte) { Less(mask, view[int32](a), view[int32](b)) }},
		{"Equal64", data, 8, nil, func(a, b []byte) { Equal(mask, view[int64](a), view[int64](b)) }},
		{"Sum", data, 8, func(a []byte, _ Ahead) { Sum(view[int64](a), nil) }, nil},
		{"SumMasked", data, 8, func(a []byte, _ Ahead) { Sum(view[int64](a), half) }, nil},
		{"SumFloat", data, 8, func(a []byte, _ Ahead) { SumFloat(view[float64](a), nil) }, nil},
		{"MinMax32", data, 4, func(a []byte, ahead Ahead) { MinMax(view[int32](a), ahead) }, nil},
		{"MinMax64", data, 8, func(a []byte, ahead Ahead) { MinMax(view[int64](a), ahead) }, nil},
		{"Compress32", data, 4, func(a []byte, ahead Ahead) { Compress(codes, view[int32](a), half, ahead) }, nil},
		{"Compress64", data, 8, func(a []byte, ahead Ahead) { Compress(ints, view[int64](a), half, ahead) }, nil},
		{"Widen32", data, 4, func(a []byte, _ Ahead) { Convert(ints, view[int32](a)) }, nil},
		{"Narrow", small, 16, func(a []byte, ahead Ahead) { Narrow(ints, view[Int128](a), ahead) }, nil},
		{"Add", small, 8, nil, func(a, b []byte) { Add(ints, view[int64](a), view[int64](b)) }},
		{"Multiply", small, 8, nil, func(a, b []byte) { Multiply(ints, view[int64](a), view[int64](b)) }},
		{"MultiplyFloat", data, 8, nil, func(a, b []byte) { MultiplyFloat(floats, view[float64](a), view[float64](b)) }},
		{"FloatWords", data, 8, func(a []byte, ahead Ahead) { FloatWords(ints, view[float64](a), ahead) }, nil},
		{"Hash", data, 8, func(a []byte, _ Ahead) { Hash(view[uint64](out), view[int64](a), 1) }, nil},
		{"Pack", data, 8, func(a []byte, _ Ahead) { Pack(ints, view[int64](a), 1, 7) }, nil},
		{"Unpack16", data, 2, func(a []byte, _ Ahead) { Unpack(codes[:n], a[:cap(a)], 16) }, nil},
		{"Find", data, 32, func(a []byte, _ Ahead) { texts.Data = a; texts.Find(mask, all, view[uint32](out), needle) }, nil},
		{"FlipCase", data, 32, func(a []byte, _ Ahead) { FlipCase(out, a, 'a') }, nil},
	} {
		step, from := n*kernel.rowBytes, kernel.from
		for _, isa := range Supported() {
			b.Run(kernel.name+"/"+isa.String(), func(b *testing.B) {
				best, machine := time.Hour, time.Hour
				for b.Loop() {
					machine = min(machine, readOnly())
					Use(isa)
					start := time.Now()
					for i := 0; kernel.run != nil && i < size; i += step {
						kernel.run(from[i:i+step], from[i+step:])
					}
					for i := 0; kernel.run == nil && i < size/2; i += step {
						kernel.runPair(from[i:i+step], from[size/2+i:][:step])
					}
					best = min(best, time.Since(start))
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(size/float64(best), "GB/s")
				b.ReportMetric(100*float64(machine)/float64(best), "%machine")
			})
		}
	}
}
