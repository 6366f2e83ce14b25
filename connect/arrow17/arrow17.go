// Package arrow17 lets programs on github.com/apache/arrow/go/v17 use Volley, whose core is on v18.
//
// The two versions lay out memory alike, so no data is copied. Each buffer is wrapped in one of the
// other version, which holds a reference on it, and so its allocator frees it when both are done.
//
// The package links only v17's arrays, memory and IPC, and a program may add v17's Flight and Parquet.
// It cannot then link v18's as well, which flightio and parquetwrite do. parquetio does not.
package arrow17

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	v17 "github.com/apache/arrow/go/v17/arrow"
	v17array "github.com/apache/arrow/go/v17/arrow/array"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/scan"
)

var errNilReader = errors.New("arrow17: the reader is nil")

// Source is [scan.Reader] for a reader of v17. It can be run once. The caller keeps the reader
// alive until then, and releases it. Output that points into its records keeps their buffers alive.
func Source(reader v17array.RecordReader, opts ...scan.Option) (scan.Source, error) {
	if reader == nil {
		return nil, errNilReader
	}
	in, err := importing.open(reader.Schema())
	if err != nil {
		return nil, err
	}
	return &source{info: scan.Info{Name: "reader", Schema: in.schema, Rows: scan.UnknownRows}.With(opts...), reader: reader, in: in}, nil
}

// Reader returns a reader of v17 over one of v18. It retains that one, so the caller releases both.
// It fails for a type that v17 lacks: decimal32 and decimal64.
func Reader(reader array.RecordReader) (v17array.RecordReader, error) {
	if reader == nil {
		return nil, errNilReader
	}
	out, err := exporting.open(reader.Schema())
	if err != nil {
		return nil, err
	}
	reader.Retain()
	r := &exportingReader{from: reader, out: out}
	r.Retain()
	return r, nil
}

// Run is [volley.Stmt.Reader] for v17. The last Release cancels the query.
func Run(ctx context.Context, stmt *volley.Stmt, opts ...volley.Option) (v17array.RecordReader, error) {
	reader := stmt.Reader(ctx, opts...)
	defer reader.Release()
	return Reader(reader)
}

// Import returns a schema and records of v17 as those of v18, for [scan.Batches]. The caller releases both sets.
func Import(schema *v17.Schema, records ...v17.Record) (*arrow.Schema, []arrow.RecordBatch, error) {
	return importing.all(schema, records)
}

// Export is the inverse of [Import].
func Export(schema *arrow.Schema, records ...arrow.RecordBatch) (*v17.Schema, []v17.Record, error) {
	return exporting.all(schema, records)
}
