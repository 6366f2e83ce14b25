package parquetfile_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/parquetfile"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/storage"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func TestOneHugeRowGroup(t *testing.T) {
	const rows = 600_000
	record := tt.Batch(tt.Ints("id", rows, func(row int) int { return row }), tt.Strings("note", rows, func(row int) string { return fmt.Sprintf("%020d", row) }))
	data := write(t, record, plain, parquet.WithDataPageSize(100<<10))
	source := open(t, data)
	p := volley.From(source).Agg(expr.Sum("id"), expr.Max("note"))
	profile := want(t, p, fmt.Sprintf("%d %020d", rows*(rows-1)/2, rows-1), volley.MemoryLimit(4<<20))
	if size := int64(len(data)); size < 16<<20 || profile.BytesRead > size+size/100 {
		t.Errorf("%d bytes were read of %d: a page that two splits share must be read once", profile.BytesRead, size)
	}

	splits := must(source.Open(t.Context(), scan.Request{SplitRows: 64 << 10}))
	defer splits.Close()
	for range 4 {
		cursor := must(splits.NewCursor(nil))
		defer cursor.Close()
		if !must(cursor.Claim(t.Context())) || must(cursor.Next(10)) != 10 {
			t.Fatal("a worker is left without rows")
		}
	}
}

func TestLongValuesShortenTheWindows(t *testing.T) {
	record := tt.Batch(tt.Strings("s", 400, func(row int) string { return fmt.Sprintf("%0100000d", row) }))
	p := volley.From(open(t, write(t, record, plain, parquet.WithBatchSize(1), parquet.WithStats(false))))
	want(t, p.Agg(expr.Count("s")), "400", volley.MemoryLimit(32<<20), volley.Workers(1))
}

func TestCodesAreHandedOnUntilTheDictionaryIsAbandoned(t *testing.T) {
	name := func(row int) string { return fmt.Sprint("name-", max(row%3, row-5000)) }
	source := open(t, write(t, tt.Batch(tt.Strings("s", 10_000, name)), parquet.WithBatchSize(100), parquet.WithDataPageSize(100), parquet.WithDictionaryPageSizeLimit(1000)))
	splits := must(source.Open(t.Context(), scan.Request{Columns: []int{0}, SplitRows: 10_000}))
	defer splits.Close()
	cursor := must(splits.NewCursor(nil))
	defer cursor.Close()
	must(cursor.Claim(t.Context()))
	v, coded := batch.NewVector(nil), ""
	for row := 0; must(cursor.Next(1000)) > 0; row += 1000 {
		must(0, cursor.Load(v, 0, batch.Selection{}))
		if coded += fmt.Sprint(v.Dict != nil)[:1]; string(v.Flat().At(999)) != name(row+999) {
			t.Errorf("row %d is %s", row+999, v.Flat().At(999))
		}
	}
	if coded != "tttttfffff" {
		t.Errorf("the windows with codes are %s", coded)
	}
}

// With fewer slots than workers could use, one that waits for a read must not be kept from its slot by those that wait for it.
func TestRemoteFiles(t *testing.T) {
	for seed := range seeds() / 6 {
		record, data := generate(t, seed, 5, 3000)
		var requests atomic.Int64
		remote := storage.Object("remote", int64(len(data)), func(_ context.Context, dst []byte, offset int64) error {
			requests.Add(1)
			copy(dst, data[offset:])
			return nil
		})
		p := volley.From(must(parquetfile.Open(t.Context(), remote)).Source(nil))
		got, _ := run(t, p, volley.BatchRows(8))
		if sameRows(t, "the whole file", got, lines(record)); requests.Load() > 12 {
			t.Errorf("seed %d: %d requests", seed, requests.Load())
		}
		compareFilters(t, seeded(uint64(seed)), p, tt.Cut(record, 3000), 6)
	}
}
