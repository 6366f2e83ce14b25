package batch

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// An Array is an Arrow array with its buffers at hand, which Arrow keeps three pointers away.
type Array struct {
	Data                arrow.ArrayData
	offset              int
	valid, values, text []byte
}

// ArrayOf resolves one array.
func ArrayOf(data arrow.ArrayData) *Array {
	arrays := []Array{{Data: data}}
	Resolve(arrays)
	return &arrays[0]
}

// Resolve finds the buffers of arrays whose Data is set. It follows each pointer for many arrays
// before the next one, so that the misses of the cache overlap.
func Resolve(arrays []Array) {
	var buffers [64][]*memory.Buffer
	var values [len(buffers)]*memory.Buffer
	for group := range slices.Chunk(arrays, len(buffers)) {
		for i := range group {
			buffers[i] = group[i].Data.Buffers()
		}
		for i := range group {
			values[i] = bufferAt(buffers[i], 1)
		}
		for i := range group {
			group[i].values = bytesOf(values[i])
		}
		for i := range group {
			a := &group[i]
			a.offset, a.valid, a.text = a.Data.Offset(), nil, bytesOf(bufferAt(buffers[i], 2))
			if a.Data.NullN() != 0 {
				a.valid = bytesOf(bufferAt(buffers[i], 0))
			}
		}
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
