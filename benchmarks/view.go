//go:build duckdb_arrow

package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/scan"
)

// viewed is a form of the sales that DuckDB takes through a view of an Arrow reader, as it takes anything from Go.
//
// That view ignores the filters and the choice of columns that DuckDB pushes into it, which gives wrong
// answers. So it gets just the columns that the query reads, and those two rewrites are off.
func viewed(source func() (scan.Source, error), open func() (array.RecordReader, error)) form {
	return form{source, func(ctx context.Context, b *bench, sql string) error {
		all, err := open()
		if err != nil {
			return err
		}
		defer all.Release()
		reader := only(all, "store_id", "qty", "price")
		release, err := b.arrow.RegisterView(reader, "arriving")
		if err != nil {
			return err
		}
		defer release()
		if _, err := b.conn.ExecContext(ctx, "SET disabled_optimizers = 'filter_pushdown,unused_columns'"); err != nil {
			return err
		}
		_, err = b.rows(ctx, fmt.Sprintf(sql, "(FROM arriving)"))
		_, reset := b.conn.ExecContext(ctx, "RESET disabled_optimizers")
		return errors.Join(err, all.Err(), reset)
	}}
}

func only(all array.RecordReader, names ...string) array.RecordReader {
	var fields []arrow.Field
	var positions []int
	for _, name := range names {
		position := all.Schema().FieldIndices(name)[0]
		fields, positions = append(fields, all.Schema().Field(position)), append(positions, position)
	}
	schema, columns := arrow.NewSchema(fields, nil), make([]arrow.Array, len(names))
	return &pulled{schema: schema, next: func() (arrow.RecordBatch, error) {
		if !all.Next() {
			return nil, all.Err()
		}
		for i, position := range positions {
			columns[i] = all.RecordBatch().Column(position)
		}
		return array.NewRecordBatch(schema, columns, -1), nil
	}}
}

// pulled is a reader of the batches that a function gives. Arrow's own, over an iterator, cannot be called from C.
type pulled struct {
	schema *arrow.Schema
	next   func() (arrow.RecordBatch, error)
	record arrow.RecordBatch
	err    error
}

func (p *pulled) Next() bool {
	if p.record != nil {
		p.record.Release()
	}
	p.record, p.err = p.next()
	return p.record != nil
}

func (p *pulled) Schema() *arrow.Schema          { return p.schema }
func (p *pulled) RecordBatch() arrow.RecordBatch { return p.record }
func (p *pulled) Record() arrow.RecordBatch      { return p.record }
func (p *pulled) Err() error                     { return p.err }
func (*pulled) Retain()                          {}
func (*pulled) Release()                         {}
