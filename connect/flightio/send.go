package flightio

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/internal/ipcbatch"
)

// Send runs a statement, with the call's context, and sends its result. A DoGet handler returns its
// error, which has a gRPC status and still serves [errors.Is].
//
// No message has more than 1 MiB of data, unless a single row does, so a client with gRPC's default limit
// of 4 MiB can read it. While Send waits for a slow client, the query keeps its memory but holds no worker.
func Send(stream flight.FlightService_DoGetServer, stmt *volley.Stmt, opts ...volley.Option) error {
	if err := ipcbatch.Check(stmt.Schema()); err != nil {
		return withStatus(err)
	}
	s := &sender{stream: stream, schema: stmt.Schema(), packer: newPacker(stmt.Schema())}
	defer s.close()
	if err := flight.NewRecordWriter(stream, ipc.WithSchema(s.schema)).Close(); err != nil { // which sends the schema
		return withStatus(err)
	}
	for record, err := range stmt.Run(stream.Context(), append([]volley.Option{volley.BatchRows(batchRows)}, opts...)...) {
		if err == nil {
			err = s.send(record)
		}
		if err != nil {
			return withStatus(err)
		}
	}
	return nil
}

// grpc-go takes a buffer of 1 MiB, and clears it, for any message from 32 KiB to that size. So batches
// are longer than a query's usual ones, unless the caller says otherwise, and a body leaves room for its header.
const (
	batchRows = 8192
	maxBody   = 1<<20 - 16<<10
)

// A sender is the [ipc.PayloadWriter] of a stream.
type sender struct {
	stream flight.FlightService_DoGetServer
	schema *arrow.Schema
	packer *packer

	writer   *ipc.Writer
	starting bool // the writer has written nothing
	body     bytes.Buffer

	// Of the batch that is being written.
	divisible bool
	excess    int // the size of a message that was too large, after which none is sent
}

// send sends a batch whole if it fits, and else in as many parts as would on average.
func (s *sender) send(record arrow.RecordBatch) error {
	packed, err := s.packer.pack(record)
	if err != nil {
		return err
	}
	err = s.encode(packed)
	if packed.Release(); err != nil || s.excess == 0 {
		return err
	}
	rows := record.NumRows()
	step := max(rows/int64(s.excess/maxBody+1), 1)
	for from := int64(0); from < rows && err == nil; from += step {
		part := record.NewSlice(from, min(from+step, rows))
		err = s.send(part)
		part.Release()
	}
	return err
}

// encode writes a batch, after its dictionaries.
func (s *sender) encode(record arrow.RecordBatch) error {
	// A writer keeps a dictionary that is only nearly the same as the last, so each batch that has one gets its own.
	if s.writer == nil || s.packer.dictionaries {
		s.close()
		s.writer, s.starting = ipc.NewWriterWithPayloadWriter(s, ipc.WithSchema(s.schema)), true
	}
	s.divisible, s.excess = record.NumRows() > 1, 0
	return s.writer.Write(record)
}

// close releases the writer's dictionaries, and sends nothing.
func (s *sender) close() {
	if s.writer != nil {
		_ = s.writer.Close() // it only repeats the error of a Write
	}
}

// Start implements [ipc.PayloadWriter].
func (*sender) Start() error { return nil }

// Close implements [ipc.PayloadWriter].
func (*sender) Close() error { return nil }

// WritePayload implements [ipc.PayloadWriter].
func (s *sender) WritePayload(payload ipc.Payload) error {
	if s.starting { // it is the schema, which has been sent
		s.starting = false
		return nil
	}
	var size counter
	if _ = payload.SerializeBody(&size); s.divisible && size > maxBody { // counting cannot fail
		s.excess = max(s.excess, int(size))
	}
	if s.excess > 0 {
		return nil
	}
	s.body.Reset()
	s.body.Grow(int(size))
	if err := payload.SerializeBody(&s.body); err != nil {
		return err
	}
	header := payload.Meta()
	defer header.Release()
	return s.stream.Send(&flight.FlightData{DataHeader: header.Bytes(), DataBody: s.body.Bytes()})
}

type counter int

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}
