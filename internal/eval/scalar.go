package eval

import (
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A scalar is one value: a literal, or what a parameter is bound to.
type scalar struct {
	typ     arrow.DataType
	null    bool
	integer kernels.Int128 // also a boolean, a decimal's digits or a time's ticks
	float   float64
	text    string
}

// asDecimal reads a number by its shortest digits.
func (s scalar) asDecimal() (scalar, bool) {
	switch {
	case s.null || isDecimal(s.typ):
		return s, true
	case IsExact(s.typ):
		return parseDecimal(s.integer.String())
	case IsFloat(s.typ):
		return parseDecimal(strconv.FormatFloat(s.float, 'f', -1, bitWidth(s.typ)))
	}
	return s, false
}

// as converts a scalar, if that loses nothing.
func (s scalar) as(t arrow.DataType) (scalar, bool) {
	from, to := familyOf(s.typ), familyOf(t)
	converted := s
	converted.typ = t
	switch {
	case s.null || s.typ == t || from == boolean && to == boolean:
		return converted, true
	case from == text && to == text:
		fixed, ok := t.(*arrow.FixedSizeBinaryType)
		return converted, (!ok || fixed.ByteWidth == len(s.text)) && (!isString(t) || utf8.ValidString(s.text))
	case from == text && (to == instant || to == timeOfDay):
		parsed, ok := parseTime(s.text, t)
		if !ok {
			return s, false
		}
		return parsed.as(t)
	case from == float && to == float:
		return converted, bitWidth(t) == 64 || float64(shorten(s.float, bitWidth(t))) == s.float || math.IsNaN(s.float)
	case from == exact && to == float:
		f := scalar{typ: float64Type, float: Unscale(s.integer.Float64(), Scale(s.typ))}
		if back, ok := f.as(s.typ); !ok || back.integer != s.integer {
			return s, false
		}
		return f.as(t)
	case from == float && to == exact:
		digits, ok := s.asDecimal()
		if !isDecimal(t) { // an integer takes the float's true value, not its shortest digits
			digits, ok = parseDecimal(strconv.FormatFloat(s.float, 'f', 0, 64))
			ok = ok && s.float == math.Trunc(s.float)
		}
		if !ok {
			return s, false
		}
		return digits.as(t)
	case s.typ.ID() == arrow.INTERVAL_MONTH_DAY_NANO && t.ID() == arrow.INTERVAL_MONTHS:
		by := intervalAt(s.vector(), 0)
		return scalar{typ: t, integer: kernels.Wide(by.months)}, by == interval{months: by.months}
	case from != to || from == other:
		return s, false
	}
	up, down := ratio(s.typ, t)
	product, fits := s.integer.Mul(up)
	quotient, remainder := product.QuoRem(down)
	lo, hi := Limits(t)
	converted.integer = quotient
	return converted, fits && remainder == kernels.Int128{} && within(quotient, lo, hi)
}

// scalarAt returns a row of a flat vector.
func scalarAt(v *batch.Vector, row int, t arrow.DataType) scalar {
	s := scalar{typ: t, null: v.IsNull(row)}
	switch {
	case s.null:
	case v.Kind == batch.Bytes:
		s.text = string(v.At(row))
	case v.Kind.IsFloat():
		s.float = v.Float64s()[row]
	default:
		s.integer = v.Int128s()[row]
	}
	return s
}

// vector returns the value in a new vector, outside the budget.
func (s scalar) vector() *batch.Vector {
	v := batch.NewVector(nil)
	s.store(v)
	return v
}

// store sets v to the one value.
func (s scalar) store(v *batch.Vector) {
	if kind := batch.KindOf(s.typ); s.null {
		v.MakeNulls(kind, 1)
	} else {
		storeAll(v, kind, []scalar{s})
	}
}

// storeAll sets v to values of one type, none of them NULL.
func storeAll(v *batch.Vector, kind batch.Kind, values []scalar) {
	switch n := len(values); kind {
	case batch.Bytes:
		v.MakeRanges(n, nil)
		for i, s := range values {
			v.Starts[i], v.Data = uint32(len(v.Data)), append(v.Data, s.text...)
			v.Ends[i] = uint32(len(v.Data))
		}
	case batch.Bool:
		clear(v.MakeBits(n))
		for i, s := range values {
			v.Bits()[i>>6] |= s.integer.Lo << (i & 63)
		}
	case batch.Float32:
		storeEach(batch.Make[float32](v, kind, n), values, func(s scalar) float32 { return float32(s.float) })
	case batch.Float64:
		storeEach(batch.Make[float64](v, kind, n), values, func(s scalar) float64 { return s.float })
	case batch.Int128:
		storeEach(batch.Make[kernels.Int128](v, kind, n), values, func(s scalar) kernels.Int128 { return s.integer })
		v.Narrow()
	default:
		v.SetIntegers(kind, storeEach(make([]int64, n), values, func(s scalar) int64 { return int64(s.integer.Lo) }))
	}
}

func storeEach[T kernels.Value](dst []T, values []scalar, part func(scalar) T) []T {
	for i, s := range values {
		dst[i] = part(s)
	}
	return dst
}

// beside returns s in the type t, or else in one that compares with it exactly, or else as it is.
func (s scalar) beside(t arrow.DataType) scalar {
	value, ok := s.as(t)
	switch {
	case ok:
	case isDecimal(t):
		value, ok = s.asDecimal()
	case familyOf(s.typ) == text && (familyOf(t) == instant || familyOf(t) == timeOfDay):
		value, ok = parseTime(s.text, t)
	}
	if !ok {
		return s
	}
	return value
}
