package oracle

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/x448/float16"
)

// A value is nil, a bool, a float64, a string, a nested or a *big.Rat: a number, or a time in nanoseconds.
type value any

// A nested value is its JSON.
type nested string

type row []value

// A class is a set of types that can be compared with each other.
type class int

const (
	booleans class = iota
	exacts
	floats
	texts
	instants
	times
	durations
	nesteds
)

func classOf(t arrow.DataType) class {
	switch id := t.ID(); {
	case id == arrow.BOOL:
		return booleans
	case arrow.IsInteger(id) || arrow.IsDecimal(id):
		return exacts
	case arrow.IsFloating(id):
		return floats
	case id == arrow.DATE32 || id == arrow.DATE64 || id == arrow.TIMESTAMP:
		return instants
	case id == arrow.TIME32 || id == arrow.TIME64:
		return times
	case id == arrow.DURATION:
		return durations
	case arrow.IsNested(id):
		return nesteds
	}
	return texts
}

func isNumber(t arrow.DataType) bool { return classOf(t) == exacts || classOf(t) == floats }

func scaleOf(t arrow.DataType) int {
	if d, ok := t.(arrow.DecimalType); ok {
		return int(d.GetScale())
	}
	return 0
}

var powers = map[[2]int]*big.Int{}

// power returns a number that must not be changed.
func power(base, exponent int) *big.Int {
	key := [2]int{base, exponent}
	if powers[key] == nil {
		powers[key] = new(big.Int).Exp(big.NewInt(int64(base)), big.NewInt(int64(exponent)), nil)
	}
	return powers[key]
}

// unit returns the value of a stored 1, as a fraction.
func unit(t arrow.DataType) (numerator, denominator *big.Int) {
	numerator = power(10, 0)
	switch t := t.(type) {
	case *arrow.Date32Type:
		numerator = big.NewInt(86400e9)
	case *arrow.Date64Type:
		numerator = power(10, 6)
	case arrow.TemporalWithUnit:
		numerator = big.NewInt(int64(t.TimeUnit().Multiplier()))
	}
	return numerator, power(10, scaleOf(t))
}

func fromStored(stored *big.Int, t arrow.DataType) *big.Rat {
	numerator, denominator := unit(t)
	return new(big.Rat).SetFrac(new(big.Int).Mul(stored, numerator), denominator)
}

// toStored returns the stored integer, truncated, and whether it is exact.
func toStored(v value, t arrow.DataType) (*big.Int, bool) {
	numerator, denominator := unit(t)
	r := v.(*big.Rat)
	stored, divisor := new(big.Int).Mul(r.Num(), denominator), new(big.Int).Mul(r.Denom(), numerator)
	_, rest := stored.QuoRem(stored, divisor, new(big.Int))
	return stored, rest.Sign() == 0
}

func truncate(r *big.Rat) *big.Int { return new(big.Int).Quo(r.Num(), r.Denom()) }

// storedLimits returns the least and the greatest stored integer of a type.
func storedLimits(t arrow.DataType) (lo, hi *big.Int) {
	bits := t.(arrow.FixedWidthDataType).BitWidth()
	switch d, isDecimal := t.(arrow.DecimalType); {
	case isDecimal:
		hi = power(10, int(d.GetPrecision()))
		lo = new(big.Int).Sub(big.NewInt(1), hi)
	case arrow.IsUnsignedInteger(t.ID()):
		lo, hi = new(big.Int), power(2, bits)
	default:
		hi = power(2, bits-1)
		lo = new(big.Int).Neg(hi)
	}
	return lo, new(big.Int).Sub(hi, big.NewInt(1))
}

func fits(r *big.Rat, t arrow.DataType) bool {
	lo, hi := storedLimits(t)
	stored, exact := toStored(r, t)
	return exact && stored.Cmp(lo) >= 0 && stored.Cmp(hi) <= 0
}

// toFloat rounds a decimal's digits, and then divides.
func toFloat(v value, t arrow.DataType) float64 {
	if f, ok := v.(float64); ok {
		return f
	}
	stored, _ := toStored(v, t)
	digits, _ := stored.Float64()
	return digits / math.Pow10(scaleOf(t))
}

// compare orders two values that are not NULL.
func compare(a value, typeA arrow.DataType, b value, typeB arrow.DataType) int {
	if classOf(typeA) == floats || classOf(typeB) == floats {
		return -cmp.Compare(-toFloat(a, typeA), -toFloat(b, typeB)) // for cmp, NaN is the least
	}
	switch a := a.(type) {
	case *big.Rat:
		return a.Cmp(b.(*big.Rat))
	case string:
		return strings.Compare(a, b.(string))
	}
	return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) // false, true
}

// text is equal for equal values. A float that is not exact is cut to a few digits.
func text(v value, exact bool) string {
	switch v := v.(type) {
	case nil:
		return "NULL"
	case *big.Rat:
		return v.RatString()
	case float64:
		if v == 0 {
			return "0"
		}
		if !exact {
			return fmt.Sprintf("%.7g", v*(1+1e-11)) // the nudge keeps round numbers away from ties
		}
	case string:
		return fmt.Sprintf("%q", v)
	}
	return fmt.Sprint(v)
}

// valueAt reads a value of the engine's output.
func valueAt(a arrow.Array, i int) value {
	if a.IsNull(i) {
		return nil
	}
	var stored *big.Int
	switch a := a.(type) {
	case *array.Boolean:
		return a.Value(i)
	case *array.Float16:
		return float64(float16.Frombits(a.Value(i).Uint16()).Float32())
	case *array.Float32:
		return float64(a.Value(i))
	case *array.Float64:
		return a.Value(i)
	case interface{ Value(int) string }:
		return strings.Clone(a.Value(i))
	case interface{ Value(int) []byte }:
		return string(a.Value(i))
	default:
		if classOf(a.DataType()) == nesteds {
			return nested(a.ValueStr(i))
		}
		width := a.DataType().(arrow.FixedWidthDataType).Bytes()
		stored = new(big.Int)
		bytes := a.Data().Buffers()[1].Bytes()[(a.Data().Offset()+i)*width:][:width]
		for j := width - 1; j >= 0; j-- {
			stored.Lsh(stored, 8).Or(stored, big.NewInt(int64(bytes[j])))
		}
		if !arrow.IsUnsignedInteger(a.DataType().ID()) && bytes[width-1] >= 0x80 {
			stored.Sub(stored, power(256, width))
		}
	}
	return fromStored(stored, a.DataType())
}
