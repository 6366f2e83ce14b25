package parquetfile

import (
	"bytes"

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
