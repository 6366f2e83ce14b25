package batch

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/x448/float16"

	"github.com/volley-arrow/volley/internal/opaque"
)

// ErrTooLarge means that the rows do not fit one Arrow array of their type, though fewer may.
var ErrTooLarge = errors.New("the values do not fit one Arrow array")

// An Exporter makes Arrow arrays of one type from vectors. It is not safe for concurrent use.
type Exporter struct {
	typ   arrow.DataType
	codec *opaque.Codec
	ends  []uint32
}

// NewExporter returns an exporter for a type, which must not be a dictionary or run-end type.
func NewExporter(t arrow.DataType) (ex *Exporter, err error) {
	ex = &Exporter{typ: t}
	if IsOpaque(t) {
		ex.codec, err = opaque.New(t)
	}
	return ex, err
}

// Export copies a vector into memory from mem. The caller releases the result.
//
// If mem is nil, buffers are recycled once released. Text is not: Arrow's strings point into it,
// and a Go string must never change.
func (ex *Exporter) Export(mem memory.Allocator, v *Vector) (arrow.ArrayData, error) {
	forText := mem
	if mem == nil {
		mem, forText = Recycler{}, memory.DefaultAllocator
	}
	if v = v.Flat(); ex.codec != nil {
		return ex.exportOpaque(forText, v)
	}
	buffers := make([]*memory.Buffer, 1, 3)
	defer func() { memory.ReleaseBuffers(buffers) }()
	addFrom := func(mem memory.Allocator, size int) []byte {
		buffer := memory.NewResizableBuffer(mem)
		buffer.Resize(size)
		buffers = append(buffers, buffer)
		return buffer.Bytes()
	}
	add := func(size int) []byte { return addFrom(mem, size) }
	addText := func(size int) []byte { return addFrom(forText, size) }
	nulls, storage := 0, StorageType(ex.typ)
	if v.Valid != nil {
		nulls = v.Len - v.Valid.Count()
	}
	if nulls > 0 && storage.ID() != arrow.NULL {
		buffers = buffers[:0]
		copy(add((v.Len+7)/8), View[byte](v.Valid))
	}

	switch id := storage.ID(); id {
	case arrow.NULL:
		nulls = v.Len
	case arrow.BOOL:
		copy(add((v.Len+7)/8), v.Data)
	case arrow.FLOAT16:
		halves := View[float16.Float16](add(2 * v.Len))
		for i, f := range Values[float32](v) {
			halves[i] = float16.Fromfloat32(f)
		}
	case arrow.DECIMAL128:
		copy(add(16*v.Len), View[byte](v.Int128s()))
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		offsets := View[int64](add(8 * (v.Len + 1)))
		packText(addText(v.TextBytes()), offsets, 0, v)
	case arrow.STRING, arrow.BINARY, arrow.STRING_VIEW, arrow.BINARY_VIEW:
		size := v.TextBytes()
		if size > math.MaxInt32 {
			return nil, ErrTooLarge
		}
		if id == arrow.STRING || id == arrow.BINARY {
			offsets := View[int32](add(4 * (v.Len + 1)))
			packText(addText(size), offsets, 0, v)
		} else {
			exportViews(v, addText)
		}
	case arrow.FIXED_SIZE_BINARY:
		width := storage.(*arrow.FixedSizeBinaryType).ByteWidth
		data := addText(width * v.Len)
		for i := range v.Len {
			copy(data[i*width:][:width], v.At(i))
		}
	default:
		copy(add(v.Len*v.Kind.Width()), v.Data)
	}
	if nulls > 0 && storage.ID() != arrow.NULL {
		clearNulls(v, storage, buffers[1].Bytes())
	}
	return array.NewData(ex.typ, v.Len, buffers, nil, nulls, 0), nil
}

// clearNulls zeroes the values under NULLs, which could otherwise be left from another query.
func clearNulls(v *Vector, t arrow.DataType, data []byte) {
	fixed, ok := t.(arrow.FixedWidthDataType)
	if !ok {
		return
	}
	width := fixed.BitWidth() / 8
	for row := range v.Valid.Unmarked(v.Len) {
		if v.Kind == Bool {
			data[row>>3] &^= 1 << (row & 7)
		} else {
			clear(data[row*width:][:width])
		}
	}
}

func exportViews(v *Vector, add func(size int) []byte) {
	views, size := View[arrow.ViewHeader](add(arrow.ViewHeaderSizeBytes*v.Len)), 0
	clear(views)
	for i := range views {
		if !v.IsNull(i) {
			if views[i].SetBytes(v.At(i)); !views[i].IsInline() {
				views[i].SetIndexOffset(0, int32(size))
				size += views[i].Len()
			}
		}
	}
	data := add(size)
	for i := range views {
		if !views[i].IsInline() {
			copy(data[views[i].BufferOffset():], v.At(i))
		}
	}
}

func (ex *Exporter) exportOpaque(mem memory.Allocator, v *Vector) (arrow.ArrayData, error) {
	ex.ends = append(ex.ends[:0], v.Ends...)
	for row := range v.Valid.Unmarked(v.Len) {
		ex.ends[row] = v.Starts[row]
	}
	data, err := ex.codec.Decode(mem, v.Data, v.Starts, ex.ends)
	if errors.Is(err, opaque.ErrTooLarge) {
		return nil, fmt.Errorf("%w: %w", ErrTooLarge, err)
	}
	return data, err
}
