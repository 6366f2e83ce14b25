package batch

import "github.com/volley-arrow/volley/kernels"

// Convert sets dst to the values of a flat vector of integers or floats, but not of Int128,
// converted as Go does.
func Convert[T int32 | int64 | float64](dst []T, v *Vector) {
	switch v.Kind {
	case Int8:
		kernels.Convert(dst, Values[int8](v))
	case Int16:
		kernels.Convert(dst, Values[int16](v))
	case Int32:
		kernels.Convert(dst, Values[int32](v))
	case Int64:
		kernels.Convert(dst, Values[int64](v))
	case Uint8:
		kernels.Convert(dst, Values[uint8](v))
	case Uint16:
		kernels.Convert(dst, Values[uint16](v))
	case Uint32:
		kernels.Convert(dst, Values[uint32](v))
	case Uint64:
		kernels.Convert(dst, Values[uint64](v))
	case Float32:
		kernels.Convert(dst, Values[float32](v))
	case Float64:
		kernels.Convert(dst, Values[float64](v))
	default:
		panic("batch: the vector does not hold numbers of 64 bits or fewer")
	}
}

// Int64s returns the values of a vector of integers, if all of them fit. Those under NULLs count.
func (v *Vector) Int64s() ([]int64, bool) {
	switch v.Kind {
	case Int128:
		return nil, false
	case Uint64:
		values := Values[int64](v.Flat())
		least, _ := kernels.MinMax(values, nil)
		return values, least >= 0
	}
	return v.Word(0), true
}

// Int128s returns the values of a vector of integers.
func (v *Vector) Int128s() []kernels.Int128 {
	if v = v.Flat(); v.Kind == Int128 {
		return Values[kernels.Int128](v)
	}
	dst := View[kernels.Int128](Scratch(v.arena, v.words(1), 2*v.Len)) // these kinds have one word
	if v.Kind == Uint64 {
		for i, value := range Values[uint64](v) {
			dst[i] = kernels.Wide(value)
		}
		return dst
	}
	for i, value := range v.Word(0) {
		dst[i] = kernels.Wide(value)
	}
	return dst
}

// Float64s returns the values of a vector of floats.
func (v *Vector) Float64s() []float64 {
	if v = v.Flat(); v.Kind == Float64 {
		return Values[float64](v)
	}
	dst := View[float64](Scratch(v.arena, v.words(1), v.Len))
	Convert(dst, v)
	return dst
}

// Narrow turns a flat vector of the kind Int128 into one of Int64, if its values fit.
func (v *Vector) Narrow() {
	if v.Kind != Int128 {
		return
	}
	wide, narrow := Values[kernels.Int128](v), Scratch(v.arena, &v.own.spare, 8*v.Len)
	if !kernels.Narrow(View[int64](narrow), wide, v.Ahead) {
		if v.Valid == nil {
			return
		}
		for i, value := range wide {
			if _, fits := value.Int64(); !fits && v.Valid.Has(i) {
				return
			}
		}
	}
	v.Kind, v.Data, v.Ahead, v.derived = Int64, narrow, nil, 0
}

// SetIntegers sets v to values, which fit the given kind of 64 bits or fewer, or Int128.
// v may go on to refer to them.
func (v *Vector) SetIntegers(kind Kind, values []int64) {
	switch kind.Width() {
	case 1:
		kernels.Convert(Make[int8](v, kind, len(values)), values)
	case 2:
		kernels.Convert(Make[int16](v, kind, len(values)), values)
	case 4:
		kernels.Convert(Make[int32](v, kind, len(values)), values)
	default:
		if kind == Int128 {
			kind = Int64
		}
		v.reset(kind, len(values))
		v.Data = View[byte](values)
	}
}
