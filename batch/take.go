package batch

import (
	"math"

	"github.com/volley-arrow/volley/kernels"
)

// A Selection picks rows, in any order and perhaps repeatedly. The zero Selection picks all.
type Selection struct {
	Rows []int32
	Mask kernels.Mask // if not nil, the same rows, which then ascend
}

// All reports whether the selection is the zero one.
func (s Selection) All() bool { return s.Rows == nil }

// Count returns how many of n rows are picked.
func (s Selection) Count(n int) int {
	if s.All() {
		return n
	}
	return len(s.Rows)
}

// Row returns the i'th row that is picked.
func (s Selection) Row(i int) int {
	if s.All() {
		return i
	}
	return int(s.Rows[i])
}

// MaskOf returns, in the buffer, a mask of n rows that marks the listed ones.
func MaskOf(arena *Arena, buffer *[]uint64, n int, rows []int32) kernels.Mask {
	mask := kernels.Mask(Scratch(arena, buffer, kernels.MaskWords(n)))
	clear(mask)
	for _, row := range rows {
		mask.Set(int(row))
	}
	return mask
}

// compresses reports whether compressing all n rows is cheaper than gathering the picked ones.
func (s Selection) compresses(n int) bool { return s.Mask != nil && 8*len(s.Rows) >= n }

// A layout describes flat values wherever they are: in an Arrow array, a vector or a column.
type layout struct {
	kind         Kind
	rows         int
	data         []byte // fixed-width values start at the first row
	valid        []byte // nil if no row is NULL
	bit          int    // where the first row is in valid, and in data for Bool
	starts, ends []uint32
	ahead        kernels.Ahead
}

func (v *Vector) layout() layout {
	l := layout{kind: v.Kind, rows: v.Len, data: v.Data, starts: v.Starts, ends: v.Ends}
	if v.Valid != nil {
		l.valid = View[byte](v.Valid)
	}
	if v.Dict != nil {
		l.kind = Int32
	}
	return l
}

// Take sets v to the selected rows of another vector. It copies no text.
func (v *Vector) Take(src *Vector, sel Selection) {
	if sel.All() {
		v.Alias(src)
		return
	}
	v.take(src.layout(), sel)
	v.Kind, v.Dict, v.Const = src.Kind, src.Dict, src.Const
}

// take is the one way in which rows are picked. With the zero Selection, it gives a view.
func (v *Vector) take(src layout, sel Selection) {
	n := sel.Count(src.rows)
	if v.reset(src.kind, n); sel.All() {
		v.Ahead = src.ahead
	}
	switch width := src.kind.Width(); {
	case src.kind == Bool:
		sel.TakeBits(v.MakeBits(n), src.data, src.bit, n)
	case src.kind == Bytes:
		v.Data = src.data
		v.Starts = takeValues(v.arena, &v.own.starts, src.starts, sel, nil)
		v.Ends = takeValues(v.arena, &v.own.ends, src.ends, sel, nil)
	case width == 1:
		takeFixed[uint8](v, src, sel)
	case width == 2:
		takeFixed[uint16](v, src, sel)
	case width == 4:
		takeFixed[uint32](v, src, sel)
	case width == 8:
		takeFixed[uint64](v, src, sel)
	default:
		takeFixed[kernels.Int128](v, src, sel)
	}
	v.takeValid(src, sel)
}

func (v *Vector) takeValid(src layout, sel Selection) {
	if src.valid != nil {
		sel.TakeBits(v.MakeValid(), src.valid, src.bit, v.Len)
		v.SettleValid()
	}
}

// TakeBits sets dst to the n bits that are picked from a bitmap, whose first row is at from.
func (s Selection) TakeBits(dst kernels.Mask, bitmap []byte, from, n int) {
	if s.All() {
		dst.Load(bitmap, from, n)
	} else {
		dst.Gather(bitmap, from, s.Rows)
	}
}

func takeFixed[T kernels.Value](v *Vector, src layout, sel Selection) {
	v.Data = View[byte](takeValues(v.arena, &v.own.data, View[T](src.data)[:src.rows], sel, src.ahead))
}

// takeValues returns the selected values, in the buffer unless they are all selected.
func takeValues[T kernels.Value, B uint8 | uint32 | int32](arena *Arena, buffer *[]B, values []T, sel Selection, ahead kernels.Ahead) []T {
	room := func(n int) []T { return View[T](Scratch(arena, buffer, n*sizeOf[T]()/sizeOf[B]())) }
	switch {
	case sel.All():
		return values
	case sel.compresses(len(values)):
		return kernels.Compress(room(len(values)), values, sel.Mask, ahead)
	}
	dst := room(len(sel.Rows))
	if last := len(dst) - 1; last > 0 && int(sel.Rows[0]-sel.Rows[last]) == last {
		copy(dst, values[sel.Rows[last]:]) // only to fetch a reversed stretch, which is slow backwards
	}
	kernels.Gather(dst, values, sel.Rows)
	return dst
}

// takeLarge is like take, for text with 64-bit offsets, of which there is one more than rows.
// It copies the text only if what is selected lies further apart than a vector can address.
func (v *Vector) takeLarge(src layout, offsets []int64, sel Selection) error {
	n, base, end := sel.Count(src.rows), offsets[0], offsets[src.rows]
	if end-base > maxSpan {
		base, end = math.MaxInt64, 0
		for i := range n {
			base, end = min(base, offsets[sel.Row(i)]), max(end, offsets[sel.Row(i)+1])
		}
		if end-base > maxSpan {
			return v.copyText(src, sel, func(row int) []byte { return src.data[offsets[row]:offsets[row+1]] })
		}
	}
	if end <= maxSpan {
		base = 0
	}
	v.MakeRanges(n, src.data[base:end])
	starts, ends := v.Starts, v.Ends[:n]
	switch far := 8*src.rows+int(end-offsets[0]) > kernels.CacheBytes; {
	case sel.All() && base == 0:
		kernels.Convert(starts, offsets[:n])
		kernels.Convert(ends, offsets[1:][:n])
	case sel.All():
		for i := range starts {
			starts[i], ends[i] = uint32(offsets[i]-base), uint32(offsets[i+1]-base)
		}
	default:
		if far {
			kernels.Touch(offsets, 1, sel.Rows)
		}
		for i, row := range sel.Rows[:n] {
			pair := (*[2]int64)(offsets[row:])
			starts[i], ends[i] = uint32(pair[0]-base), uint32(pair[1]-base)
		}
		// Picked text is about to be read. An end may be one past the text, so there must be a byte there.
		if far && end-base <= math.MaxInt32 && end < int64(cap(src.data)) {
			kernels.Touch(v.Data, 1, View[int32](starts))
			kernels.Touch(v.Data, 1, View[int32](ends))
		}
	}
	v.takeValid(src, sel)
	return nil
}

// maxSpan is MaxBytes, except in tests.
var maxSpan int64 = MaxBytes

// copyText sets v to copies of the selected values. It does not ask for one that is NULL.
func (v *Vector) copyText(src layout, sel Selection, value func(row int) []byte) error {
	v.reset(Bytes, sel.Count(src.rows))
	v.takeValid(src, sel)
	valid := v.Valid
	err := v.SetText(v.Len, func(i int) []byte {
		if valid != nil && !valid.Has(i) {
			return nil
		}
		return value(sel.Row(i))
	})
	v.Valid = valid
	return err
}
