//go:build duckdb_arrow

package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	v17array "github.com/apache/arrow/go/v17/arrow/array"
	"github.com/edsrzf/mmap-go"

	"github.com/volley-arrow/volley/connect/arrow17"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/examples/shard"
	"github.com/volley-arrow/volley/scan"
)

// An input puts a table in some form.
type input func(b *bench, name string) (form, error)

// A form is a table as both engines can take it.
type form struct {
	source func() (scan.Source, error)
	// query has DuckDB run a query over %s.
	query func(ctx context.Context, b *bench, sql string) error
}

// check compares DuckDB's answer from the form with that from its own table.
func (f form) check(ctx context.Context, b *bench, sql, table string) error {
	if err := f.query(ctx, b, "CREATE OR REPLACE TABLE ours AS "+sql); err != nil {
		return err
	}
	if _, err := b.conn.ExecContext(ctx, "CREATE OR REPLACE TABLE theirs AS "+fmt.Sprintf(sql, table)); err != nil {
		return err
	}
	return b.compareTables(ctx)
}

func reusable(source scan.Source) func() (scan.Source, error) {
	return func() (scan.Source, error) { return source, nil }
}

func (t table) reader() (array.RecordReader, error) {
	return array.NewRecordReader(t.schema, t.batches)
}

func cutInto(rows int64) input {
	return func(b *bench, name string) (form, error) {
		t, err := inBatchesOf(rows)(b.table(name))
		return viewed(func() (scan.Source, error) { return scan.Batches(t.schema, t.batches), nil }, t.reader), err
	}
}

func asTable(b *bench, name string) (form, error) {
	t := b.table(name)
	whole := array.NewTableFromRecords(t.schema, t.batches)
	return viewed(func() (scan.Source, error) { return scan.Table(whole), nil }, func() (array.RecordReader, error) { return array.NewTableReader(whole, 0), nil }), b.err
}

func asReader(b *bench, name string) (form, error) {
	t := b.table(name)
	return viewed(func() (scan.Source, error) {
		reader, err := t.reader()
		return scan.Reader(reader), err
	}, t.reader), b.err
}

func asStream(b *bench, name string) (form, error) {
	t := b.table(name)
	return viewed(reusable(scan.Stream(t.schema, func(context.Context) iter.Seq2[arrow.RecordBatch, error] {
		return func(yield func(arrow.RecordBatch, error) bool) {
			for i := 0; i < len(t.batches) && yield(t.batches[i], nil); i++ {
			}
		}
	})), t.reader), b.err
}

func asV17(b *bench, name string) (form, error) {
	t := b.table(name)
	schema, records, err := arrow17.Export(t.schema, t.batches...)
	return form{source: func() (scan.Source, error) {
		reader, err := v17array.NewRecordReader(schema, records)
		if err != nil {
			return nil, err
		}
		return arrow17.Source(reader)
	}}, err
}

// asFlight serves all the columns from this process, which the server then shares with either engine.
func asFlight(b *bench, name string) (form, error) {
	t := b.table(name)
	server, err := shard.Start(func(_ *flight.Ticket, stream flight.FlightService_DoGetServer) error {
		return sendAll(stream, t.reader)
	})
	if err != nil {
		return form{}, err
	}
	b.atClose = append(b.atClose, func() error { server.Close(); return nil })
	return viewed(reusable(flightio.Source(server.Client, nil, t.schema)), func() (array.RecordReader, error) { return fetch(server) }), nil
}

func sendAll(stream flight.DataStreamWriter, open func() (array.RecordReader, error)) error {
	reader, err := open()
	if err != nil {
		return err
	}
	defer reader.Release()
	w := flight.NewRecordWriter(stream, ipc.WithSchema(reader.Schema()))
	for err == nil && reader.Next() {
		err = w.Write(reader.RecordBatch())
	}
	return errors.Join(err, reader.Err(), w.Close())
}

func fetch(server *shard.Server) (array.RecordReader, error) {
	stream, err := server.Client.DoGet(context.Background(), &flight.Ticket{})
	if err != nil {
		return nil, err
	}
	return flight.NewRecordReader(stream)
}

// asIPC gives DuckDB the batches of Arrow's reader of mapped files, which cannot leave out columns.
func asIPC(kind string, opts ...ipc.Option) input {
	return func(b *bench, name string) (form, error) {
		path := filepath.Join(b.folder, kind+".arrow")
		if err := writeIPC(path, b.table(name), opts...); err != nil {
			return form{}, err
		}
		source, err := scan.IPC(context.Background(), path)
		return form{reusable(source), func(ctx context.Context, b *bench, sql string) (err error) {
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			data, err := mmap.Map(file, mmap.RDONLY, 0)
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
			err = viewed(nil, func() (array.RecordReader, error) { return readIPC(data) }).query(ctx, b, sql)
			return errors.Join(err, data.Unmap())
		}}, err
	}
}

func readIPC(data []byte) (array.RecordReader, error) {
	file, err := ipc.NewMappedFileReader(data)
	if err != nil {
		return nil, err
	}
	read := 0
	return &pulled{schema: file.Schema(), next: func() (arrow.RecordBatch, error) {
		if read++; read > file.NumRecords() {
			return nil, nil
		}
		return file.RecordBatchAt(read - 1)
	}}, nil
}

func writeIPC(path string, t table, opts ...ipc.Option) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w, err := ipc.NewFileWriter(file, append(opts, ipc.WithSchema(t.schema))...)
	for i := 0; i < len(t.batches) && err == nil; i++ {
		err = w.Write(t.batches[i])
	}
	return errors.Join(err, w.Close(), file.Sync(), file.Close())
}

func asParquet(b *bench, name string) (form, error) {
	ctx, path := context.Background(), filepath.Join(b.folder, name+".parquet")
	b.table(name)
	if err := errors.Join(b.err, b.copyTo(ctx, "FROM "+name, path, "")); err != nil {
		return form{}, err
	}
	source, err := parquetio.Open(ctx, path)
	return form{reusable(source), func(ctx context.Context, b *bench, sql string) error {
		_, err := b.rows(ctx, fmt.Sprintf(sql, "read_parquet('"+path+"')"))
		return err
	}}, err
}
