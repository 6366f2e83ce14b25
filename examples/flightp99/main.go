// Command flightp99 starts shards that each aggregate their own requests, and combines their partial
// states into a global 99th percentile. It prints the result, the bytes received and the profile.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/examples/shard"
	"github.com/volley-arrow/volley/expr"
)

const shards, rowsPerShard = 4, 250_000

// The shards and the reader agree on these.
var aggregates = []expr.Agg{expr.CountAll().As("requests"), expr.ApproxQuantile("ms", 0.99).As("p99")}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	// A coordinator's GetFlightInfo would give this.
	info, clients := &flight.FlightInfo{}, map[string]flight.Client{}
	for number := range shards {
		stmt, err := volley.New(volley.Config{}).Prepare(volley.From(shard.Requests(number, rowsPerShard)).GroupBy("route").Partial(aggregates...))
		if err != nil {
			return err
		}
		server, err := shard.Start(func(_ *flight.Ticket, stream flight.FlightService_DoGetServer) error {
			return flightio.Send(stream, stmt)
		})
		if err != nil {
			return err
		}
		defer server.Close()
		location := "grpc+tcp://" + server.Address
		clients[location], info.Schema = server.Client, flight.SerializeSchema(stmt.Schema(), memory.DefaultAllocator)
		info.Endpoint = append(info.Endpoint, &flight.FlightEndpoint{Ticket: &flight.Ticket{Ticket: []byte("latency")}, Location: []*flight.Location{{Uri: location}}})
	}

	states, err := flightio.Endpoints(nil, info, func(_ context.Context, location string) (flight.Client, error) {
		if client, ok := clients[location]; ok {
			return client, nil
		}
		return nil, fmt.Errorf("%q is not one of our shards", location)
	})
	if err != nil {
		return err
	}
	q := volley.From(states).GroupBy("route").Final(aggregates...).Sort(expr.Asc("route"))

	var profile volley.Profile
	if err := volley.Print(out, volley.New(volley.Config{}).Run(ctx, q, volley.ProfileTo(&profile))); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\n%d requests came as %d states in %v\n\n%v", shards*rowsPerShard, profile.RowsScanned, batch.Size(profile.BytesRead), profile)
	return err
}
