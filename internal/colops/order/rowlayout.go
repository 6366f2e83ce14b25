package order

import (
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A rowLayout puts columns of numbers side by side, as one byte string for each row. An operator
// that moves rows about then moves a few cache lines for each, and not one for each column.
//
//	values, widest first │ a bit for each NULL │ padding to a word
//
// It is safe for concurrent use, but a row is unpacked only by the layout that has packed it.
type rowLayout struct {
	kinds        []batch.Kind
	offsets      []int
	nulls, width int           // bytes
	hasNulls     []atomic.Bool // of each column, in any row so far
}

// newRowLayout returns the layout of columns of the given kinds.
func newRowLayout(kinds []batch.Kind) *rowLayout {
	l := &rowLayout{kinds: kinds, offsets: make([]int, len(kinds)), hasNulls: make([]atomic.Bool, len(kinds))}
	for width := 8; width > 0; width /= 2 {
		for i, kind := range kinds {
			if kind.Width() == width {
				l.offsets[i], l.nulls = l.nulls, l.nulls+width
			}
		}
	}
	l.width = (l.nulls + (len(kinds)+7)/8 + 7) &^ 7
	return l
}

// tileRows is how many rows are packed or unpacked together, which are then in the first-level cache.
const tileRows = 64

// makeRows sets dst to n rows, to be filled in by pack.
func (l *rowLayout) makeRows(dst *batch.Vector, n int) error {
	err := dst.MakeBytes(n, n*l.width)
	for row := 0; row < n && err == nil; row++ {
		dst.Starts[row], dst.Ends[row] = uint32(row*l.width), uint32((row+1)*l.width)
		clear(dst.At(row)[l.nulls:])
	}
	return err
}

// pack writes some consecutive columns, from the first on, into rows.
func (l *rowLayout) pack(rows *batch.Vector, first int, columns []*batch.Vector) {
	for from := 0; from < rows.Len; from += tileRows {
		for i, v := range columns {
			spread(rows.Data[from*l.width+l.offsets[first+i]:], l.width, v.Flat(), from, min(from+tileRows, rows.Len))
		}
	}
	for i, v := range columns {
		column := first + i
		if v.Valid != nil {
			l.hasNulls[column].Store(true)
		}
		for row := range v.Valid.Unmarked(v.Len) {
			rows.At(row)[l.nulls+column/8] |= 1 << (column % 8)
		}
	}
}

func spread(dst []byte, stride int, v *batch.Vector, from, to int) {
	width := v.Kind.Width()
	switch ahead := v.Ahead[min(from*width, len(v.Ahead)):]; width {
	case 1:
		kernels.Spread(dst, v.Data[from:to], stride, ahead)
	case 2:
		kernels.Spread(batch.View[uint16](dst), batch.View[uint16](v.Data)[from:to], stride/2, ahead)
	case 4:
		kernels.Spread(batch.View[uint32](dst), batch.View[uint32](v.Data)[from:to], stride/4, ahead)
	default:
		kernels.Spread(batch.View[uint64](dst), batch.View[uint64](v.Data)[from:to], stride/8, ahead)
	}
}

// unpack sets dst to the columns of rows that pack has made, wherever they have been since.
func (l *rowLayout) unpack(dst []*batch.Vector, rows *batch.Vector) {
	for i, kind := range l.kinds {
		batch.Make[uint8](dst[i], kind, rows.Len*kind.Width())
		if dst[i].Len = rows.Len; l.hasNulls[i].Load() {
			clear(dst[i].MakeValid())
		}
	}
	for from := 0; from < rows.Len; from += tileRows {
		starts := rows.Starts[from:min(from+tileRows, rows.Len)]
		for i, v := range dst {
			l.pick(v, i, from, rows.Data, starts)
		}
	}
	for _, v := range dst {
		v.SettleValid()
	}
}

func (l *rowLayout) pick(dst *batch.Vector, column, from int, data []byte, starts []uint32) {
	switch at := data[l.offsets[column]:]; dst.Kind.Width() {
	case 1:
		kernels.Pick(dst.Data[from:], at, starts)
	case 2:
		kernels.Pick(batch.View[uint16](dst.Data)[from:], at, starts)
	case 4:
		kernels.Pick(batch.View[uint32](dst.Data)[from:], at, starts)
	default:
		kernels.Pick(batch.View[uint64](dst.Data)[from:], at, starts)
	}
	for i := 0; dst.Valid != nil && i < len(starts); i++ {
		isNull := data[int(starts[i])+l.nulls+column/8] >> (column % 8) & 1
		dst.Valid[(from+i)>>6] |= uint64(1-isNull) << ((from + i) & 63)
	}
}
