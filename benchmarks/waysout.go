//go:build duckdb_arrow

package main

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/arrow17"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/examples/shard"
)

// outputs are the ways to take a result from Volley, each with the like of it for DuckDB.
var outputs = []struct {
	name  string
	drain func(context.Context, *volley.Stmt, ...volley.Option) error // nil for Run
	same  func(ctx context.Context, b *bench, sql string) error
}{
	{"run", nil, drainArrow},
	{"reader", func(ctx context.Context, stmt *volley.Stmt, opts ...volley.Option) error {
		return drain(stmt.Reader(ctx, opts...), nil)
	}, drainArrow},
	{"v17", func(ctx context.Context, stmt *volley.Stmt, opts ...volley.Option) error {
		return drain(arrow17.Run(ctx, stmt, opts...))
	}, drainArrow},
	{"flight", func(_ context.Context, stmt *volley.Stmt, opts ...volley.Option) error {
		return drainServer(func(stream flight.FlightService_DoGetServer) error { return flightio.Send(stream, stmt, opts...) })
	}, func(ctx context.Context, b *bench, sql string) error {
		return drainServer(func(stream flight.FlightService_DoGetServer) error {
			return sendAll(stream, func() (array.RecordReader, error) { return b.arrow.QueryContext(ctx, sql) })
		})
	}},
	{"collect", func(ctx context.Context, stmt *volley.Stmt, opts ...volley.Option) error {
		_, err := volley.Collect[sale](stmt.Run(ctx, opts...))
		return err
	}, scanSales},
}

// A reader is of either version of Arrow.
type reader interface {
	Next() bool
	Err() error
	Release()
}

func drain(r reader, err error) error {
	if err != nil {
		return err
	}
	defer r.Release()
	for r.Next() {
	}
	return r.Err()
}

func drainArrow(ctx context.Context, b *bench, sql string) error {
	return drain(b.arrow.QueryContext(ctx, sql))
}

func drainServer(send func(flight.FlightService_DoGetServer) error) error {
	server, err := shard.Start(func(_ *flight.Ticket, stream flight.FlightService_DoGetServer) error { return send(stream) })
	if err != nil {
		return err
	}
	defer server.Close()
	return drain(fetch(server))
}

type sale struct {
	SaleID  int64
	Revenue float64
	Note    string
}

func scanSales(ctx context.Context, b *bench, sql string) (err error) {
	rows, err := b.conn.QueryContext(ctx, sql)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	for sales := []sale(nil); err == nil && rows.Next(); {
		sales = append(sales, sale{})
		last := &sales[len(sales)-1]
		err = rows.Scan(&last.SaleID, &last.Revenue, &last.Note)
	}
	return err
}
