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
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/fault"
)

const (
	rowGroupBytes = 128 << 20
	sliceRows     = 8 << 10 // that are written between looks at the context and at the row group's size
)

// defaults have pages that are short enough to be worth skipping.
var defaults = []parquet.WriterProperty{
	parquet.WithCreatedBy("volley version 1"),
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
	out := &writer{}
	if err := guarded(func() error { return out.start(w, schema, props) }); err != nil {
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
	fault.Guard(&err, nil, f)
	return err
}

type writer struct {
	file          *file.Writer
	given, stored *arrow.Schema

	group       file.BufferedRowGroupWriter
	rows, bytes int64 // of the row group
}

func (w *writer) start(out io.Writer, schema *arrow.Schema, props []parquet.WriterProperty) (err error) {
	properties := parquet.NewWriterProperties(slices.Concat(defaults, props)...)
	if properties.MaxRowGroupLength() < 1 {
		return fmt.Errorf("a row group cannot have %d rows", properties.MaxRowGroupLength())
	}
	if w.stored, err = storedSchema(schema); err != nil {
		return err
	}
	columns, err := pqarrow.ToParquet(w.stored, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return err
	}
	unclosable := struct{ io.Writer }{out}
	w.given = schema
	w.file, err = file.NewParquetWriterWithError(unclosable, columns.Root(), file.WithWriterProps(properties), file.WithWriteMetadata(metadataOf(schema)))
	return err
}

func (w *writer) write(ctx context.Context, record arrow.RecordBatch) error {
	if err := w.check(record); err != nil {
		return err
	}
	for from := int64(0); from < record.NumRows(); {
		if err := ctx.Err(); err != nil {
			return err
		}
		most := w.file.Properties().MaxRowGroupLength()
		if w.group == nil || w.rows == most || w.bytes >= rowGroupBytes {
			if err := w.startGroup(); err != nil {
				return err
			}
		}
		rows := min(record.NumRows()-from, most-w.rows, sliceRows)
		if err := w.add(ctx, record, from, from+rows); err != nil {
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

// startGroup writes the row group that is held, and starts another.
func (w *writer) startGroup() (err error) {
	if w.group, err = w.file.AppendBufferedRowGroupChecked(); err != nil {
		return err
	}
	w.rows, w.bytes = 0, 0
	for i := range w.group.NumColumns() {
		column, err := w.group.Column(i)
		if err != nil {
			return err
		}
		// The library takes a least value that is nil for none, and leaves that page out of the chunk's bounds.
		// An empty string becomes nil unless there is a buffer to copy it to.
		if stats, ok := column.PageStatistics().(*metadata.ByteArrayStatistics); ok {
			stats.SetMinMax([]byte{0}, []byte{0})
			stats.Reset()
		}
	}
	return nil
}

// add adds some rows of a batch to the row group.
func (w *writer) add(ctx context.Context, record arrow.RecordBatch, from, to int64) error {
	ctx = pqarrow.NewArrowWriteContext(ctx, nil)
	next, rows := 0, rowLevels(int(to-from))
	for i, whole := range record.Columns() {
		slice := array.NewSlice(whole, from, to)
		defer slice.Release()
		err := shred(slice, w.stored.Field(i), rows, func(l levels, values arrow.Array, nullable bool) error {
			column, err := w.group.Column(next)
			if err != nil {
				return err
			}
			next, w.bytes = next+1, w.bytes+batch.ArrayBytes(values.Data())
			if buffers := values.Data().Buffers(); len(buffers) == 3 && (buffers[2] == nil || buffers[2].Len() == 0) {
				buffers[2] = memory.NewBufferBytes([]byte{}) // or the strings would be nil, as above
			}
			if l.maxRep == 0 {
				l.rep = nil
			}
			if l.maxDef == 0 {
				l.def = nil
			}
			return pqarrow.WriteArrowToColumn(ctx, column, values, l.def, l.rep, nullable)
		})
		if err != nil {
			return fmt.Errorf("column %q: %w", record.ColumnName(i), err)
		}
	}
	w.rows += to - from
	return nil
}
