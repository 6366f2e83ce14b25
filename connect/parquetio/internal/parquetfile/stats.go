package parquetfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/format"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/page"
	"github.com/volley-arrow/volley/connect/parquetio/internal/schema"
	"github.com/volley-arrow/volley/kernels"
	"github.com/volley-arrow/volley/scan"
)

// stats returns what can be believed of a field in some zones. zone gives their statistics and rows.
func (f *File) stats(field *schema.Node, level scan.Level, zones int, zone func(i int) (meta.PageStatistics, int64)) scan.Stats {
	leaf := field.Leaf
	if isNested(field) || leaf.Logical.Kind == meta.Null {
		return scan.Stats{}
	}
	words := kernels.MaskWords(zones)
	masks := make(kernels.Mask, 3*words)
	s := scan.Stats{NoNulls: masks[:words], AllNull: masks[words : 2*words], NoNaN: masks[2*words:]}
	least, greatest := make([][]byte, zones), make([][]byte, zones)
	ordered, signed := f.orderOf(leaf)
	for i := range zones {
		z, rows := zone(i)
		switch {
		case leaf.MaxDefinition == 0 || z.Nulls == 0 && !z.OnlyNulls:
			s.NoNulls.Set(i)
		case z.Nulls == rows || z.Nulls == meta.Unknown && z.OnlyNulls:
			s.AllNull.Set(i)
		}
		if z.NaNs == 0 {
			s.NoNaN.Set(i)
		}
		if !z.OnlyNulls && (signed || ordered && !z.Signed) {
			least[i], greatest[i] = z.Min, z.Max
		}
	}
	doubtful := f.faults.textBounds && leaf.Type == format.ByteArray
	if !doubtful {
		s.Min = boundsOf(field, least)
	}
	if !doubtful || level == scan.Pages {
		s.Max = boundsOf(field, greatest)
	}
	return s
}

// orderOf reports whether a leaf's bounds are in the order of its type, and whether that is the
// signed order, which even the deprecated bounds are in.
func (f *File) orderOf(leaf *schema.Leaf) (ordered, signed bool) {
	logical, isBytes := leaf.Logical, page.KindOf(leaf.Type) == batch.Bytes
	switch {
	case leaf.Type == format.Int96 || logical.Kind == meta.Other:
		return false, false
	case isBytes && logical.Kind == meta.Decimal && f.faults.decimalBounds:
		return false, false
	}
	signed = !isBytes && (logical.Kind != meta.Integer || logical.Signed)
	if len(f.footer.Orders) != len(f.schema.Leaves) {
		return false, signed
	}
	order := f.footer.Orders[leaf.Index]
	ordered = order == meta.TypeOrder || order == meta.TotalOrder
	return ordered, ordered && signed
}

// boundsOf returns plainly encoded values as a vector, with NULL for those that are absent or cut.
func boundsOf(field *schema.Node, bounds [][]byte) *batch.Vector {
	leaf, dst := field.Leaf, batch.NewVector(nil)
	kind, width := page.KindOf(leaf.Type), leaf.Width
	if kind == batch.Bool {
		width = 1
	}
	valid, zero := make(kernels.Mask, kernels.MaskWords(len(bounds))), make([]byte, min(width, 16))
	for i, bound := range bounds {
		if bound == nil || width > 0 && len(bound) != width || len(bound) == 0 && leaf.Logical.Kind == meta.Decimal {
			bounds[i] = zero
		} else {
			valid.Set(i)
		}
	}
	var textErr error
	err := converterOf(field).load(dst, batch.NewVector(nil), func(stored *batch.Vector) {
		switch kind {
		case batch.Bytes:
			textErr = stored.SetText(len(bounds), func(i int) []byte { return bounds[i] })
		case batch.Bool:
			kernels.InRange(stored.MakeBits(len(bounds)), bytes.Join(bounds, nil), 1, 1, nil)
		default:
			stored.Kind, stored.Len, stored.Data = kind, len(bounds), bytes.Join(bounds, nil)
		}
		stored.Valid = valid
	})
	if err != nil || textErr != nil {
		return nil
	}
	return dst
}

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

type waitingReader struct {
	*reading
	*worker
}

func (r waitingReader) ReadAt(dst []byte, offset int64) (int, error) {
	if err := r.reader.ReadAt(dst, offset, r.wait); err != nil {
		return 0, err
	}
	return len(dst), nil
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
