package flightio

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ipcfile"
	"github.com/volley-arrow/volley/scan"
)

// A call is one DoGet.
type call struct {
	schema  *arrow.Schema
	request scan.Request
	deliver func(scan.Delivery) error

	server  net.Addr
	decoder *ipcfile.Stream // nil until the schema has come
}

func (c *call) run(ctx context.Context, client flight.Client, ticket *flight.Ticket) error {
	ctx, cancel := context.WithCancel(ctx) // nothing else ends a call
	defer cancel()
	in := &inbox{arena: c.request.Arena}
	defer in.drop()
	stream, err := client.DoGet(ctx, ticket, grpc.ForceCodecV2(in), grpc.MaxCallRecvMsgSize(c.maxMessage()))
	if err != nil {
		return err
	}
	defer func() {
		if c.decoder != nil {
			c.decoder.Close()
		}
		if server, ok := peer.FromContext(stream.Context()); ok {
			c.server = server.Addr
		}
	}()
	for number := 0; ; number++ {
		data, err := stream.Recv()
		switch {
		case err == io.EOF && c.decoder == nil: //nolint:errorlint // gRPC gives it bare, and only for a call that ended well
			return fmt.Errorf("%w: the stream ended without a schema", batch.ErrCorrupt)
		case err == io.EOF: //nolint:errorlint // likewise
			return nil
		case err != nil:
			return cmp.Or(in.refusal, err)
		}
		c.request.BytesRead.Add(int64(len(data.DataHeader) + len(data.DataBody) + len(data.AppMetadata)))
		if err := c.take(data, in); err != nil {
			return fmt.Errorf("message %d: %w", number, err)
		}
		in.drop()
	}
}

// maxMessage is what gRPC is told to refuse, since it holds a message before we can count it.
func (c *call) maxMessage() int {
	if c.request.Arena == nil {
		return math.MaxInt32
	}
	return int(min(c.request.Arena.Budget().Limit()/2, math.MaxInt32))
}

// take handles one message: the schema, a dictionary or a batch.
func (c *call) take(data *flight.FlightData, in *inbox) (err error) {
	switch {
	case len(data.DataHeader) == 0 && len(data.DataBody) == 0: // it is only for the application's metadata
		return nil
	case c.decoder == nil:
		if c.decoder, err = ipcfile.OpenStream(data.DataHeader); err != nil {
			return err
		}
		if err := scan.MatchSchema(c.decoder.Schema(), c.schema); err != nil {
			return fmt.Errorf("%w: the stream does not match the schema: %w", batch.ErrCorrupt, err)
		}
		return nil
	}
	if err := in.adopt(data); err != nil {
		return err
	}
	arrays, rows, err := c.decoder.Read(data.DataHeader, in.body.Bytes(), c.request.Columns, in.body, in.memory)
	if err != nil || arrays == nil { // a dictionary stays in the budget until its buffers are freed
		return err
	}
	next := scan.Delivery{Rows: int(rows), Arrays: arrays, Memory: in.memory}
	in.drop()
	return c.deliver(next)
}

// unreachable reports whether a call failed before its server had given anything.
func (c *call) unreachable(err error) bool {
	return c.decoder == nil && status.Code(err) == codes.Unavailable
}
