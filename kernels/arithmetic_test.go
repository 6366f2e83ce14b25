package kernels

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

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
