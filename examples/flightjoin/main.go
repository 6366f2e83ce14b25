// Command flightjoin joins a few local users with a server's million requests. It prints the result, the
// bytes that the server sent with the join's runtime filter and without it, and both sides' profiles.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/examples/shard"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

const rows, customers = 1_000_000, 5_000

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	served := make(chan volley.Profile, 1)
	server, err := serve(served)
	if err != nil {
		return err
	}
	defer server.Close()

	eng := volley.New(volley.Config{})
	q := byPlan(flightio.Source(server.Client, &flight.Ticket{Ticket: []byte("requests")}, shard.Schema, flightio.SendFilters(0)))

	var with, without volley.Profile
	if err := volley.Print(out, eng.Run(ctx, q, volley.ProfileTo(&with))); err != nil {
		return err
	}
	atServer := <-served
	if err := volley.Print(io.Discard, eng.Run(ctx, q, volley.ProfileTo(&without), volley.Without(volley.RuntimeFilters))); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\nwith the filter:    %7d rows in %v\nwithout the filter: %7d rows in %v\n\nreader:\n%v\nserver:\n%v",
		with.RowsScanned-customers, batch.Size(with.BytesRead), without.RowsScanned-customers, batch.Size(without.BytesRead), with, atServer)
	return err
}

func byPlan(requests scan.Source) volley.Plan {
	return volley.From(requests).Join(volley.From(subscriptions()), volley.Inner, volley.Using("user")).
		GroupBy("plan").Agg(expr.CountAll().As("requests"), expr.Max("ms").As("slowest")).
		Sort(expr.Asc("plan"))
}

// serve starts a server that heeds its readers' filters, and reports the profile of each call.
func serve(served chan<- volley.Profile) (*shard.Server, error) {
	all, err := volley.New(volley.Config{}).Prepare(volley.From(shard.Requests(0, rows)))
	if err != nil {
		return nil, err
	}
	return shard.Start(func(ticket *flight.Ticket, stream flight.FlightService_DoGetServer) error {
		stmt, err := flightio.Narrowed(all, ticket)
		if err != nil {
			return err
		}
		var profile volley.Profile
		defer func() { served <- profile }()
		return flightio.Send(stream, stmt, volley.ProfileTo(&profile))
	})
}

// subscriptions makes up the reader's own table. Its key is narrower than the server's.
func subscriptions() scan.Source {
	schema := arrow.NewSchema([]arrow.Field{{Name: "user", Type: arrow.PrimitiveTypes.Int32}, {Name: "plan", Type: arrow.BinaryTypes.String}}, nil)
	b := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer b.Release()
	for i := range customers {
		b.Field(0).(*array.Int32Builder).Append(int32(i * (shard.Users / customers)))
		b.Field(1).(*array.StringBuilder).Append([]string{"basic", "plus", "team"}[i%3])
	}
	return scan.Batches(schema, []arrow.RecordBatch{b.NewRecordBatch()}, scan.Named("subscriptions"))
}
