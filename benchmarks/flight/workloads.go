package main

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	v17array "github.com/apache/arrow/go/v17/arrow/array"
	"google.golang.org/grpc"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/arrow17"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/examples/shard"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

const streams = 16

func workloads() (all []workload) {
	for _, shape := range []struct {
		name            string
		rows, batchRows int
		text            bool
	}{{"", *rows, 8192, false}, {"_text", *rows, 8192, true}, {"_by_64", *rows / 16, 64, false}, {"_tiny", 10 * streams, 10 * streams, true}} {
		table := func(number, parts int) []arrow.RecordBatch {
			return events(number, shape.rows/parts, shape.batchRows, shape.text)
		}
		add := func(name string, setup func() (plain, ours func() int64)) {
			all = append(all, workload{name + shape.name, setup})
		}
		add("merge_16", func() (plain, ours func() int64) {
			var servers []*shard.Server
			for number := range streams {
				servers = append(servers, start(writing(table(number, streams))))
			}
			schema := events(0, 1, 1, shape.text)[0].Schema()
			return func() int64 { return drain(servers...) }, counting(mergeOf(servers, schema))
		})
		add("source", func() (plain, ours func() int64) {
			records := table(0, 1)
			server := start(writing(records))
			return func() int64 { return drain(server) }, counting(volley.From(flightio.Source(server.Client, nil, records[0].Schema())))
		})
		add("send", func() (plain, ours func() int64) {
			records := table(0, 1)
			theirs, sender := start(writing(records)), start(sending(from(records)))
			return func() int64 { return drain(theirs) }, func() int64 { return drain(sender) }
		})
		// For v17, the plain side is the same query on v18's own readers.
		add("v17_in", func() (plain, ours func() int64) {
			records := table(0, 1)
			schema, older, err := arrow17.Export(records[0].Schema(), records...)
			check(err)
			run := func(s scan.Source) int64 { return counting(volley.From(s).Filter(expr.Col("user").Lt(1000)))() }
			return func() int64 { return run(scan.Reader(must(array.NewRecordReader(records[0].Schema(), records)))) },
				func() int64 { return run(must(arrow17.Source(must(v17array.NewRecordReader(schema, older))))) }
		})
		add("v17_out", func() (plain, ours func() int64) {
			stmt := must(engine.Prepare(from(table(0, 1)).Filter(expr.Col("user").Lt(shard.Users / 2))))
			return func() int64 { return rowsOf[arrow.RecordBatch](stmt.Reader(ctx)) }, func() int64 { return rowsOf(must(arrow17.Run(ctx, stmt))) }
		})
	}
	return all
}

// events returns rows in the order of time, which interleave at random with those of other numbers.
func events(number, rows, batchRows int, text bool) []arrow.RecordBatch {
	random, at := rand.New(rand.NewPCG(1, uint64(number))), 0
	columns := []testtable.Column{
		testtable.Ints("at", rows, func(int) int { at += random.IntN(1000); return at }),
		testtable.Ints("user", rows, func(int) int { return random.IntN(shard.Users) }),
		testtable.Ints("bytes", rows, func(int) int { return random.IntN(1 << 20) }),
	}
	if text {
		columns = append(columns, testtable.Strings("path", rows, func(int) string { return fmt.Sprint("/items/by-id/", random.IntN(100_000)) }))
	}
	return testtable.Cut(testtable.Batch(columns...), int64(batchRows))
}

func from(records []arrow.RecordBatch) volley.Plan {
	return volley.From(scan.Batches(records[0].Schema(), records))
}

func mergeOf(servers []*shard.Server, schema *arrow.Schema) volley.Plan {
	var inputs []volley.Plan
	for _, server := range servers {
		inputs = append(inputs, volley.From(flightio.Source(server.Client, nil, schema)))
	}
	return volley.Merge(inputs, expr.Asc("at"))
}

func counting(p volley.Plan, opts ...volley.Option) func() int64 {
	stmt := must(engine.Prepare(p))
	return func() (rows int64) {
		for record, err := range stmt.Run(ctx, opts...) {
			rows += must(record, err).NumRows()
		}
		return rows
	}
}

var running []*shard.Server

func start(handler shard.Handler, opts ...grpc.DialOption) *shard.Server {
	running = append(running, must(shard.Start(handler, opts...)))
	return running[len(running)-1]
}

func stopServers() {
	for _, server := range running {
		server.Close()
	}
	running = nil
}

// writing is a server made of Arrow's own writer.
func writing(records []arrow.RecordBatch) shard.Handler {
	return func(_ *flight.Ticket, stream flight.FlightService_DoGetServer) error {
		w := flight.NewRecordWriter(stream, ipc.WithSchema(records[0].Schema()))
		for _, record := range records {
			if err := w.Write(record); err != nil {
				return err
			}
		}
		return w.Close()
	}
}

func sending(p volley.Plan) shard.Handler {
	stmt := must(engine.Prepare(p))
	return func(_ *flight.Ticket, stream flight.FlightService_DoGetServer) error {
		return flightio.Send(stream, stmt)
	}
}

// drain is a client made of Arrow's own reader, which reads all the streams at once and drops their rows.
func drain(servers ...*shard.Server) int64 {
	var rows atomic.Int64
	var group sync.WaitGroup
	for _, server := range servers {
		group.Go(func() {
			rows.Add(rowsOf[arrow.RecordBatch](must(flight.NewRecordReader(must(server.Client.DoGet(ctx, &flight.Ticket{}))))))
		})
	}
	group.Wait()
	return rows.Load()
}

// A reader is of either version.
type reader[R any] interface {
	Next() bool
	Record() R
	Err() error
	Release()
}

func rowsOf[R interface{ NumRows() int64 }](r reader[R]) (rows int64) {
	defer r.Release()
	for r.Next() {
		rows += r.Record().NumRows()
	}
	return must(rows, r.Err())
}
