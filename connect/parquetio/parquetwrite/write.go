// Package parquetwrite writes the result of a query as Parquet, with statistics and a page index.
//
//	stmt, err := engine.Prepare(plan)
//	...
//	err = parquetwrite.File(ctx, "out.parquet", stmt.Schema(), stmt.Run(ctx))
//
// It is apart from the reader because it links Arrow's Parquet and Flight packages, which
// cannot share a program with those of Arrow v17.
//
// Memory: one row group is held, encoded and compressed, outside any engine's budget. A row group
// ends at 1Mi rows, or once the batches that went into it come to 128 MiB.
package parquetwrite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/volley-arrow/volley/batch"
)

const (
	rowGroupBytes = 128 << 20
	sliceRows     = 8 << 10 // that are written between looks at the context and at the row group's size
)

// defaults have pages that are short enough to be worth skipping.
var defaults = []parquet.WriterProperty{
	parquet.WithCompression(compress.Codecs.Snappy),
	parquet.WithMaxRowGroupLength(1 << 20),
	parquet.WithDataPageSize(128 << 10),
	parquet.WithPageIndexEnabled(true),
	parquet.WithStoreDecimalAsInteger(true),
}

// To writes batches of a schema to w, which it does not close. Properties override the defaults.
// A type that Parquet cannot hold is refused before a batch is asked for. After any error, or if the
// context ends, what was written lacks its footer, so that no reader takes it for the whole.
func To(ctx context.Context, w io.Writer, schema *arrow.Schema, batches iter.Seq2[arrow.RecordBatch, error], props ...parquet.WriterProperty) error {
	out := &writer{sink: sink{w: w}}
	if err := guarded(func() error { return out.start(schema, props) }); err != nil {
		return err
	}
	for record, err := range batches {
		if err == nil {
			err = guarded(func() error { return out.write(ctx, record) })
		}
		if err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil { // a sequence that stops for its context has not yielded everything
		return err
	}
	return guarded(out.file.Close)
}

// guarded turns the panics by which the library reports some errors into errors.
func guarded(f func() error) (err error) {
	batch.Guard(&err, nil, f)
	return err
}

// A sink can be shut, since the library finishes the file when it fails to encode a batch.
type sink struct {
	w    io.Writer
	shut bool
}

func (s *sink) Write(p []byte) (int, error) {
	if s.shut {
		return 0, io.ErrClosedPipe
	}
	return s.w.Write(p)
}

type writer struct {
	sink
	file          *pqarrow.FileWriter
	given, stored *arrow.Schema

	maxRows     int64
	rows, bytes int64 // of the row group
}

func (w *writer) start(schema *arrow.Schema, props []parquet.WriterProperty) (err error) {
	properties := parquet.NewWriterProperties(append(defaults[:len(defaults):len(defaults)], props...)...)
	if w.given, w.maxRows = schema, properties.MaxRowGroupLength(); w.maxRows < 1 {
		return fmt.Errorf("a row group cannot have %d rows", w.maxRows)
	}
	if w.stored, err = storedSchema(schema); err != nil {
		return err
	}
	if w.file, err = pqarrow.NewFileWriter(w.stored, &w.sink, properties, pqarrow.DefaultWriterProps()); err != nil {
		return err
	}
	return w.file.AppendKeyValueMetadata(arrowSchemaKey, encodedSchema(schema))
}

func (w *writer) write(ctx context.Context, record arrow.RecordBatch) error {
	if err := w.check(record); err != nil {
		return err
	}
	for from := int64(0); from < record.NumRows(); {
		if err := ctx.Err(); err != nil {
			return err
		}
		if w.rows == w.maxRows || w.bytes >= rowGroupBytes {
			if err := w.file.NewBufferedRowGroupChecked(); err != nil {
				return err
			}
			w.rows, w.bytes = 0, 0
		}
		rows := min(record.NumRows()-from, w.maxRows-w.rows, sliceRows)
		if err := w.buffer(record, from, from+rows); err != nil {
			return err
		}
		from += rows
	}
	return nil
}

func (w *writer) check(record arrow.RecordBatch) error {
	if record == nil || len(record.Columns()) != w.given.NumFields() {
		return errors.New("a batch does not have the columns of the schema")
	}
	for i, column := range record.Columns() {
		if field := w.given.Field(i); !batch.SameType(column.DataType(), field.Type) || record.ColumnName(i) != field.Name {
			return fmt.Errorf("a batch has the column %q of type %s in place of %q of type %s", record.ColumnName(i), column.DataType(), field.Name, field.Type)
		}
	}
	return nil
}

// buffer adds some rows of a batch to the row group.
func (w *writer) buffer(record arrow.RecordBatch, from, to int64) error {
	columns := make([]arrow.Array, record.NumCols())
	for i, column := range record.Columns() {
		field, slice := w.stored.Field(i), array.NewSliceData(column.Data(), from, to)
		defer slice.Release()
		data, err := convert(slice, field.Type)
		if err != nil {
			return fmt.Errorf("column %q: %w", field.Name, err)
		}
		if columns[i], w.bytes = array.MakeFromData(data), w.bytes+batch.ArrayBytes(data); !field.Nullable && columns[i].NullN() > 0 {
			return fmt.Errorf("column %q has a NULL, though the schema says that it is not nullable", field.Name)
		}
	}
	w.rows, w.shut = w.rows+to-from, true
	err := w.file.WriteBuffered(array.NewRecordBatch(w.stored, columns, to-from))
	w.shut = err != nil
	return err
}
