package eval

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A family is a set of types whose values can be compared with each other.
type family uint8

const (
	other family = iota // only with its own type, if at all
	null
	boolean
	exact // integers and decimals
	float
	text
	instant // dates and timestamps
	timeOfDay
	duration
)

// MaxDigits is the precision of the widest decimal.
const MaxDigits = 38

var (
	boolType    = arrow.FixedWidthTypes.Boolean
	int64Type   = arrow.PrimitiveTypes.Int64
	uint64Type  = arrow.PrimitiveTypes.Uint64
	float64Type = arrow.PrimitiveTypes.Float64
	stringType  = arrow.BinaryTypes.String
	binaryType  = arrow.BinaryTypes.Binary
)

func familyOf(t arrow.DataType) family {
	switch id := t.ID(); id {
	case arrow.NULL:
		return null
	case arrow.BOOL:
		return boolean
	case arrow.DECIMAL32, arrow.DECIMAL64, arrow.DECIMAL128:
		return exact
	case arrow.FLOAT16, arrow.FLOAT32, arrow.FLOAT64:
		return float
	case arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW,
		arrow.BINARY, arrow.LARGE_BINARY, arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY:
		return text
	case arrow.DATE32, arrow.DATE64, arrow.TIMESTAMP:
		return instant
	case arrow.TIME32, arrow.TIME64:
		return timeOfDay
	case arrow.DURATION:
		return duration
	default:
		if arrow.IsInteger(id) {
			return exact
		}
		return other
	}
}

// IsExact reports whether a type is an integer or a decimal that can be computed on.
func IsExact(t arrow.DataType) bool { return familyOf(t) == exact }

// IsFloat reports whether a type is a float.
func IsFloat(t arrow.DataType) bool { return familyOf(t) == float }

func isNumber(t arrow.DataType) bool   { return IsExact(t) || IsFloat(t) }
func isDecimal(t arrow.DataType) bool  { return arrow.IsDecimal(t.ID()) }
func isUnsigned(t arrow.DataType) bool { return arrow.IsUnsignedInteger(t.ID()) }
func bitWidth(t arrow.DataType) int    { return t.(arrow.FixedWidthDataType).BitWidth() }

// DecimalType returns a decimal128 type, with at most 38 digits.
func DecimalType(precision, scale int) arrow.DataType {
	return &arrow.Decimal128Type{Precision: int32(min(max(precision, scale, 1), MaxDigits)), Scale: int32(scale)}
}

// Scale returns the number of digits after the point of an integer or decimal type.
func Scale(t arrow.DataType) int {
	if d, ok := t.(arrow.DecimalType); ok {
		return int(d.GetScale())
	}
	return 0
}

// precision returns the number of digits that the values of an integer or decimal type may have.
func precision(t arrow.DataType) int {
	if d, ok := t.(arrow.DecimalType); ok {
		return int(d.GetPrecision())
	}
	if t.ID() == arrow.UINT64 {
		return 20
	}
	return [...]int{1: 3, 2: 5, 4: 10, 8: 19}[bitWidth(t)/8]
}

// tick returns the time that a step of one stands for in a temporal type.
func tick(t arrow.DataType) time.Duration {
	switch t := t.(type) {
	case arrow.TemporalWithUnit:
		return t.TimeUnit().Multiplier()
	case *arrow.Date32Type:
		return 24 * time.Hour
	}
	return time.Millisecond
}

// powersOfTen holds 10^0 to 10^38.
var powersOfTen = func() (powers [MaxDigits + 1]kernels.Int128) {
	powers[0] = one
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].Mul(kernels.Wide(int8(10)))
	}
	return powers
}()

// Limits returns the least and the greatest value of a type that is held in integers.
func Limits(t arrow.DataType) (lo, hi kernels.Int128) {
	switch {
	case isDecimal(t):
		hi, _ = powersOfTen[min(max(precision(t), 0), MaxDigits)].Sub(one)
		return hi.Neg(), hi
	case isUnsigned(t):
		return lo, kernels.Wide(^uint64(0) >> (64 - bitWidth(t)))
	case familyOf(t) == timeOfDay:
		return lo, kernels.Wide(day/int64(tick(t)) - 1)
	}
	least := int64(-1) << (bitWidth(t) - 1)
	return kernels.Wide(least), kernels.Wide(^least)
}

func within(v, lo, hi kernels.Int128) bool {
	return (v.Hi > lo.Hi || v.Hi == lo.Hi && v.Lo >= lo.Lo) && (v.Hi < hi.Hi || v.Hi == hi.Hi && v.Lo <= hi.Lo)
}

// checkType refuses a type that Arrow does not allow.
func checkType(t arrow.DataType) error {
	valid := true
	switch t := batch.StorageType(t).(type) {
	case arrow.DecimalType:
		digits := map[arrow.Type]int32{arrow.DECIMAL32: 9, arrow.DECIMAL64: 18, arrow.DECIMAL128: MaxDigits, arrow.DECIMAL256: 2 * MaxDigits}[t.ID()]
		places := max(digits, MaxDigits)
		valid = 1 <= t.GetPrecision() && t.GetPrecision() <= digits && -places <= t.GetScale() && t.GetScale() <= places
	case *arrow.FixedSizeBinaryType:
		valid = t.ByteWidth >= 0
	case *arrow.Time32Type:
		valid = t.Unit == arrow.Second || t.Unit == arrow.Millisecond
	case *arrow.Time64Type:
		valid = t.Unit == arrow.Microsecond || t.Unit == arrow.Nanosecond
	}
	if !valid {
		return fmt.Errorf("%s is not a valid type", t)
	}
	return nil
}

var one = kernels.Wide(int8(1))

func isString(t arrow.DataType) bool {
	return t.ID() == arrow.STRING || t.ID() == arrow.LARGE_STRING || t.ID() == arrow.STRING_VIEW
}

func isInterval(t arrow.DataType) bool {
	return t.ID() == arrow.INTERVAL_MONTHS || t.ID() == arrow.INTERVAL_DAY_TIME || t.ID() == arrow.INTERVAL_MONTH_DAY_NANO
}

func isDate(t arrow.DataType) bool { return t.ID() == arrow.DATE32 || t.ID() == arrow.DATE64 }

func isTemporal(t arrow.DataType) bool {
	f := familyOf(t)
	return f == instant || f == timeOfDay || f == duration || isInterval(t)
}
