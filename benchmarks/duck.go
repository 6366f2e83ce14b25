//go:build duckdb_arrow

package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/duckdb/duckdb-go/v2"
)

// duck is DuckDB, in this process and in memory.
type duck struct {
	db    *sql.DB
	conn  *sql.Conn
	arrow *duckdb.Arrow
}

func openDuck(ctx context.Context, threads int) (d *duck, err error) {
	d = &duck{}
	if d.db, err = sql.Open("duckdb", fmt.Sprintf("?threads=%d&autoinstall_known_extensions=false", threads)); err != nil {
		return nil, err
	}
	if d.conn, err = d.db.Conn(ctx); err != nil {
		return nil, err
	}
	return d, d.conn.Raw(func(conn any) (err error) {
		d.arrow, err = duckdb.NewArrowFromConn(conn.(driver.Conn))
		return err
	})
}

func (d *duck) close() error { return errors.Join(d.conn.Close(), d.db.Close()) }

// export returns a query's result as DuckDB's Arrow export gives it.
func (d *duck) export(ctx context.Context, query string) (table, error) {
	reader, err := d.arrow.QueryContext(ctx, query)
	if err != nil {
		return table{}, err
	}
	defer reader.Release()
	t := table{schema: reader.Schema()}
	for reader.Next() {
		reader.RecordBatch().Retain()
		t.batches = append(t.batches, reader.RecordBatch())
	}
	return t, reader.Err()
}

// ingest copies a reader's rows, in order, to a table.
func (d *duck) ingest(ctx context.Context, name string, reader array.RecordReader) error {
	release, err := d.arrow.RegisterView(reader, "ingested")
	if err != nil {
		return err
	}
	defer release()
	_, err = d.conn.ExecContext(ctx, "CREATE OR REPLACE TABLE "+name+" AS SELECT * FROM ingested; DROP VIEW ingested")
	return errors.Join(err, reader.Err())
}

// rows returns a query's result as Go values.
func (d *duck) rows(ctx context.Context, query string) ([][]any, error) {
	return valuesOf(d.conn.QueryContext(ctx, query))
}

func valuesOf(rows *sql.Rows, failure error) (all [][]any, err error) {
	if failure != nil {
		return nil, failure
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	names, err := rows.Columns()
	for err == nil && rows.Next() {
		values, pointers := make([]any, len(names)), make([]any, len(names))
		for i := range values {
			pointers[i] = &values[i]
		}
		err, all = rows.Scan(pointers...), append(all, values)
	}
	return all, err
}
