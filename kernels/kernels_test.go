package kernels

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/bits"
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

func TestCheckedArithmetic(t *testing.T) {
	ops := []struct {
		kernel func(dst, a, b []int64) bool
		exact  func(z, a, b *big.Int) *big.Int
	}{{Add, (*big.Int).Add}, {Subtract, (*big.Int).Sub}, {Multiply, (*big.Int).Mul}}
	edges := []int64{math.MinInt64, math.MaxInt64, 1 << 62, -1 << 62, 1 << 31, -1 << 31, 1 << 32, -1 << 32, -1, 0, 2}
	eachTrial(t, func(t trial) {
		for _, op := range ops {
			small := func(int) int64 { return t.Int64N(3) - 1 }
			if t.IntN(2) == 0 {
				small = func(int) int64 { return int64(integer[int32](t)) }
			}
			a, b, got, fits := column(t, small), column(t, small), room[int64](t), true
			if t.n > 0 && t.IntN(4) > 0 {
				i := t.IntN(t.n)
				a[i], b[i] = edges[t.IntN(len(edges))], edges[t.IntN(len(edges))]
			}
			want := column(t, func(i int) int64 {
				z := op.exact(new(big.Int), big.NewInt(a[i]), big.NewInt(b[i]))
				fits = fits && z.IsInt64()
				return z.Int64()
			})
			if op.kernel(got, a, b) != fits {
				t.Fatalf("the verdict is not %v for %v and %v", fits, a, b)
			}
			if fits {
				same(t, "arithmetic", got, want)
			}
		}
	})
}

func TestFloatArithmetic(t *testing.T) {
	eachTrial(t, func(t trial) {
		normal := func(int) float64 { return t.NormFloat64() }
		a, b, got := column(t, normal), column(t, normal), room[float64](t)
		AddFloat(got, a, b)
		same(t, "AddFloat", got, column(t, func(i int) float64 { return a[i] + b[i] }))
		SubtractFloat(got, a, b)
		same(t, "SubtractFloat", got, column(t, func(i int) float64 { return a[i] - b[i] }))
		MultiplyFloat(got, a, b)
		same(t, "MultiplyFloat", got, column(t, func(i int) float64 { return a[i] * b[i] }))
		DivideFloat(got, a, b)
		same(t, "DivideFloat", got, column(t, func(i int) float64 { return a[i] / b[i] }))
	})
}

func TestSum(t *testing.T) {
	eachTrial(t, func(t trial) {
		for _, mask := range []Mask{nil, t.randomMask()} {
			values, want, wantFloat := integers[int64](t), new(big.Int), 0.0
			floats := column(t, func(i int) float64 {
				if mask != nil && !mask.Has(i) {
					return math.NaN()
				}
				whole := float64(int32(values[i])) // whole numbers sum exactly in any order
				want.Add(want, big.NewInt(values[i]))
				wantFloat += whole
				return whole
			})
			same(t, "Sum", []string{Sum(values, mask).String()}, []string{want.String()})
			same(t, "SumFloat", []float64{SumFloat(floats, mask)}, []float64{wantFloat})
		}
	})
}

func TestHashAndPack(t *testing.T) {
	eachTrial(t, func(t trial) {
		words, seed, got := integers[int64](t), t.Uint64(), room[uint64](t)
		want := column(t, func(i int) uint64 { return Mix(uint64(words[i]) ^ seed) })
		Hash(got, words, seed)
		same(t, "Hash", got, want)
		HashMore(got, words)
		same(t, "HashMore", got, column(t, func(i int) uint64 { return Mix(uint64(words[i]) ^ want[i]) }))

		packed, base, shift := integers[int64](t), integer[int64](t), t.IntN(127)-63
		wantPacked := column(t, func(i int) int64 {
			if shift < 0 {
				return packed[i] | int64(uint64(words[i]-base)>>-shift)
			}
			return packed[i] | (words[i]-base)<<shift
		})
		Pack(packed, words, base, shift)
		same(t, "Pack", packed, wantPacked)
	})
}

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
		grown := guarded(t.T, make([]Bucket, 2*len(buckets)))
		Rehash(grown, buckets)
		for _, table := range [][]Bucket{buckets, grown} {
			got := room[int32](t)
			ProbeBuckets(got, table, hashes, given, t.IntN(2) == 0)
			for i, id := range got {
				if id == Further {
					got[i] = FindBucket(table, len(table), hashes[i], extras[i], Absent)
				}
			}
			same(t, "ProbeBuckets", got, column(t, func(i int) int32 { return want[[2]uint64{hashes[i], uint64(extras[i])}] - 1 }))
		}
	})
}

func TestScatter(t *testing.T) {
	eachTrial(t, func(t trial) {
		const groups, stride = 5, 6
		ids, values := column(t, func(int) int32 { return t.Int32N(groups+1) - 1 }), integers[int64](t)
		floats := column(t, func(i int) float64 { return math.Copysign(float64(values[i]%3), float64(values[i])) })
		got, want := guarded(t.T, make([]uint64, (groups+1)*stride)), make([]uint64, (groups+1)*stride)
		flip := t.Int64N(2) - 1
		var wrapped, wantWrapped []int
		for i, id := range ids {
			state := want[(id+1)*stride:]
			sum := new(big.Int).Add(big.NewInt(int64(state[2])), big.NewInt(values[i]))
			if !sum.IsInt64() {
				wantWrapped = append(wantWrapped, i)
			}
			state[0], state[1], state[2] = state[0]+1, state[1]+1, state[2]+uint64(values[i])
			state[3] = math.Float64bits(math.Float64frombits(state[3]) + floats[i])
			state[4], state[5] = uint64(max(int64(state[4]), values[i]^flip)), 1
		}
		ScatterCount(States{got, stride}, ids)
		for from := 0; from < t.n; from++ {
			if from += ScatterSum(States{got[1:], stride}, ids[from:], values[from:]); from < t.n {
				wrapped = append(wrapped, from)
			}
		}
		ScatterFloat(States{got[3:], stride}, ids, floats)
		ScatterMax(States{got[4:], stride}, ids, values, flip)
		Touch(got[stride:], stride, ids)
		same(t, "states", got, want)
		same(t, "rows that wrap", wrapped, wantWrapped)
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

func TestRadixSort(t *testing.T) {
	eachTrial(t, func(t trial) {
		bits := 1 + t.IntN(RadixBits)
		items := column(t, func(i int) uint64 { return t.Uint64N(1<<bits)<<32 | uint64(i) })
		want := slices.Sorted(slices.Values(items))
		same(t, "RadixSort", RadixSort(items, room[uint64](t), bits, new(RadixCounts)), want)
	})
}

func TestGreatestOfRuns(t *testing.T) {
	eachTrial(t, func(t trial) {
		words, tied, first := column(t, func(int) int64 { return integer[int64](t) >> 61 << 61 }), t.randomMask(), t.IntN(2) == 0
		var want []int32
		for i, word := range words {
			if i == 0 || !tied.Has(i-1) {
				want = append(want, int32(i))
			} else if best := &want[len(want)-1]; word > words[*best] || word == words[*best] && !first {
				*best = int32(i)
			}
		}
		if t.n > 0 {
			same(t, "GreatestOfRuns", GreatestOfRuns(room[int32](t), words, tied, first), want)
		}
	})
}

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

func TestFloatWords(t *testing.T) {
	edges := []uint64{0, 1, 0x7ff<<52 - 1, 0x7ff << 52, 0x7ff<<52 + 1, 1<<63 - 1}
	eachTrial(t, func(t trial) {
		got, values := room[int64](t), column(t, func(int) float64 {
			if t.IntN(2) == 0 {
				return math.Float64frombits(t.Uint64())
			}
			return math.Float64frombits(edges[t.IntN(len(edges))] | t.Uint64()<<63)
		})
		FloatWords(got, values, nil)
		same(t, "FloatWords", got, column(t, func(i int) int64 { return FloatWord(values[i]) }))
	})
}

func TestFloatWordsOrder(t *testing.T) {
	ordered := []float64{math.Inf(-1), -1, -5e-324, 0, 5e-324, 1, math.MaxFloat64, math.Inf(1), math.NaN()}
	words := make([]int64, len(ordered))
	FloatWords(words, ordered, nil)
	for i, word := range words {
		if back := WordFloat(word); i > 0 && words[i-1] >= word || fmt.Sprint(back) != fmt.Sprint(ordered[i]) {
			t.Errorf("%v gives the word %d, which gives %v", ordered[i], word, back)
		}
	}
	if FloatWord(math.Copysign(0, -1)) != FloatWord(0) || FloatWord(math.Float64frombits(1<<64-1)) != FloatWord(math.NaN()) {
		t.Error("equal floats have different words")
	}
}

func TestStringWords(t *testing.T) {
	eachTrial(t, func(t trial) {
		data := column(t, func(int) byte { return byte(t.IntN(3) - 1) })
		starts := column(t, func(int) uint32 { return t.Uint32N(uint32(t.n) + 1) })
		ends := column(t, func(i int) uint32 { return min(starts[i]+t.Uint32N(17), uint32(t.n)) })
		for _, skip := range []int{0, 7, 14} {
			got := room[int64](t)
			StringWords(got, data, starts, ends, skip)
			same(t, "StringWords", got, column(t, func(i int) int64 {
				rest := data[min(starts[i]+uint32(skip), ends[i]):ends[i]]
				word := int64(len(rest)+6) / 7
				word = min(word, 2)
				for _, b := range rest[:min(len(rest), 7)] {
					word = word<<8 | int64(b)
				}
				return word
			}))
			OrderWords(got, data, starts, ends, skip)
			same(t, "OrderWords", got, column(t, func(i int) int64 {
				rest, word := data[min(starts[i]+uint32(skip), ends[i]):ends[i]], make([]byte, 8)
				copy(word, rest)
				word[7] = byte(min(len(rest), 8))
				return int64(binary.BigEndian.Uint64(word) - 1<<63)
			}))
		}
	})
}

func TestInt128(t *testing.T) {
	tr := trial{t, rand.New(rand.NewPCG(1, 2)), 1}
	random := func() Int128 {
		if tr.IntN(3) == 0 {
			return Wide(integer[int64](tr))
		}
		return Int128{integer[uint64](tr), max(integer[int64](tr), -math.MaxInt64)}
	}
	for range 50000 {
		a, b := random(), random()
		x, y := a.Big(), b.Big()
		check := func(name string, got Int128, fits bool, want *big.Int) {
			if want.BitLen() < 128 && (!fits || got.Big().Cmp(want) != 0) || fits && got.Big().Cmp(want) != 0 {
				t.Fatalf("%v %s %v = %v (fits: %v), want %v", a, name, b, got, fits, want)
			}
		}
		sum, fits := a.Add(b)
		check("+", sum, fits, new(big.Int).Add(x, y))
		difference, fits := a.Sub(b)
		check("-", difference, fits, new(big.Int).Sub(x, y))
		product, fits := a.Mul(b)
		check("*", product, fits, new(big.Int).Mul(x, y))
		check("compared with", Wide(int64(a.Compare(b))), true, big.NewInt(int64(x.Cmp(y))))
		if y.Sign() != 0 {
			quotient, remainder := a.QuoRem(b)
			check("/", quotient, true, new(big.Int).Quo(x, y))
			check("%", remainder, true, new(big.Int).Rem(x, y))
		}
		if want, _ := x.Float64(); a.Float64() != want {
			t.Fatalf("%v as a float is %v, want %v", a, a.Float64(), want)
		}
	}
}
