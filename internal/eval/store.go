package eval

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// This file moves scalars into and out of vectors.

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

// store sets v to the one value.
func (s scalar) store(v *batch.Vector) {
	if kind := batch.KindOf(s.typ); s.null {
		v.MakeNulls(kind, 1)
	} else {
		storeAll(v, kind, []scalar{s})
	}
}

// vector returns the value in a new vector, outside the budget.
func (s scalar) vector() *batch.Vector {
	v := batch.NewVector(nil)
	s.store(v)
	return v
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
