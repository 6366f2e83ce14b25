//go:build duckdb_arrow

package main

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/internal/testtable"
)

// A layout copies the rows that DuckDB has exported into another form.
type layout func(table) (table, error)

func inBatchesOf(rows int64) layout {
	return func(t table) (table, error) { return recoded(t, rows, nil) }
}

func asViews(t table) (table, error) { return recoded(t, 2048, arrow.BinaryTypes.StringView) }

// asDictionary gives all the batches one dictionary.
func asDictionary(t table) (table, error) {
	return recoded(t, 2048, &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String})
}

// recoded cuts a table anew, and gives its strings another type unless that is nil.
func recoded(t table, rows int64, text arrow.DataType) (table, error) {
	whole, err := concatenated(t)
	if err != nil {
		return table{}, err
	}
	fields, columns := t.schema.Fields(), whole.Columns()
	for i, column := range columns {
		strings, ok := column.(*array.String)
		if !ok || text == nil {
			continue
		}
		builder := array.NewBuilder(memory.DefaultAllocator, text)
		for row := range strings.Len() {
			if err := builder.AppendValueFromString(strings.Value(row)); err != nil {
				return table{}, err
			}
		}
		fields[i].Type, columns[i] = text, builder.NewArray()
	}
	schema := arrow.NewSchema(fields, nil)
	return table{schema, testtable.Cut(array.NewRecordBatch(schema, columns, -1), rows)}, nil
}

func concatenated(t table) (_ arrow.RecordBatch, err error) {
	columns := make([]arrow.Array, t.schema.NumFields())
	for i := range columns {
		var parts []arrow.Array
		for _, record := range t.batches {
			parts = append(parts, record.Column(i))
		}
		if columns[i], err = array.Concatenate(parts, memory.DefaultAllocator); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(t.schema, columns, -1), nil
}
