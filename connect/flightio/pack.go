package flightio

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/batch"
)

// A packer copies the columns of which Arrow's writer would send more than a slice has: all the text of
// a view array, or a whole dictionary. That could not be cut to size, and would give away other rows.
// It also panics on some slices of a union.
type packer struct {
	loose        []int // columns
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

func (p *packer) inspect(t arrow.DataType) (loose bool) {
	switch t.ID() {
	case arrow.EXTENSION:
		return p.inspect(t.(arrow.ExtensionType).StorageType())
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
	columns := append([]arrow.Array(nil), record.Columns()...)
	for _, i := range p.loose {
		data, err := copyOf(columns[i].Data())
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", record.ColumnName(i), err)
		}
		columns[i] = array.MakeFromData(data)
		data.Release()
		defer columns[i].Release()
	}
	return array.NewRecordBatch(record.Schema(), columns, record.NumRows()), nil
}

func copyOf(data arrow.ArrayData) (arrow.ArrayData, error) {
	importer, err := batch.NewImporter(nil, data.DataType())
	if err != nil {
		return nil, err
	}
	defer importer.Close()
	exporter, err := batch.NewExporter(data.DataType())
	if err != nil {
		return nil, err
	}
	values, whole := batch.NewVector(nil), []batch.Array{{Data: data, Rows: data.Len()}}
	batch.Resolve(whole)
	if err := importer.Load(values, &whole[0], 0, data.Len(), batch.Selection{}); err != nil {
		return nil, err
	}
	return exporter.Export(nil, values)
}
