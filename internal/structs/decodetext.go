package structs

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/internal/govalue"
)

// slabBytes is about how much text shares one allocation, all of which one value keeps alive.
const slabBytes = 4096

// decodeText returns nil for a target that holds no text.
func decodeText(to target) decode {
	var store func(cells govalue.Cells, texts [][]byte) error
	switch {
	case to.Kind() == reflect.String:
		store = storeStrings
	case isBytes(to.Type) && to.Kind() == reflect.Slice:
		store = storeBytes
	case isBytes(to.Type):
		store = storeByteArrays
	default:
		return nil
	}
	var kept [][]byte
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		return store(cells, textsAt(sized(&kept, len(rows)), a, rows))
	}
}

// textsAt returns views of rows of an array of strings or binaries.
func textsAt(dst [][]byte, a arrow.Array, rows []int) [][]byte {
	switch a.DataType().ID() {
	case arrow.STRING, arrow.BINARY:
		cutText[int32](dst, a.Data(), rows)
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		cutText[int64](dst, a.Data(), rows)
	case arrow.STRING_VIEW:
		views := a.(*array.StringView)
		for i, row := range rows {
			dst[i] = []byte(views.Value(row))
		}
	default:
		values := a.(interface{ Value(int) []byte })
		for i, row := range rows {
			dst[i] = values.Value(row)
		}
	}
	return dst
}

func cutText[O int32 | int64](dst [][]byte, data arrow.ArrayData, rows []int) {
	var text []byte
	if buffer := data.Buffers()[2]; buffer != nil {
		text = buffer.Bytes()
	}
	offsets := arrow.GetOffsets[O](data, 1)
	for i, row := range rows {
		dst[i] = text[offsets[row]:offsets[row+1]]
	}
}

// slabFor returns the size of the slab that starts with the first of some texts.
func slabFor(texts [][]byte) int {
	size := len(texts[0])
	for _, text := range texts[1:] {
		if size+len(text) > slabBytes {
			break
		}
		size += len(text)
	}
	return size
}

func storeStrings(cells govalue.Cells, texts [][]byte) error {
	var slab strings.Builder
	dst := govalue.ViewCells[string](cells)
	for i, text := range texts {
		if len(text) > slab.Cap()-slab.Len() {
			slab.Reset()
			slab.Grow(slabFor(texts[i:]))
		}
		start := slab.Len()
		slab.Write(text)
		*dst.At(i) = slab.String()[start:]
	}
	return nil
}

func storeBytes(cells govalue.Cells, texts [][]byte) error { //nolint:unparam // it stands beside stores that can fail
	dst, slab := govalue.ViewCells[[]byte](cells), []byte{} // not nil, which is NULL
	for i, text := range texts {
		if len(text) > len(slab) {
			slab = make([]byte, slabFor(texts[i:]))
		}
		n := copy(slab, text)
		*dst.At(i), slab = slab[:n:n], slab[n:]
	}
	return nil
}

func storeByteArrays(cells govalue.Cells, texts [][]byte) error {
	for i, text := range texts {
		dst := cells.Value(i)
		if len(text) != dst.Len() {
			return misfit(fmt.Sprintf("a value of %d bytes", len(text)), dst.Type())
		}
		copy(dst.Bytes(), text)
	}
	return nil
}
