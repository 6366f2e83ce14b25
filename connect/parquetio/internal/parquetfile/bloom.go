package parquetfile

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/format"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/schema"
)

// mayHold asks a chunk's Bloom filter about some values. It reads just the blocks that they hash to.
func (c *chunk) mayHold(w *worker, values *batch.Vector) bool {
	var filter meta.Range
	end := c.group.bytes.Size
	if c.Bloom.Size > 0 {
		end = c.Bloom.Offset + c.Bloom.Size
	}
	err := c.group.fetchHeader(w, c.Bloom.Offset, end, func(data []byte) (err error) {
		filter, err = w.decoder.BloomHeader(data)
		return err
	})
	if err != nil || filter.Size == 0 || filter.Size%bloom.BlockSize != 0 {
		return true
	}
	blocks := io.NewSectionReader(waitingReader{c.group.reading, w}, c.Bloom.Offset+filter.Offset, filter.Size)
	for i := range values.Len {
		stored, ok := storedForm(c.node.Leaf, values, i)
		if !ok {
			return true
		}
		if held, err := bloom.CheckSplitBlock(blocks, filter.Size, bloom.XXH64{}.Sum64(stored)); held || err != nil {
			return true
		}
	}
	return false
}

// storedForm returns the bytes that a value would be stored as, if there is just one such form.
func storedForm(leaf *schema.Leaf, values *batch.Vector, i int) ([]byte, bool) {
	switch t := leaf.Type; {
	case leaf.Logical.Kind == meta.Null:
	case t == format.Int32 || t == format.Int64:
		return binary.LittleEndian.AppendUint64(nil, values.Int128s()[i].Lo)[:leaf.Width], true
	case t == format.Float || t == format.Double:
		return values.Data[i*leaf.Width:][:leaf.Width], true
	case values.Kind == batch.Bytes:
		return values.At(i), true
	case t == format.FixedLenByteArray && leaf.Logical.Kind == meta.Decimal:
		value := values.Int128s()[i]
		stored := slices.Repeat([]byte{byte(value.Hi >> 63)}, leaf.Width)
		stored = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(stored, uint64(value.Hi)), value.Lo)
		return stored[len(stored)-leaf.Width:], true
	}
	return nil, false
}
