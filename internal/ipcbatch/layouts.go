package ipcbatch

import (
	"math"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/volley-arrow/volley/batch"
)

// A window is n rows of an array. Its start counts from the start of the array's buffers.
type window struct {
	data     arrow.ArrayData
	start, n int
	validity []byte // nil if no row is NULL
}

// bytes returns the bytes of buffer i from one position up to another.
func (w window) bytes(i, from, to int) []byte {
	if from == to {
		return nil
	}
	return w.data.Buffers()[i].Bytes()[from:to]
}

// rows returns the window's part of buffer i, where each row has a width.
func (w window) rows(i, width int) []byte { return w.bytes(i, w.start*width, (w.start+w.n)*width) }

func (w window) valid(row int) bool {
	return w.validity == nil || bitutil.BitIsSet(w.validity, w.start+row)
}

// A span is the smallest range that covers some others. The zero value covers none.
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

// cover widens the span to include a range that is not empty.
func (s *span) cover(from, length int) {
	if s.to == 0 {
		s.from = math.MaxInt
	}
	s.from, s.to = min(s.from, from), max(s.to, from+length)
}

// add adds n rows of an array to the message, as an array that starts at row 0.
func (e *Encoder) add(data arrow.ArrayData, from, n int) {
	w := window{data: data, start: data.Offset() + from, n: n}
	t := batch.StorageType(data.DataType())
	w.validity = e.addNode(w, t.ID())
	switch t.ID() {
	case arrow.NULL:
	case arrow.BOOL:
		e.addBits(w, 1)
	case arrow.STRING, arrow.BINARY:
		s := addOffsets[int32](e, w, 4)
		e.parts = append(e.parts, w.bytes(2, s.from, s.to))
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		s := addOffsets[int64](e, w, 8)
		e.parts = append(e.parts, w.bytes(2, s.from, s.to))
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		e.addViews(w)
	case arrow.LIST, arrow.MAP:
		e.addChildren(w, addOffsets[int32](e, w, 4))
	case arrow.LARGE_LIST:
		e.addChildren(w, addOffsets[int64](e, w, 8))
	case arrow.LIST_VIEW:
		e.addChildren(w, addListViews[int32](e, w, 4))
	case arrow.LARGE_LIST_VIEW:
		e.addChildren(w, addListViews[int64](e, w, 8))
	case arrow.FIXED_SIZE_LIST:
		size := int(t.(*arrow.FixedSizeListType).Len())
		e.addChildren(w, span{w.start * size, (w.start + n) * size})
	case arrow.STRUCT:
		e.addChildren(w, span{w.start, w.start + n})
	case arrow.SPARSE_UNION:
		e.parts = append(e.parts, w.rows(1, 1))
		e.addChildren(w, span{w.start, w.start + n})
	case arrow.DENSE_UNION:
		e.addDenseUnion(w, t.(arrow.UnionType).ChildIDs())
	case arrow.RUN_END_ENCODED:
		switch data.Children()[0].DataType().ID() {
		case arrow.INT16:
			addRuns[int16](e, w, 2)
		case arrow.INT32:
			addRuns[int32](e, w, 4)
		default:
			addRuns[int64](e, w, 8)
		}
	default: // which includes a dictionary's codes
		e.parts = append(e.parts, w.rows(1, t.(arrow.FixedWidthDataType).BitWidth()/8))
	}
}

func hasValidity(t arrow.Type) bool {
	return t != arrow.NULL && t != arrow.SPARSE_UNION && t != arrow.DENSE_UNION && t != arrow.RUN_END_ENCODED
}

// addNode adds the window's length and validity. It returns the array's bitmap if a row is NULL.
func (e *Encoder) addNode(w window, t arrow.Type) (validity []byte) {
	nulls := 0
	if t == arrow.NULL {
		nulls = w.n
	} else if hasValidity(t) {
		if bitmap := w.data.Buffers()[0]; w.n > 0 && w.data.NullN() != 0 && bitmap != nil && bitmap.Len() > 0 {
			nulls = w.n - bitutil.CountSetBits(bitmap.Bytes(), w.start, w.n)
		}
		if nulls == 0 {
			e.parts = append(e.parts, nil)
		} else {
			e.addBits(w, 0)
			validity = w.data.Buffers()[0].Bytes()
		}
	}
	e.nodes = append(e.nodes, w.n, nulls)
	return validity
}

func (e *Encoder) addBits(w window, buffer int) {
	if part := e.newPart((w.n + 7) / 8); w.n > 0 {
		bitutil.CopyBitmap(w.data.Buffers()[buffer].Bytes(), w.start, w.n, part, 0)
	}
}

func (e *Encoder) addChildren(w window, rows span) {
	for _, child := range w.data.Children() {
		e.add(child, rows.from, rows.len())
	}
}

// addOffsets adds offsets that start at 0, and returns the range that the old ones cover.
func addOffsets[T int32 | int64](e *Encoder, w window, width int) span {
	if w.n == 0 {
		e.newPart(width)
		return span{}
	}
	part := w.bytes(1, w.start*width, (w.start+w.n+1)*width)
	offsets := arrow.GetData[T](part)
	if base := offsets[0]; base == 0 {
		e.parts = append(e.parts, part)
	} else {
		moved := arrow.GetData[T](e.newPart(len(part)))
		for i, offset := range offsets {
			moved[i] = offset - base
		}
	}
	return span{int(offsets[0]), int(offsets[w.n])}
}

// addListViews adds offsets and sizes, and returns the range of the child that they count from.
func addListViews[T int32 | int64](e *Encoder, w window, width int) (used span) {
	offsets, sizes := arrow.GetData[T](w.rows(1, width)), arrow.GetData[T](w.rows(2, width))
	for i, size := range sizes {
		if size > 0 && w.valid(i) {
			used.cover(int(offsets[i]), int(size))
		}
	}
	newOffsets := arrow.GetData[T](e.newPart(w.n * width))
	newSizes := arrow.GetData[T](e.newPart(w.n * width))
	for i, size := range sizes {
		if size > 0 && w.valid(i) {
			newOffsets[i], newSizes[i] = offsets[i]-T(used.from), size
		}
	}
	return used
}

func (e *Encoder) addDenseUnion(w window, childOf []int) {
	codes, offsets := w.rows(1, 1), arrow.GetData[int32](w.rows(2, 4))
	used := make([]span, len(w.data.Children()))
	for i, code := range codes {
		used[childOf[code]].cover(int(offsets[i]), 1)
	}
	e.parts = append(e.parts, codes)
	moved := arrow.GetData[int32](e.newPart(4 * w.n))
	for i, code := range codes {
		moved[i] = offsets[i] - int32(used[childOf[code]].from)
	}
	for i, child := range w.data.Children() {
		e.add(child, used[i].from, used[i].len())
	}
}

// addRuns adds the two children of a run-end encoded array, cut to the runs in the window.
func addRuns[T int16 | int32 | int64](e *Encoder, w window, width int) {
	child := w.data.Children()[0]
	ends := arrow.GetData[T](window{data: child, start: child.Offset(), n: child.Len()}.rows(1, width))
	var runs span
	if w.n > 0 {
		runOf := func(row int) int { return sort.Search(len(ends), func(i int) bool { return int(ends[i]) > row }) }
		runs = span{runOf(w.start), runOf(w.start+w.n-1) + 1}
	}
	e.nodes, e.parts = append(e.nodes, runs.len(), 0), append(e.parts, nil)
	moved := arrow.GetData[T](e.newPart(runs.len() * width))
	for i, end := range ends[runs.from:runs.to] {
		moved[i] = T(min(int(end)-w.start, w.n))
	}
	e.add(w.data.Children()[1], runs.from, runs.len())
}

// addViews adds string views, and what they use of each data buffer: the range that covers their
// strings, or the strings one after another if that is shorter. Views of NULL rows become empty.
func (e *Encoder) addViews(w window) {
	const firstData = 2
	type source struct {
		span
		total    int
		index    int32
		gathered []byte
	}
	sources := make([]source, max(len(w.data.Buffers())-firstData, 0))
	part := e.newPart(w.n * arrow.ViewHeaderSizeBytes)
	copy(part, w.rows(1, arrow.ViewHeaderSizeBytes))
	views := arrow.GetData[arrow.ViewHeader](part)
	for i := range views {
		if view := &views[i]; !w.valid(i) {
			*view = arrow.ViewHeader{}
		} else if !view.IsInline() {
			s := &sources[view.BufferIndex()]
			s.cover(int(view.BufferOffset()), view.Len())
			s.total += view.Len()
		}
	}
	kept := 0
	for i := range sources {
		s := &sources[i]
		if s.total == 0 {
			continue
		}
		s.index = int32(kept)
		kept++
		if s.total < s.len() {
			s.gathered = e.newPart(s.total)[:0]
		} else {
			e.parts = append(e.parts, w.bytes(firstData+i, s.from, s.to))
		}
	}
	e.variadic = append(e.variadic, kept)
	for i := range views {
		view := &views[i]
		if view.IsInline() {
			continue
		}
		buffer, offset := int(view.BufferIndex()), int(view.BufferOffset())
		if s := &sources[buffer]; s.gathered == nil {
			view.SetIndexOffset(s.index, int32(offset-s.from))
		} else {
			view.SetIndexOffset(s.index, int32(len(s.gathered)))
			s.gathered = append(s.gathered, w.bytes(firstData+buffer, offset, offset+view.Len())...)
		}
	}
}
