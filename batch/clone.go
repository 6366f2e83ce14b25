package batch

import "github.com/volley-arrow/volley/kernels"

// Slice makes v a view of n rows of another vector, starting at from. It changes nothing in that one.
func (v *Vector) Slice(src *Vector, from, n int) {
	l := src.layout()
	l.rows, l.bit, l.data = n, from, l.data[from*l.kind.Width():]
	if l.kind == Bytes {
		l.starts, l.ends = l.starts[from:from+n], l.ends[from:from+n]
	}
	v.take(l, Selection{})
	v.Kind, v.Dict, v.Const = src.Kind, src.Dict, src.Const
}

// Clone makes v, which must be new or freed, a flat copy of another vector, in no more memory than it needs.
func (v *Vector) Clone(src *Vector) (err error) {
	src = src.Flat()
	v.reset(src.Kind, src.Len)
	if src.Valid != nil {
		if v.own.valid, err = Alloc[uint64](v.arena, len(src.Valid)); err != nil {
			return err
		}
		v.Valid = v.own.valid
		copy(v.Valid, src.Valid)
	}
	if v.own.data, err = Alloc[byte](v.arena, src.dataBytes()); err != nil {
		return err
	}
	if v.Data = v.own.data; src.Kind != Bytes {
		copy(v.Data, src.Data)
		return nil
	}
	if int64(len(v.Data)) > MaxBytes {
		return tooMuchText(v.Len, len(v.Data))
	}
	if v.own.starts, err = Alloc[uint32](v.arena, v.Len+1); err != nil {
		return err
	}
	packText(v.Data, v.own.starts, 0, src)
	v.Starts, v.Ends = v.own.starts[:v.Len], v.own.starts[1:]
	return nil
}

// CloneRow returns copies, on the Go heap, of one row of some vectors.
func CloneRow(vectors []*Vector, row int) []*Vector {
	clones, one := NewVectors(nil, len(vectors)), NewVector(nil)
	for i, v := range vectors {
		one.Slice(v, row, 1)
		_ = clones[i].Clone(one) // the heap refuses nothing, and one value fits a vector
	}
	return clones
}

func (v *Vector) dataBytes() int {
	switch v.Kind {
	case Bytes:
		return v.TextBytes()
	case Bool:
		return 8 * kernels.MaskWords(v.Len)
	}
	return v.Len * v.Kind.Width()
}

// Bytes returns about the size of a flat vector's clone.
func (v *Vector) Bytes() int { return v.dataBytes() + 4*len(v.Starts) + 8*len(v.Valid) }
