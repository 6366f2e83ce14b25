package beamio

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/klauspost/compress/s2"

	"github.com/volley-arrow/volley/batch"
)

// A runner copies the bytes that it moves many times over, so those of shuffles and side inputs are compact:
// numbers are in byte planes, and after the header come compactMark and the stream as an S2 block.
const compactMark = 'S'

// compact compresses an element whose columns have been through [replane].
func (b Batch) compact() Batch {
	stream := b.data[headerSize:]
	scratch := batch.Recycler{}.Allocate(s2.MaxEncodedLen(len(stream)))
	defer batch.Recycler{}.Free(scratch)
	return sealed(bytes.Join([][]byte{b.data[:headerSize], {compactMark}, s2.Encode(scratch, stream)}, nil))
}

func (b Batch) isCompact() bool { return len(b.data) > headerSize && b.data[headerSize] == compactMark }

// stream returns the element's IPC stream.
func (b Batch) stream() ([]byte, error) {
	if !b.isCompact() {
		return b.data[headerSize:], nil
	}
	block := b.data[headerSize+1:]
	if size, err := s2.DecodedLen(block); err == nil && size > maxElementBytes {
		return nil, fmt.Errorf("it claims %v, and an element may have %v", batch.Size(size), batch.Size(maxElementBytes))
	}
	return s2.Decode(nil, block)
}

// replane returns a column of numbers with the first bytes of all values together, then the second and so on,
// or with back the reverse. The high bytes become runs, which compress well and quickly.
// The column must have no offset. The caller releases the result.
func replane(mem memory.Allocator, column arrow.ArrayData, back bool) arrow.Array {
	t, ok := column.DataType().(arrow.FixedWidthDataType)
	if !ok || t.ID() == arrow.DICTIONARY || t.ID() == arrow.FIXED_SIZE_BINARY || t.BitWidth() < 32 || column.Len() == 0 {
		return array.MakeFromData(column)
	}
	values, moved := column.Buffers()[1].Bytes()[:column.Len()*t.Bytes()], memory.NewResizableBuffer(mem)
	defer moved.Release()
	moved.Resize(len(values))
	stride := max(t.Bytes()/8, 1)
	whole := len(values) - len(values)%(64*stride)
	if whole > 0 {
		transpose(batch.View[uint64](moved.Bytes()[:whole]), batch.View[uint64](values[:whole]), stride, back)
	}
	copy(moved.Bytes()[whole:], values[whole:])
	data := array.NewData(t, column.Len(), []*memory.Buffer{column.Buffers()[0], moved}, nil, column.NullN(), 0)
	defer data.Release()
	return array.MakeFromData(data)
}

// transpose moves the bytes of values of so many words into planes or back, eight words at a time.
func transpose(dst, src []uint64, stride int, back bool) {
	groups := len(src) / (8 * stride)
	for word := range stride {
		for group := range groups {
			from, by, to, step := 8*group*stride+word, stride, 8*word*groups+group, groups
			if back {
				from, by, to, step = to, step, from, by
			}
			a, e := swap(src[from], src[from+4*by], 32, 0x00000000ffffffff)
			b, f := swap(src[from+by], src[from+5*by], 32, 0x00000000ffffffff)
			c, g := swap(src[from+2*by], src[from+6*by], 32, 0x00000000ffffffff)
			d, h := swap(src[from+3*by], src[from+7*by], 32, 0x00000000ffffffff)
			a, c = swap(a, c, 16, 0x0000ffff0000ffff)
			b, d = swap(b, d, 16, 0x0000ffff0000ffff)
			e, g = swap(e, g, 16, 0x0000ffff0000ffff)
			f, h = swap(f, h, 16, 0x0000ffff0000ffff)
			dst[to], dst[to+step] = swap(a, b, 8, 0x00ff00ff00ff00ff)
			dst[to+2*step], dst[to+3*step] = swap(c, d, 8, 0x00ff00ff00ff00ff)
			dst[to+4*step], dst[to+5*step] = swap(e, f, 8, 0x00ff00ff00ff00ff)
			dst[to+6*step], dst[to+7*step] = swap(g, h, 8, 0x00ff00ff00ff00ff)
		}
	}
}

// swap exchanges the masked bits of b with those of a that are so many higher.
func swap(a, b uint64, shift int, mask uint64) (uint64, uint64) {
	differ := (a>>shift ^ b) & mask
	return a ^ differ<<shift, b ^ differ
}
