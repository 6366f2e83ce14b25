package volleytest_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet"
	"go.uber.org/goleak"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/connect/parquetio/parquetwrite"
	"github.com/volley-arrow/volley/examples/shard"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/teststore"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
	"github.com/volley-arrow/volley/volleytest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const rows = 96

// sample has an ascending id, and other columns with NULLs.
func sample() arrow.RecordBatch {
	column := func(name string, t arrow.DataType, value func(row int) string) tt.Column {
		values := make([]string, rows)
		for row := range values {
			if values[row] = value(row); row%11 == 3 {
				values[row] = "null"
			}
		}
		return tt.JSON(name, t, strings.Join(values, ", "))
	}
	return tt.Batch(
		tt.Ints("id", rows, func(row int) int { return 3 * row }),
		column("x", tt.Float64, func(row int) string { return []string{"'NaN'", fmt.Sprint(row%7, ".5")}[min(row%50, 1)] }),
		column("s", tt.String, func(row int) string { return fmt.Sprintf("'s%d'", row*7%13) }),
		column("list", arrow.ListOf(tt.Int32), func(row int) string { return fmt.Sprintf("[%d, 1]", row) }),
	)
}

func yieldAll(batches []arrow.RecordBatch) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for i := 0; i < len(batches) && yield(batches[i], nil); i++ {
		}
	}
}

func TestBuiltInSourcesPass(t *testing.T) {
	ctx, want := t.Context(), tt.Cut(sample(), 32)
	schema, sorted, folder := want[0].Schema(), scan.SortedBy(expr.Asc("id")), t.TempDir()
	for i, record := range want {
		var file bytes.Buffer
		w := must(ipc.NewFileWriter(&file, ipc.WithSchema(schema), ipc.WithLZ4()))
		if err := errors.Join(w.Write(record), w.Close(), os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".arrow")), file.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(folder, "all.parquet")
	err := parquetwrite.File(ctx, path, schema, yieldAll(want),
		parquet.WithMaxRowGroupLength(40), parquet.WithBatchSize(8), parquet.WithDataPageSize(64), parquet.WithBloomFilterEnabledFor("s", true))
	if err != nil {
		t.Fatal(err)
	}
	remote := volley.New(volley.Config{})
	stmt := must(remote.Prepare(volley.From(scan.Batches(schema, want))))
	server := must(shard.Start(func(_ *flight.Ticket, s flight.FlightService_DoGetServer) error { return flightio.Send(s, stmt) }))
	defer server.Close()

	for name, source := range map[string]scan.Source{
		"Batches":      scan.Batches(schema, want, sorted),
		"Table":        scan.Table(array.NewTableFromRecords(schema, want), sorted),
		"Stream":       scan.Stream(schema, func(context.Context) iter.Seq2[arrow.RecordBatch, error] { return yieldAll(want) }, sorted),
		"IPC":          must(scan.IPC(ctx, filepath.Join(folder, "*.arrow"), sorted)),
		"Parquet":      must(parquetio.Open(ctx, path, sorted)),
		"Flight":       flightio.Source(server.Client, &flight.Ticket{}, schema, sorted),
		"Store":        teststore.New(want, func(*scan.Snapshot) {}, sorted),
		"remote Store": teststore.New(want, func(s *scan.Snapshot) { s.Remote, s.ZeroCopy, s.Summarize = true, true, nil }),
	} {
		if err := volleytest.TestSource(ctx, source, want...); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBrokenSourcesAreCaught(t *testing.T) {
	want := tt.Cut(array.NewRecordBatch(arrow.NewSchema(sample().Schema().Fields()[:2], nil), sample().Columns()[:2], rows), 32)
	store := func(change func(*scan.Snapshot)) scan.Source { return teststore.New(want, change) }
	summary := func(column string, change func(*scan.Summary)) scan.Source {
		return store(func(s *scan.Snapshot) {
			summarize := s.Summarize
			s.Summarize = func(ctx context.Context, field int) (scan.Summary, error) {
				summary, err := summarize(ctx, field)
				if want[0].ColumnName(field) == column {
					change(&summary)
				}
				return summary, err
			}
		})
	}
	var reading atomic.Int32
	kept := tt.Ints("id", rows, func(row int) int { return 3 * row }).Array
	const all, again, few, statistics = "it gives the wanted rows", "it can be read again", "the selected rows", "its statistics"
	for name, c := range map[string]struct {
		source  scan.Source
		promise string
	}{
		"a segment is lost":  {store(func(s *scan.Snapshot) { s.Segments = s.Segments[:2] }), all},
		"the order is wrong": {scan.Batches(want[0].Schema(), []arrow.RecordBatch{want[1], want[0], want[2]}), all},
		"another schema":     {scan.Batches(sample().Schema(), nil), "it has 4 columns, not 2"},
		"it runs once":       {scan.Reader(must(array.NewRecordReader(want[0].Schema(), want))), again},
		"an array is not retained": {store(func(s *scan.Snapshot) {
			read := s.Read
			s.Segments, s.Summarize, s.Pick = []int{rows}, nil, nil
			s.Read = func(ctx context.Context, c scan.Chunk) (arrow.Array, error) {
				if c.Column == "id" {
					return kept, nil
				}
				var parts []arrow.Array
				for c.Segment, c.To = 0, 32; c.Segment < 3; c.Segment++ {
					parts = append(parts, must(read(ctx, c)))
				}
				return array.Concatenate(parts, c.Allocator)
			}
		}), "has been released"},
		"snapshots share a place": {store(func(s *scan.Snapshot) {
			if reading.Add(1) > 1 {
				s.Segments = s.Segments[:1]
			}
			s.Close = func() { reading.Add(-1) }
		}), "several queries at once"},
		"Pick is off by one": {store(func(s *scan.Snapshot) {
			pick := s.Pick
			s.Pick = func(ctx context.Context, c scan.Chunk, rows []int) (arrow.Array, error) {
				rows = slices.Clone(rows)
				rows[0] = max(rows[0]-1, 0)
				return pick(ctx, c, rows)
			}
		}), few},
		"one bound is too tight": {summary("id", func(s *scan.Summary) { s.Max = tt.JSON("", tt.Int64, "93, 188, 285").Array }), statistics},
		"NULLs are denied":       {summary("x", func(s *scan.Summary) { s.Nulls[1] = 0 }), statistics},
		"NaNs are denied":        {summary("x", func(s *scan.Summary) { s.NoNaN = true }), statistics},
		"one member is denied": {summary("id", func(s *scan.Summary) {
			s.MayHold = func(_ int, values arrow.Array) bool { return values.ValueStr(0) != "120" }
		}), statistics},
		"it is not sorted": {scan.Batches(want[0].Schema(), want, scan.SortedBy(expr.Asc("x"))), "not sorted"},
	} {
		if err := volleytest.TestSource(t.Context(), c.source, want...); !strings.Contains(fmt.Sprint(err), c.promise) {
			t.Errorf("%s: got %v, want an error with %q", name, err, c.promise)
		}
	}
	if volleytest.TestSource(t.Context(), nil, want...) == nil || volleytest.TestSource(t.Context(), store(nil)) == nil {
		t.Error("there was nothing to test")
	}
}
