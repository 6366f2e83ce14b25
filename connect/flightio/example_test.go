package flightio_test

import (
	"context"
	"fmt"
	"log"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

// A salesService answers every ticket with one statement.
type salesService struct {
	flight.BaseFlightServer
	stmt *volley.Stmt
}

func (s *salesService) DoGet(_ *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	return flightio.Send(stream, s.stmt)
}

func Example() {
	type sale struct{ Qty int32 }
	eng := volley.New(volley.Config{})
	stmt, err := eng.Prepare(volley.From(scan.Structs([]sale{{3}, {5}, {4}})))
	if err != nil {
		log.Fatal(err)
	}
	server := flight.NewServerWithMiddleware(nil)
	server.RegisterFlightService(&salesService{stmt: stmt})
	if err := server.Init("127.0.0.1:0"); err != nil {
		log.Fatal(err)
	}
	go func() { _ = server.Serve() }()

	client, err := flight.NewClientWithMiddleware(server.Addr().String(), nil, nil, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	sales := flightio.Source(client, &flight.Ticket{Ticket: []byte("sales")}, stmt.Schema())
	fmt.Println(volley.Collect[int64](eng.Run(context.Background(), volley.From(sales).Agg(expr.Sum("Qty")))))

	_, _ = client.Close(), eng.Close()
	server.Shutdown()
	// Output: [12] <nil>
}
