// Package testtable writes small tables for tests, and reads results back as text.
package testtable

import (
	"iter"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Short names for types.
var (
	Bool    = arrow.FixedWidthTypes.Boolean
	Int16   = arrow.PrimitiveTypes.Int16
	Int32   = arrow.PrimitiveTypes.Int32
	Int64   = arrow.PrimitiveTypes.Int64
	Uint64  = arrow.PrimitiveTypes.Uint64
	Float64 = arrow.PrimitiveTypes.Float64
	String  = arrow.BinaryTypes.String
)

// Decimal returns a decimal128 type.
func Decimal(precision, scale int32) arrow.DataType {
	return &arrow.Decimal128Type{Precision: precision, Scale: scale}
}

// A Column is an array with a name.
type Column struct {
	Name string
	arrow.Array
}

// JSON returns a column of the values in a JSON list, written without its brackets.
// Single quotes stand for double ones.
func JSON(name string, t arrow.DataType, values string) Column {
	list := "[" + strings.ReplaceAll(values, "'", `"`) + "]"
	a, _, err := array.FromJSON(memory.DefaultAllocator, t, strings.NewReader(list))
	if err != nil {
		panic(err)
	}
	return Column{name, a}
}

// Ints returns a column of n computed int64 values.
func Ints(name string, n int, value func(row int) int) Column {
	b := array.NewInt64Builder(memory.DefaultAllocator)
	for row := range n {
		b.Append(int64(value(row)))
	}
	return Column{name, b.NewArray()}
}

// Strings returns a column of n computed strings.
func Strings(name string, n int, value func(row int) string) Column {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	for row := range n {
		b.Append(value(row))
	}
	return Column{name, b.NewArray()}
}

// Dictionary returns a column of int32 codes into entries.
func Dictionary(entries Column, codes string) Column {
	t := &arrow.DictionaryType{IndexType: Int32, ValueType: entries.DataType()}
	return Column{entries.Name, array.NewDictionaryArray(t, JSON("", Int32, codes).Array, entries.Array)}
}

// Batch returns a batch of the columns.
func Batch(columns ...Column) arrow.RecordBatch {
	fields, arrays := make([]arrow.Field, len(columns)), make([]arrow.Array, len(columns))
	for i, c := range columns {
		fields[i], arrays[i] = arrow.Field{Name: c.Name, Type: c.DataType(), Nullable: true}, c.Array
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(arrays[0].Len()))
}

// Cut returns slices of a batch, of up to so many rows each.
func Cut(record arrow.RecordBatch, rows int64) (batches []arrow.RecordBatch) {
	for from := int64(0); from < record.NumRows(); from += rows {
		batches = append(batches, record.NewSlice(from, min(from+rows, record.NumRows())))
	}
	return batches
}

// Lines returns each row of a batch as its values with spaces between them.
func Lines(record arrow.RecordBatch) []string {
	lines := make([]string, record.NumRows())
	for row := range lines {
		var line strings.Builder
		for i, column := range record.Columns() {
			if i > 0 {
				line.WriteByte(' ')
			}
			line.WriteString(strings.ReplaceAll(column.ValueStr(row), array.NullValueStr, "NULL"))
		}
		lines[row] = line.String()
	}
	return lines
}

// Read returns the lines of a result, and the error that it ends in. Each batch must be valid Arrow.
func Read(t testing.TB, result iter.Seq2[arrow.RecordBatch, error]) (lines []string, err error) {
	t.Helper()
	for record, failure := range result {
		switch {
		case err != nil:
			t.Fatalf("the result goes on after the error %v", err)
		case failure != nil:
			err = failure
		case record.NumRows() == 0:
			t.Fatal("a batch is empty")
		default:
			if err := array.ValidateRecordFull(record); err != nil {
				t.Fatal(err)
			}
			lines = append(lines, Lines(record)...)
		}
	}
	return lines, err
}
