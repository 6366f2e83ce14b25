package flightio

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/internal/arrays"
)

// A packer copies the columns of which Arrow's writer would send more than a slice has: all the text of
// a view array, or a whole dictionary. That could not be cut to size, and would give away other rows.
// It also panics on some slices of a union.
type packer struct {
	loose        []int // the columns to copy
	dictionaries bool  // there is one, inside a nested type
}

func newPacker(schema *arrow.Schema) *packer {
	p := &packer{}
	for i, field := range schema.Fields() {
		if p.inspect(field.Type) {
			p.loose = append(p.loose, i)
		}
	}
	return p
}

// inspect reports whether a column of a type is to be copied, and notes a dictionary in it.
func (p *packer) inspect(t arrow.DataType) (loose bool) {
	switch t = batch.StorageType(t); t.ID() {
	case arrow.DICTIONARY:
		p.dictionaries = true
		return true
	case arrow.STRING_VIEW, arrow.BINARY_VIEW, arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW, arrow.DENSE_UNION, arrow.SPARSE_UNION, arrow.RUN_END_ENCODED:
		loose = true
	}
	if nested, ok := t.(arrow.NestedType); ok {
		for _, child := range nested.Fields() {
			loose = p.inspect(child.Type) || loose
		}
	}
	return loose
}

// pack returns a batch that the caller releases.
func (p *packer) pack(record arrow.RecordBatch) (arrow.RecordBatch, error) {
	if len(p.loose) == 0 {
		record.Retain()
		return record, nil
	}
	columns := slices.Clone(record.Columns())
	for _, i := range p.loose {
		data, err := arrays.Copy(nil, columns[i].Data(), batch.Selection{}, columns[i].DataType(), nil)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", record.ColumnName(i), err)
		}
		columns[i] = array.MakeFromData(data)
		data.Release()
		defer columns[i].Release()
	}
	return array.NewRecordBatch(record.Schema(), columns, record.NumRows()), nil
}
