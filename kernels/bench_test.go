package kernels

import (
	"math/rand/v2"
	"testing"
)

// BenchmarkKernels times each kernel on each instruction set, over one batch that is in cache.
func BenchmarkKernels(b *testing.B) {
	const n = 2048
	random := rand.New(rand.NewPCG(1, 2))
	i8, i16, i32, rows, ids := make([]int8, n), make([]int16, n), make([]int32, n), make([]int32, n), make([]int32, n)
	i64, out, zeros, wide := make([]int64, n), make([]int64, n), make([]int64, n), make([]Int128, n)
	f32, f64, floatOut, hashes := make([]float32, n), make([]float64, n), make([]float64, n), make([]uint64, n)
	text, starts, ends := make([]byte, 8*n), make([]uint32, n), make([]uint32, n)
	mask, half, words, buckets := make(Mask, n/64), make(Mask, n/64), make([]uint64, 1024), make([]Bucket, n/2)
	filter, states := make([]uint32, 2048), States{make([]uint64, 2*101), 2}
	items, spare, counts := make([]uint64, n), make([]uint64, n), new(RadixCounts)
	for i := range n {
		v := random.IntN(100)
		i8[i], i16[i], i32[i], i64[i], wide[i] = int8(v), int16(v), int32(v), int64(v), Wide(int64(v))
		f32[i], f64[i], hashes[i], rows[i] = float32(v), float64(v+1), random.Uint64(), random.Int32N(n)
		starts[i], ends[i], half[i/64] = uint32(8*i), uint32(8*i+v%8), random.Uint64()
		FindBucket(buckets, len(buckets), hashes[i], 0, int32(i))
	}
	texts := &Texts{Data: text, Starts: starts, Ends: ends}
	defer Use(Current())
	for _, kernel := range []struct {
		name string
		run  func()
	}{
		{"InRange8", func() { InRange(mask, i8, 10, 60, nil) }},
		{"InRange16", func() { InRange(mask, i16, 10, 60, nil) }},
		{"InRange32", func() { InRange(mask, i32, 10, 60, nil) }},
		{"InRange64", func() { InRange(mask, i64, 10, 60, nil) }},
		{"InRangeFloat32", func() { InRangeFloat(mask, f32, 10, 60, nil) }},
		{"InRangeFloat64", func() { InRangeFloat(mask, f64, 10, 60, nil) }},
		{"Less32", func() { Less(mask, i32, rows) }},
		{"Less64", func() { Less(mask, i64, zeros) }},
		{"Equal32", func() { Equal(mask, i32, rows) }},
		{"Equal64", func() { Equal(mask, i64, zeros) }},
		{"Select", func() { Select(ids, half, n) }},
		{"Compress32", func() { Compress(ids, i32, half, nil) }},
		{"Compress64", func() { Compress(out, i64, half, nil) }},
		{"Gather32", func() { Gather(ids, i32, rows) }},
		{"Gather64", func() { Gather(out, i64, rows) }},
		{"GatherBits", func() { mask.Gather(text, 3, rows) }},
		{"Widen8", func() { Convert(out, i8) }},
		{"Widen16", func() { Convert(out, i16) }},
		{"Widen32", func() { Convert(out, i32) }},
		{"FloatFromInt32", func() { Convert(floatOut, i32) }},
		{"FloatFromInt64", func() { Convert(floatOut, i64) }},
		{"FloatFromFloat32", func() { Convert(floatOut, f32) }},
		{"Narrow", func() { Narrow(out, wide, nil) }},
		{"Add", func() { Add(out, i64, i64) }},
		{"Subtract", func() { Subtract(out, i64, i64) }},
		{"Multiply", func() { Multiply(out, i64, i64) }},
		{"AddFloat", func() { AddFloat(floatOut, f64, f64) }},
		{"SubtractFloat", func() { SubtractFloat(floatOut, f64, f64) }},
		{"MultiplyFloat", func() { MultiplyFloat(floatOut, f64, f64) }},
		{"DivideFloat", func() { DivideFloat(floatOut, f64, f64) }},
		{"Sum", func() { Sum(i64, nil) }},
		{"SumMasked", func() { Sum(i64, half) }},
		{"SumFloat", func() { SumFloat(f64, nil) }},
		{"SumFloatMasked", func() { SumFloat(f64, half) }},
		{"MinMax32", func() { MinMax(i32, nil) }},
		{"MinMax64", func() { MinMax(i64, nil) }},
		{"FloatWords", func() { FloatWords(out, f64, nil) }},
		{"StringWords", func() { StringWords(out, text, starts, ends, 0) }},
		{"OrderWords", func() { OrderWords(out, text, starts, ends, 0) }},
		{"SameText", func() { texts.Same(mask, texts) }},
		{"Count", func() { Count(ids, 7) }},
		{"Pack", func() { Pack(out, i64, 1, 7) }},
		{"ProbeBloom", func() { ProbeBloom(mask, filter, i64, 1, nil) }},
		{"ProbeBitmap", func() { ProbeBitmap(mask, words, i64, 0) }},
		{"ProbeBuckets", func() { ProbeBuckets(ids, buckets, hashes, nil, false) }},
		{"ProbeBucketsFarExtra", func() { ProbeBuckets(ids, buckets, hashes, zeros, true) }},
		{"ScatterCount", func() { ScatterCount(states, i32) }},
		{"ScatterSum", func() { ScatterSum(states, i32, i64) }},
		{"ScatterFloat", func() { ScatterFloat(states, i32, f64) }},
		{"ScatterMax", func() { ScatterMax(states, i32, i64, 0) }},
		{"RadixSort", func() { copy(items, hashes); RadixSort(items, spare, RadixBits, counts) }},
		{"GreatestOfRuns", func() { GreatestOfRuns(ids, i64, half, false) }},
		{"Touch", func() { Touch(i64, 1, rows) }},
		{"Hash", func() { Hash(hashes, i64, 1) }},
		{"HashMore", func() { HashMore(hashes, i64) }},
	} {
		for _, isa := range Supported() {
			b.Run(kernel.name+"/"+isa.String(), func(b *testing.B) {
				Use(isa)
				for b.Loop() {
					kernel.run()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/n, "ns/row")
			})
		}
	}
}
