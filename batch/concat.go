package batch

import (
	"github.com/volley-arrow/volley/kernels"
)

// Concat sets v to the rows of other vectors of one type, in buffers of its own.
// It keeps the codes if all have the same dictionary. There must be at least one.
func (v *Vector) Concat(parts []*Vector) error {
	n, kind, dict, nulls := 0, parts[0].Kind, parts[0].Dict, false
	for _, part := range parts {
		if n, nulls = n+part.Len, nulls || part.Valid != nil; part.Dict != dict {
			dict = nil
		}
		if part.Kind == Int128 {
			kind = Int128
		}
	}
	switch {
	case dict != nil:
		concatValues(Make[uint8](v, kind, 4*n), parts, func(part *Vector) []byte { return View[byte](part.Codes()) })
	case kind == Bool:
		concatBits(v.MakeBits(n), parts, func(part *Vector) kernels.Mask { return part.Flat().Bits() })
	case kind == Bytes:
		if err := v.concatText(n, parts); err != nil {
			return err
		}
	case kind == Int128:
		concatValues(Make[kernels.Int128](v, kind, n), parts, (*Vector).Int128s)
	default:
		width := kind.Width()
		concatValues(Make[uint8](v, kind, n*width), parts, func(part *Vector) []byte { return part.Flat().Data[:part.Len*width] })
	}
	if v.Len, v.Dict = n, dict; nulls {
		concatBits(v.MakeValid(), parts, func(part *Vector) kernels.Mask { return part.Valid })
	}
	return nil
}

func concatValues[T kernels.Value](dst []T, parts []*Vector, values func(*Vector) []T) {
	for _, part := range parts {
		dst = dst[kernels.Copy(View[byte](dst), View[byte](values(part)), part.Ahead)/sizeOf[T]():]
	}
}

func concatBits(dst kernels.Mask, parts []*Vector, bits func(*Vector) kernels.Mask) {
	at := 0
	for _, part := range parts {
		dst.Append(at, bits(part), part.Len)
		at += part.Len
	}
}

func (v *Vector) concatText(n int, parts []*Vector) error {
	size := 0
	for _, part := range parts {
		size += part.Flat().TextBytes()
	}
	if err := v.MakeBytes(n, size); err != nil {
		return err
	}
	offsets := Scratch(v.arena, &v.own.starts, n+1)
	v.Starts, v.Ends = offsets[:n], offsets[1:]
	at := 0
	for _, part := range parts {
		packText(v.Data, offsets, at, part.Flat())
		offsets = offsets[part.Len:]
		at = int(offsets[0])
	}
	return nil
}
