package batch

import "github.com/volley-arrow/volley/kernels"

// StartBlend gives v n NULLs, which [Vector.Blend] then replaces.
func (v *Vector) StartBlend(kind Kind, n int) {
	if kind == Int128 {
		kind = Int64 // until a value needs more
	}
	if v.MakeNulls(kind, n); kind == Bytes {
		v.Data = v.room(0)
	}
}

// Blend sets the marked rows of v from a vector of the same type.
// That has a value for each row of v, or for each marked row, or is Const.
func (v *Vector) Blend(src *Vector, rows kernels.Mask) error {
	if v.derived = 0; src.Const && src.IsNull(0) {
		v.Valid.AndNot(rows)
		return nil
	}
	src = src.Flat()
	if blendBits(v.Valid, src.Valid, src, rows, v.Len); src.Kind == Int128 && v.Kind != Int128 {
		valid, wide := v.Valid, v.Int128s()
		copy(Make[kernels.Int128](v, Int128, len(wide)), wide)
		v.Valid = valid
	}
	switch width := v.Kind.Width(); {
	case v.Kind == Bool:
		blendBits(v.Bits(), src.Bits(), src, rows, v.Len)
	case v.Kind == Bytes:
		return v.blendText(src, rows)
	case width == 1:
		blendValues(Values[uint8](v), Values[uint8](src), src.Const, rows)
	case width == 2:
		blendValues(Values[uint16](v), Values[uint16](src), src.Const, rows)
	case width == 4:
		blendValues(Values[uint32](v), Values[uint32](src), src.Const, rows)
	case width == 8:
		blendValues(Values[uint64](v), Values[uint64](src), src.Const, rows)
	default:
		blendValues(Values[kernels.Int128](v), src.Int128s(), src.Const, rows)
	}
	return nil
}

func blendValues[T kernels.Value](dst, values []T, constant bool, rows kernels.Mask) {
	switch {
	case constant:
		kernels.BlendOne(dst, &values[0], rows)
	case len(values) == len(dst):
		kernels.Blend(dst, values, rows)
	default:
		kernels.Expand(dst, values, rows)
	}
}

// blendBits blends one of the masks of src into one of n rows. Nil stands for all ones.
func blendBits(dst, bits kernels.Mask, src *Vector, rows kernels.Mask, n int) {
	switch {
	case bits == nil || src.Const && bits.Has(0):
		dst.Or(rows)
	case src.Const:
		dst.AndNot(rows)
	case src.Len == n:
		for i, word := range rows {
			dst[i] = dst[i]&^word | bits[i]&word
		}
	default:
		dst.AndNot(rows)
		next := 0
		for row := range rows.Marked() {
			dst[row>>6] |= bits[next>>6] >> (next & 63) & 1 << (row & 63)
			next++
		}
	}
}

func (v *Vector) blendText(src *Vector, rows kernels.Mask) error {
	if src.Const {
		for row := range rows.Marked() {
			if err := v.AppendText(row, src.At(0)); err != nil {
				return err
			}
			kernels.BlendOne(v.Starts, &v.Starts[row], rows)
			kernels.BlendOne(v.Ends, &v.Ends[row], rows)
			break
		}
		return nil
	}
	from := -1
	for row := range rows.Marked() {
		if from++; src.Len == v.Len {
			from = row
		}
		if !src.IsNull(from) {
			if err := v.AppendText(row, src.At(from)); err != nil {
				return err
			}
		}
	}
	return nil
}
