package parquetfile_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio/internal/parquetfile"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/profile"
	"github.com/volley-arrow/volley/internal/storage"
	"github.com/volley-arrow/volley/scan"
)

var col = expr.Col

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// write returns the file that arrow-go makes of a batch.
func write(t testing.TB, record arrow.RecordBatch, properties ...parquet.WriterProperty) []byte {
	t.Helper()
	var file bytes.Buffer
	w := must(pqarrow.NewFileWriter(record.Schema(), &file, parquet.NewWriterProperties(properties...), pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema())))
	if err := w.Write(record); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// pagesOf makes pages of so many values.
func pagesOf(rows int64) []parquet.WriterProperty {
	return []parquet.WriterProperty{parquet.WithBatchSize(rows), parquet.WithDataPageSize(1)}
}

var (
	plain       = parquet.WithDictionaryDefault(false)
	pageIndex   = parquet.WithPageIndexEnabled(true)
	otherWriter = parquet.WithCreatedBy("another writer")
	withBloom   = parquet.WithBloomFilterEnabled(true)
)

func tryOpen(ctx context.Context, data []byte) (*parquetfile.File, error) {
	return parquetfile.Open(ctx, must(storage.Stat(fstest.MapFS{"file": {Data: data}}, "file")))
}

func open(t testing.TB, data []byte) scan.Source {
	t.Helper()
	f, err := tryOpen(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	return f.Source(nil)
}

func inMemory(batches ...arrow.RecordBatch) volley.Plan {
	return volley.From(scan.Batches(batches[0].Schema(), batches))
}

// tryRun returns the rows of a result. Whatever happens, the engine must be left with no memory in use.
func tryRun(t testing.TB, p volley.Plan, opts ...volley.Option) (rows []string, profile volley.Profile, err error) {
	t.Helper()
	engine := volley.New(volley.Config{Workers: 3})
	for record, failure := range engine.Run(t.Context(), p, append(opts, volley.ProfileTo(&profile))...) {
		if err = failure; err == nil {
			rows = append(rows, lines(record)...)
		}
	}
	if used := engine.Stats().MemoryInUse; used != 0 {
		t.Errorf("%d bytes are still in use", used)
	}
	return rows, profile, err
}

func run(t testing.TB, p volley.Plan, opts ...volley.Option) ([]string, volley.Profile) {
	t.Helper()
	rows, profile, err := tryRun(t, p, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return rows, profile
}

func want(t *testing.T, p volley.Plan, rows string, opts ...volley.Option) volley.Profile {
	t.Helper()
	got, profile := run(t, p, opts...)
	if got := strings.Join(got, "; "); got != rows {
		t.Errorf("got %q, want %q", got, rows)
	}
	return profile
}

func sameRows(t testing.TB, what string, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: row %d is\n%.500s, want\n%.500s", what, i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: %d rows, want %d", what, len(got), len(want))
	}
}

func lines(record arrow.RecordBatch) []string {
	rows := make([]string, record.NumRows())
	for row := range rows {
		rows[row] = texts(record.Columns(), row)
	}
	return rows
}

func texts(arrays []arrow.Array, row int) string {
	values := make([]string, len(arrays))
	for i, a := range arrays {
		values[i] = text(a, row)
	}
	return strings.Join(values, " ")
}

// text prints a value without the names of fields, or a timestamp's unit and zone.
func text(a arrow.Array, row int) string {
	if a.DataType().ID() == arrow.NULL || a.IsNull(row) {
		return "NULL"
	}
	switch a := a.(type) {
	case array.ExtensionArray:
		return text(a.Storage(), row)
	case *array.Dictionary:
		return text(a.Dictionary(), a.GetValueIndex(row))
	case *array.Timestamp:
		return a.Value(row).ToTime(a.DataType().(*arrow.TimestampType).Unit).Format("2006-01-02T15:04:05.999999999")
	case *array.Struct:
		fields := make([]arrow.Array, a.NumField())
		for i := range fields {
			fields[i] = a.Field(i)
		}
		return "{" + texts(fields, row) + "}"
	case array.ListLike:
		var items []string
		for from, to := a.ValueOffsets(row); from < to; from++ {
			items = append(items, text(a.ListValues(), int(from)))
		}
		return fmt.Sprint(items)
	}
	return strings.Clone(a.ValueStr(row))
}

// pruned returns the row groups and the pages that all the filters of a plan have ruled out.
func pruned(operator *profile.OperatorProfile) (groups, pages int64) {
	for _, f := range operator.Filters {
		groups, pages = groups+f.Pruned.RowGroups, pages+f.Pruned.Pages
	}
	for _, input := range operator.Inputs {
		g, p := pruned(input)
		groups, pages = groups+g, pages+p
	}
	return groups, pages
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }
