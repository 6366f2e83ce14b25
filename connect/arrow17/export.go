package arrow17

import (
	"bytes"
	"fmt"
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
	"github.com/volley-arrow/volley/internal/ipcbatch"
)

// This file and import.go mirror each other: each gives the bridge the calls of one direction.

type exporter = crossing[*arrow.Schema, arrow.RecordBatch, arrow.ArrayData, *v17.Schema, v17.Record, v17.ArrayData]

var exporting = &bridge[*arrow.Schema, arrow.RecordBatch, arrow.ArrayData, *v17.Schema, v17.Record, v17.ArrayData]{
	writeSchema: func(message *bytes.Buffer, schema *arrow.Schema) error {
		for _, field := range schema.Fields() {
			if tooNew(field.Type) {
				return fmt.Errorf("column %q has the type %s, which v17 lacks; cast it to decimal128", field.Name, field.Type)
			}
		}
		if err := ipcbatch.Check(schema); err != nil {
			return err
		}
		return ipc.NewWriter(message, ipc.WithSchema(schema)).Close()
	},
	readSchema: func(message *bytes.Buffer) (*v17.Schema, error) {
		reader, err := v17ipc.NewReader(message)
		if err != nil {
			return nil, err
		}
		defer reader.Release()
		return reader.Schema(), nil
	},
	sameSchema: func(a, b *arrow.Schema) bool {
		return a != nil && slices.EqualFunc(a.Fields(), b.Fields(), func(a, b arrow.Field) bool {
			return a.Name == b.Name && batch.SameType(a.Type, b.Type)
		})
	},
	columnsFor: func(schema *v17.Schema) []converter[arrow.ArrayData, v17.ArrayData] {
		return exporters(schema.Fields())
	},
	unpack: func(record arrow.RecordBatch, columns []arrow.ArrayData) (*arrow.Schema, []arrow.ArrayData, int64) {
		for _, column := range record.Columns() {
			columns = append(columns, column.Data())
		}
		return record.Schema(), columns, record.NumRows()
	},
	pack: func(schema *v17.Schema, columns []v17.ArrayData, rows int64) v17.Record {
		arrays := make([]v17.Array, len(columns))
		defer releaseAll(arrays)
		for i, data := range columns {
			arrays[i] = v17array.MakeFromData(data)
		}
		return v17array.NewRecord(schema, arrays, rows)
	},
}

func exporters(fields []v17.Field) (all []converter[arrow.ArrayData, v17.ArrayData]) {
	for _, field := range fields {
		all = append(all, exporterOf(field.Type))
	}
	return all
}

func exporterOf(t v17.DataType) converter[arrow.ArrayData, v17.ArrayData] {
	storage := storage17(t)
	c := &column[arrow.ArrayData, *memory.Buffer, v17.ArrayData, *v17memory.Buffer]{
		accepts: func(data arrow.ArrayData) bool {
			return int(batch.StorageType(data.DataType()).ID()) == int(storage.ID())
		},
		wrap: func(data []byte, owner allocator) *v17memory.Buffer {
			return v17memory.NewBufferWithAllocator(data, owner)
		},
		build: func(of extent, buffers []*v17memory.Buffer, children []v17.ArrayData) v17.ArrayData {
			if storage.ID() == v17.DICTIONARY && len(children) > 0 {
				return v17array.NewDataWithDictionary(t, of.Len(), buffers, of.NullN(), of.Offset(), children[0].(*v17array.Data))
			}
			return v17array.NewData(t, of.Len(), buffers, children, of.NullN(), of.Offset())
		},
	}
	switch t := storage.(type) {
	case *v17.DictionaryType:
		c.encoded, c.absent = true, (*array.Data)(nil)
		c.children = append(c.children, &dictionary[arrow.ArrayData, v17.ArrayData]{converter: exporterOf(t.ValueType)})
	case v17.NestedType:
		c.children = exporters(t.Fields())
	}
	return c
}

func tooNew(t arrow.DataType) bool {
	t = batch.StorageType(batch.ValueType(t))
	nested, ok := t.(arrow.NestedType)
	return t.ID() > arrow.LARGE_LIST_VIEW || ok && slices.ContainsFunc(nested.Fields(), func(f arrow.Field) bool { return tooNew(f.Type) })
}

func storage17(t v17.DataType) v17.DataType {
	if extension, ok := t.(v17.ExtensionType); ok {
		return storage17(extension.StorageType())
	}
	return t
}
