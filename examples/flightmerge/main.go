// Command flightmerge starts shards that stream their rows in the order of time, and merges the streams
// under a limit. It prints the result, the time to its first row, the peak memory and the profile.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/examples/shard"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

const shards, rowsPerShard, limit = 4, 500_000, 10

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	var streams []volley.Plan
	for number := range shards {
		server, err := serve(number)
		if err != nil {
			return err
		}
		defer server.Close()
		source := flightio.Source(server.Client, &flight.Ticket{Ticket: []byte("requests")}, shard.Schema, scan.Named(fmt.Sprint("shard ", number)))
		streams = append(streams, volley.From(source))
	}
	q := volley.Merge(streams, expr.Asc("at")).Limit(limit)

	var profile volley.Profile
	var first time.Duration
	start := time.Now()
	err := volley.Print(out, func(yield func(arrow.RecordBatch, error) bool) {
		for record, err := range volley.New(volley.Config{}).Run(ctx, q, volley.ProfileTo(&profile)) {
			if first == 0 {
				first = time.Since(start)
			}
			if !yield(record, err) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\nfirst row after %v, peak memory %v, %d of %d rows read\n\n%v",
		first.Round(time.Microsecond), batch.Size(profile.PeakMemory), profile.RowsScanned, shards*rowsPerShard, profile)
	return err
}

// serve starts a shard. Its log is stored in order, so the sort costs nothing.
func serve(number int) (*shard.Server, error) {
	stmt, err := volley.New(volley.Config{}).Prepare(volley.From(shard.Requests(number, rowsPerShard)).Sort(expr.Asc("at")))
	if err != nil {
		return nil, err
	}
	return shard.Start(func(_ *flight.Ticket, stream flight.FlightService_DoGetServer) error {
		return flightio.Send(stream, stmt)
	})
}
