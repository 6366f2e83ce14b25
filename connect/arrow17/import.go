package arrow17

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	v17 "github.com/apache/arrow/go/v17/arrow"
	v17array "github.com/apache/arrow/go/v17/arrow/array"
	v17ipc "github.com/apache/arrow/go/v17/arrow/ipc"
	v17memory "github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/volley-arrow/volley/batch"
)

// This file and export.go mirror each other: each gives the bridge the calls of one direction.

type importer = crossing[*v17.Schema, v17.Record, v17.ArrayData, *arrow.Schema, arrow.RecordBatch, arrow.ArrayData]

var importing = &bridge[*v17.Schema, v17.Record, v17.ArrayData, *arrow.Schema, arrow.RecordBatch, arrow.ArrayData]{
	writeSchema: func(message *bytes.Buffer, schema *v17.Schema) error {
		return v17ipc.NewWriter(message, v17ipc.WithSchema(schema)).Close()
	},
	readSchema: func(message *bytes.Buffer) (*arrow.Schema, error) {
		reader, err := ipc.NewReader(message)
		if err != nil {
			return nil, err
		}
		defer reader.Release()
		return reader.Schema(), nil
	},
	sameSchema: func(a, b *v17.Schema) bool {
		return a != nil && slices.EqualFunc(a.Fields(), b.Fields(), func(a, b v17.Field) bool {
			return a.Name == b.Name && (v17.TypeEqual(a.Type, b.Type) || a.Type.ID() == b.Type.ID() && a.Type.String() == b.Type.String())
		})
	},
	columnsFor: func(schema *arrow.Schema) []converter[v17.ArrayData, arrow.ArrayData] {
		return importers(schema.Fields())
	},
	unpack: func(record v17.Record, columns []v17.ArrayData) (*v17.Schema, []v17.ArrayData, int64) {
		for _, column := range record.Columns() {
			columns = append(columns, column.Data())
		}
		return record.Schema(), columns, record.NumRows()
	},
	pack: func(schema *arrow.Schema, columns []arrow.ArrayData, rows int64) arrow.RecordBatch {
		arrays := make([]arrow.Array, len(columns))
		defer releaseAll(arrays)
		for i, data := range columns {
			arrays[i] = array.MakeFromData(data)
		}
		return array.NewRecordBatch(schema, arrays, rows)
	},
}

func importers(fields []arrow.Field) (all []converter[v17.ArrayData, arrow.ArrayData]) {
	for _, field := range fields {
		all = append(all, importerOf(field.Type))
	}
	return all
}

func importerOf(t arrow.DataType) converter[v17.ArrayData, arrow.ArrayData] {
	storage := batch.StorageType(t)
	c := &column[v17.ArrayData, *v17memory.Buffer, arrow.ArrayData, *memory.Buffer]{
		accepts: func(data v17.ArrayData) bool { return int(storage17(data.DataType()).ID()) == int(storage.ID()) },
		wrap:    func(data []byte, owner allocator) *memory.Buffer { return memory.NewBufferWithAllocator(data, owner) },
		build: func(of extent, buffers []*memory.Buffer, children []arrow.ArrayData) arrow.ArrayData {
			if storage.ID() == arrow.DICTIONARY && len(children) > 0 {
				return array.NewDataWithDictionary(t, of.Len(), buffers, of.NullN(), of.Offset(), children[0].(*array.Data))
			}
			return array.NewData(t, of.Len(), buffers, children, of.NullN(), of.Offset())
		},
	}
	switch t := storage.(type) {
	case *arrow.DictionaryType:
		c.encoded, c.absent = true, (*v17array.Data)(nil)
		c.children = append(c.children, &dictionary[v17.ArrayData, arrow.ArrayData]{converter: importerOf(t.ValueType)})
	case arrow.NestedType:
		c.children = importers(t.Fields())
	}
	return c
}
