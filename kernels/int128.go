package kernels

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
)

// An Int128 is a signed integer, laid out as Arrow's decimal128 is.
type Int128 struct {
	Lo uint64
	Hi int64
}

// The limits of Int128, made symmetric.
var (
	MaxInt128 = Int128{math.MaxUint64, math.MaxInt64}
	MinInt128 = MaxInt128.Neg()
)

// Wide converts any integer.
func Wide[T Integer](v T) Int128 {
	if v < 0 {
		return Int128{uint64(v), -1}
	}
	return Int128{Lo: uint64(v)}
}

// Product returns a*b, which always fits.
func Product(a, b int64) Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return Int128{lo, int64(hi) - a>>63&b - b>>63&a}
}

// Int64 returns the low 64 bits, and whether they are the whole value.
func (a Int128) Int64() (int64, bool) { return int64(a.Lo), a.Hi == int64(a.Lo)>>63 }

// Compare returns -1, 0 or 1 as a is below, equal to or above b.
func (a Int128) Compare(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Neg returns -a.
func (a Int128) Neg() Int128 {
	negated, _ := Int128{}.Sub(a)
	return negated
}

// Add returns a+b, and whether it fits.
func (a Int128) Add(b Int128) (Int128, bool) {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi := a.Hi + b.Hi + int64(carry)
	return Int128{lo, hi}, (a.Hi^hi)&(b.Hi^hi) >= 0
}

// Sub returns a-b, and whether it fits.
func (a Int128) Sub(b Int128) (Int128, bool) {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi := a.Hi - b.Hi - int64(borrow)
	return Int128{lo, hi}, (a.Hi^b.Hi)&(a.Hi^hi) >= 0
}

// Mul returns a*b, and whether it is within the limits.
func (a Int128) Mul(b Int128) (Int128, bool) {
	aHi, aLo := a.magnitude()
	bHi, bLo := b.magnitude()
	hi, lo := bits.Mul64(aLo, bLo)
	overA, crossA := bits.Mul64(aHi, bLo)
	overB, crossB := bits.Mul64(bHi, aLo)
	hi, carry := bits.Add64(hi, crossA|crossB, 0) // one of them is zero, if the product fits
	return signed(hi, lo, a.Hi^b.Hi < 0), min(aHi, bHi)|overA|overB|carry|hi>>63 == 0
}

// QuoRem returns a/b, truncated, and the remainder. b must not be zero.
func (a Int128) QuoRem(b Int128) (quotient, remainder Int128) {
	hi, lo := a.magnitude()
	bHi, bLo := b.magnitude()
	var qHi, qLo uint64
	if bHi == 0 {
		qHi = hi / bLo
		qLo, lo = bits.Div64(hi%bLo, lo, bLo)
		hi = 0
	} else {
		// Long division: the quotient has at most 64 bits.
		for shift := bits.Len64(hi) - bits.Len64(bHi); shift >= 0; shift-- {
			restLo, borrow := bits.Sub64(lo, bLo<<shift, 0)
			if restHi, borrow := bits.Sub64(hi, bHi<<shift|bLo>>(64-shift), borrow); borrow == 0 {
				hi, lo, qLo = restHi, restLo, qLo|1<<shift
			}
		}
	}
	return signed(qHi, qLo, a.Hi^b.Hi < 0), signed(hi, lo, a.Hi < 0)
}

// Float64 returns the nearest float.
func (a Int128) Float64() float64 {
	hi, lo := a.magnitude()
	shift := bits.Len64(hi)
	sticky := min(lo<<(64-shift), 1) // the bits that are dropped still break a tie
	f := math.Ldexp(float64(hi<<(64-shift)|lo>>shift|sticky), shift)
	return math.Copysign(f, float64(a.Hi))
}

// Big returns the value as a big.Int.
func (a Int128) Big() *big.Int {
	v := big.NewInt(a.Hi)
	return v.Add(v.Lsh(v, 64), new(big.Int).SetUint64(a.Lo))
}

func (a Int128) String() string { return a.Big().String() }

func (a Int128) magnitude() (hi, lo uint64) {
	if a.Hi < 0 {
		a = a.Neg()
	}
	return uint64(a.Hi), a.Lo
}

func signed(hi, lo uint64, negative bool) Int128 {
	v := Int128{lo, int64(hi)}
	if negative {
		return v.Neg()
	}
	return v
}

// CompareWide marks the rows in which [Int128.Compare] gives the wanted result.
func CompareWide(dst Mask, a, b []Int128, want int) {
	clear(dst)
	for i := range a {
		if a[i].Compare(b[i]) == want {
			dst.Set(i)
		}
	}
}
