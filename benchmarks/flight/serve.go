package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/examples/shard"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/testtable"
)

// serveCheck serves the shards of examples/flightmerge and their merge, and queries over the script's own
// server, whose port is the argument. It prints its address.
func serveCheck() {
	const shards, rowsPerShard = 4, 500_000
	plans := map[string]volley.Plan{
		"wide":    from([]arrow.RecordBatch{testtable.Batch(testtable.Strings("s", 12, func(row int) string { return strings.Repeat(fmt.Sprint(row%10), 600_000) }))}),
		"failing": volley.From(shard.Requests(0, 10)).Select(expr.Col("user").IntDiv(0)),
	}
	var inputs []volley.Plan
	for number := range shards {
		log := volley.From(shard.Requests(number, rowsPerShard))
		plans[fmt.Sprint("shard ", number)] = log
		inputs = append(inputs, volley.From(flightio.Source(start(sending(log)).Client, nil, shard.Schema)))
	}
	plans["merged"] = volley.Merge(inputs, expr.Asc("at"))

	python := must(flight.NewClientWithMiddleware("127.0.0.1:"+flag.Arg(0), nil, nil, grpc.WithTransportCredentials(insecure.NewCredentials())))
	info := must(python.GetFlightInfo(ctx, &flight.FlightDescriptor{Type: flight.DescriptorCMD}))
	theirs := volley.From(must(flightio.Endpoints(python, info, nil, flightio.SendFilters(0))))
	sevens := from([]arrow.RecordBatch{testtable.Batch(testtable.Ints("id", 500_000, func(row int) int { return 7 * row }))})
	plans["relayed"], plans["joined"] = theirs, theirs.Join(sevens, volley.Semi, volley.Using("id"))

	fmt.Println(start(func(ticket *flight.Ticket, stream flight.FlightService_DoGetServer) error {
		return sending(plans[string(ticket.Ticket)])(ticket, stream)
	}).Address)
	must(io.Copy(io.Discard, os.Stdin))
}
