package flightio_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"go.uber.org/goleak"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/examples/shard"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type stream = flight.FlightService_DoGetServer

var ticket = &flight.Ticket{Ticket: []byte("rows")}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newEngine returns an engine that must have freed everything by the end of the test.
func newEngine(t testing.TB, config volley.Config) *volley.Engine {
	engine := volley.New(config)
	t.Cleanup(func() {
		if stats := engine.Stats(); stats.MemoryInUse != 0 || stats.SpillInUse != 0 || stats.QueriesRunning != 0 {
			t.Errorf("at the end, the engine has %+v", stats)
		}
	})
	return engine
}

func serve(t testing.TB, handler shard.Handler) *shard.Server {
	server := must(shard.Start(handler))
	t.Cleanup(server.Close)
	return server
}

func from(records ...arrow.RecordBatch) volley.Plan {
	return volley.From(scan.Batches(records[0].Schema(), records))
}

// servePlan starts a server that sends a plan's result, narrowed if the reader asks.
func servePlan(t testing.TB, p volley.Plan, opts ...volley.Option) (*shard.Server, *arrow.Schema) {
	stmt := must(newEngine(t, volley.Config{}).Prepare(p))
	return serve(t, func(ticket *flight.Ticket, s stream) error {
		narrowed, err := flightio.Narrowed(stmt, ticket)
		if err != nil {
			return err
		}
		return flightio.Send(s, narrowed, opts...)
	}), stmt.Schema()
}

// write sends records with Arrow's own writer.
func write(s flight.DataStreamWriter, records []arrow.RecordBatch, opts ...ipc.Option) error {
	w := flight.NewRecordWriter(s, append(opts, ipc.WithSchema(records[0].Schema()))...)
	for _, record := range records {
		if err := w.Write(record); err != nil {
			return err
		}
	}
	return w.Close()
}

// messages records what a writer sends.
type messages []*flight.FlightData

func (m *messages) Send(data *flight.FlightData) error {
	*m = append(*m, &flight.FlightData{DataHeader: slices.Clone(data.DataHeader), DataBody: slices.Clone(data.DataBody)})
	return nil
}

func messagesOf(records []arrow.RecordBatch, opts ...ipc.Option) (m messages) {
	return *must(&m, write(&m, records, opts...))
}

// splitStream returns the messages of an IPC stream just as they are.
func splitStream(data []byte) (all messages) {
	for r := bytes.NewReader(data); ; {
		start := data[len(data)-r.Len():]
		message, err := ipc.NewMessageReader(r).Message()
		if errors.Is(err, io.EOF) {
			return all
		}
		whole, body := start[:len(start)-r.Len()], int(must(message, err).BodyLen())
		if binary.LittleEndian.Uint32(whole) == 0xffffffff {
			whole = whole[4:]
		}
		all = append(all, &flight.FlightData{DataHeader: whole[4 : len(whole)-body], DataBody: whole[len(whole)-body:]})
	}
}

func (m messages) replay(_ *flight.Ticket, s stream) error {
	for _, data := range m {
		if err := s.Send(data); err != nil {
			return err
		}
	}
	return nil
}

// fetch reads a stream with Arrow's own reader, at gRPC's default limits.
func fetch(ctx context.Context, client flight.Client, ticket *flight.Ticket) (lines []string, err error) {
	call, err := client.DoGet(ctx, ticket)
	if err != nil {
		return nil, err
	}
	reader, err := flight.NewRecordReader(call)
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	for reader.Next() {
		lines = append(lines, tt.Lines(reader.RecordBatch())...)
	}
	return lines, reader.Err()
}

func read(t *testing.T, p volley.Plan, opts ...volley.Option) ([]string, error) {
	return tt.Read(t, newEngine(t, volley.Config{Workers: 3}).Run(t.Context(), p, opts...))
}

func numbers(rows, first, step int) arrow.RecordBatch {
	return tt.Batch(tt.Ints("n", rows, func(row int) int { return first + row*step }))
}

var numbersSchema = numbers(0, 0, 0).Schema()

func fromNumbers(server *shard.Server, opts ...scan.Option) volley.Plan {
	return volley.From(flightio.Source(server.Client, ticket, numbersSchema, opts...))
}

// ascending sends so many batches of rising numbers.
func ascending(s stream, batches, first, step int) error {
	const rows = 4096
	w := flight.NewRecordWriter(s, ipc.WithSchema(numbersSchema))
	for i := range batches {
		if err := w.Write(numbers(rows, first+i*rows*step, step)); err != nil {
			return err
		}
	}
	return w.Close()
}
