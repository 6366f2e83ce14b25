//go:build duckdb_arrow

package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"sync"

	"github.com/volley-arrow/volley/internal/testtable"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

// An input prepares one form of a table, and returns a function that gives a source over it.
type input func(b *bench, t table) (func() (scan.Source, error), error)

// waysSuite brings five million sales in, and results out, in each way that a program can.
// DuckDB always reads its own table.
func waysSuite(scale float64) suite {
	s := suite{tables: coreSuite(scale / 4).tables}
	for _, way := range []struct {
		name string
		open input
	}{
		{"batches", cutInto(2048)}, {"batches_of_64", cutInto(64)}, {"one_batch", cutInto(1 << 30)},
		{"table", asTable}, {"reader", asReader}, {"stream", asStream},
		{"ipc", asFile("plain")}, {"ipc_lz4", asFile("lz4", ipc.WithLZ4())}, {"ipc_zstd", asFile("zstd", ipc.WithZstd())},
	} {
		var once sync.Once
		var open func() (scan.Source, error)
		s.workloads = append(s.workloads, workload{
			name: "in_" + way.name,
			sql:  "SELECT store_id, sum(qty * price) FROM sales WHERE qty > 10 GROUP BY 1",
			plan: func(b *bench) volley.Plan {
				var source scan.Source
				if once.Do(func() { open, b.err = way.open(b, b.table("sales")) }); b.err == nil {
					source, b.err = open()
				}
				return volley.From(source).Filter(col("qty").Gt(10)).GroupBy("store_id").Agg(expr.Sum(col("qty").Mul(col("price"))))
			},
		})
	}
	for _, name := range []string{"out_run", "out_reader"} {
		s.workloads = append(s.workloads, workload{
			name: name, asReader: name == "out_reader",
			sql:     "SELECT sale_id, qty * price AS revenue, note FROM sales WHERE qty > 10",
			summary: "SELECT sum(sale_id), sum(revenue), sum(strlen(note)) FROM (%s)",
			plan: func(b *bench) volley.Plan {
				return b.from("sales").Filter(col("qty").Gt(10)).Select("sale_id", col("qty").Mul(col("price")), "note")
			},
		})
	}
	return s
}

// cutInto copies a table into batches of another length.
func cutInto(rows int64) input {
	return func(_ *bench, t table) (func() (scan.Source, error), error) {
		whole, err := concatenated(t)
		if err != nil {
			return nil, err
		}
		batches := testtable.Cut(whole, rows)
		return func() (scan.Source, error) { return scan.Batches(t.schema, batches), nil }, nil
	}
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

func asTable(_ *bench, t table) (func() (scan.Source, error), error) {
	whole := array.NewTableFromRecords(t.schema, t.batches)
	return func() (scan.Source, error) { return scan.Table(whole), nil }, nil
}

func asReader(_ *bench, t table) (func() (scan.Source, error), error) {
	return func() (scan.Source, error) {
		reader, err := array.NewRecordReader(t.schema, t.batches)
		return scan.Reader(reader), err
	}, nil
}

func asStream(_ *bench, t table) (func() (scan.Source, error), error) {
	return func() (scan.Source, error) {
		return scan.Stream(t.schema, func(context.Context) iter.Seq2[arrow.RecordBatch, error] {
			return func(yield func(arrow.RecordBatch, error) bool) {
				for i := 0; i < len(t.batches) && yield(t.batches[i], nil); i++ {
				}
			}
		}), nil
	}, nil
}

func asFile(name string, opts ...ipc.Option) input {
	return func(b *bench, t table) (func() (scan.Source, error), error) {
		path := filepath.Join(b.folder, name+".arrow")
		if err := writeIPC(path, t, opts...); err != nil {
			return nil, err
		}
		source, err := scan.IPC(context.Background(), path)
		return func() (scan.Source, error) { return source, nil }, err
	}
}

// uselessSuite times joins in which every row has a match, with their runtime filters and without.
func uselessSuite(scale float64) suite {
	s := shapesSuite(scale)
	all := s.workloads
	s.workloads = nil
	for _, w := range all {
		for _, shape := range []string{"dense_100", "sparse_50k", "composite_50k", "long_50k", "sparse_1m", "unique"} {
			if w.name == fmt.Sprint("join_", shape) {
				w.target, w.against = 0.97, []volley.Option{volley.Without(volley.RuntimeFilters)}
				s.workloads = append(s.workloads, w)
			}
		}
	}
	return s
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
