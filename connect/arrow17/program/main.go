//go:build arrow17program

// Command program is what a user of v17 might write, and a test runs it. It writes a file with v17's Parquet,
// joins what that reads back with what parquetio reads, and serves the result through v17's Flight to another query.
// Its build tag spares every other build from compiling those packages.
package main

import (
	"bytes"
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/flight"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/pqarrow"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/arrow17"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/expr"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

type service struct {
	flight.BaseFlightServer
	stmt *volley.Stmt
}

func (s *service) DoGet(_ *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	reader := must(arrow17.Run(stream.Context(), s.stmt))
	defer reader.Release()
	writer := flight.NewRecordWriter(stream, ipc.WithSchema(reader.Schema()))
	for reader.Next() {
		check(writer.Write(reader.Record()))
	}
	check(reader.Err())
	return writer.Close()
}

func main() {
	ctx, eng, mem := context.Background(), volley.New(volley.Config{}), memory.DefaultAllocator
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "city", Type: arrow.BinaryTypes.String}, {Name: "qty", Type: arrow.PrimitiveTypes.Int32, Nullable: true},
	}, nil)
	table := must(array.TableFromJSON(mem, schema, strings.Fields(
		`[{"id":1,"city":"Oslo","qty":2},{"id":2,"city":"Lima","qty":null},{"id":3,"city":"Oslo","qty":5}] [{"id":4,"city":"Lima","qty":1}]`)))
	var parquet bytes.Buffer
	check(pqarrow.WriteTable(table, &parquet, 3, nil, pqarrow.DefaultWriterProps()))
	path := filepath.Join(os.Args[1], "sales.parquet")
	check(os.WriteFile(path, parquet.Bytes(), 0o600))

	reader := must(pqarrow.NewFileReader(must(file.OpenParquetFile(path, false)), pqarrow.ArrowReadProperties{BatchSize: 2}, mem))
	theirs := volley.From(must(arrow17.Source(must(reader.GetRecordReader(ctx, nil, nil))))).Select("id", "city")
	ours := volley.From(must(parquetio.Open(ctx, path))).Select("id", "qty")

	server := flight.NewServerWithMiddleware(nil)
	check(server.Init("127.0.0.1:0"))
	server.RegisterFlightService(&service{stmt: must(eng.Prepare(theirs.Join(ours, volley.Inner, volley.Using("id"))))})
	go func() { check(server.Serve()) }()
	defer server.Shutdown()

	client := must(flight.NewClientWithMiddleware(server.Addr().String(), nil, nil, grpc.WithTransportCredentials(insecure.NewCredentials())))
	joined := must(flight.NewRecordReader(must(client.DoGet(ctx, &flight.Ticket{}))))
	defer joined.Release()
	q := volley.From(must(arrow17.Source(joined))).GroupBy("city").Agg(expr.Sum("qty").As("qty")).Sort(expr.Asc("city"))
	check(volley.Print(os.Stdout, eng.Run(ctx, q)))
}
