package batch

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/kernels"
)

// An Array is an Arrow array with its buffers at hand, which Arrow keeps three pointers away.
type Array struct {
	Data       arrow.ArrayData
	From, Rows int // the part of Data that counts

	next                *Array // that will be read after this one, if known
	offset              int
	valid, values, text []byte
}

// after returns the values, of that width, that follow those before a row of the buffer.
func (a *Array) after(row, width int) kernels.Ahead {
	if row == a.offset+a.Rows && a.next != nil {
		a, row = a.next, a.next.offset
	}
	return a.values[min(row*width, len(a.values)):]
}

// Resolve finds the buffers of arrays whose exported fields are set, and that will be read in this order. It follows each pointer for many arrays
// before the next one, so that the misses of the cache overlap.
func Resolve(arrays []Array) {
	var buffers [64][]*memory.Buffer
	var values [len(buffers)]*memory.Buffer
	for group := range slices.Chunk(arrays, len(buffers)) {
		for i := range group {
			a := &group[i]
			data := a.Data.(*array.Data) // the only kind that Arrow makes arrays of
			if buffers[i], a.offset, a.valid = data.Buffers(), data.Offset()+a.From, nil; data.NullN() != 0 {
				a.valid = bytesOf(bufferAt(buffers[i], 0))
			}
		}
		for i := range group {
			values[i] = bufferAt(buffers[i], 1)
		}
		for i := range group {
			group[i].values, group[i].text = bytesOf(values[i]), bytesOf(bufferAt(buffers[i], 2))
		}
	}
	for i := range len(arrays) - 1 {
		arrays[i].next = &arrays[i+1]
	}
}

func bufferAt(buffers []*memory.Buffer, i int) *memory.Buffer {
	if i < len(buffers) {
		return buffers[i]
	}
	return nil
}

// bytesOf returns nil for a buffer that is absent or empty.
func bytesOf(buffer *memory.Buffer) []byte {
	if buffer == nil || buffer.Len() == 0 {
		return nil
	}
	return buffer.Bytes()
}

// ArrayBytes returns the size of an array's buffers, with those of its children but not its dictionary.
func ArrayBytes(data arrow.ArrayData) int64 {
	var size int64
	for _, buffer := range data.Buffers() {
		if buffer != nil {
			size += int64(buffer.Len())
		}
	}
	for _, child := range data.Children() {
		size += ArrayBytes(child)
	}
	return size
}

// MayHaveNulls reports whether a flat array has a NULL, or a dictionary or run-end array has one among its values.
func MayHaveNulls(data arrow.ArrayData) bool {
	switch StorageType(data.DataType()).ID() {
	case arrow.NULL:
		return data.Len() > 0
	case arrow.RUN_END_ENCODED:
		return MayHaveNulls(data.Children()[1])
	case arrow.DICTIONARY:
		if MayHaveNulls(data.Dictionary()) {
			return true
		}
	}
	valid := bytesOf(bufferAt(data.Buffers(), 0))
	return data.NullN() != 0 && valid != nil && bitutil.CountSetBits(valid, data.Offset(), data.Len()) < data.Len()
}
