//go:build duckdb_arrow

package main

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array/arreflect"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/scan"
)

type structRow struct {
	ID    int64     `arrow:"id"`
	Qty   int32     `arrow:"qty"`
	Price float64   `arrow:"price"`
	Name  string    `arrow:"name"`
	At    time.Time `arrow:"at"`
	Maybe *int64    `arrow:"maybe"`
}

// BenchmarkStructs times a million rows on their way into structs, and out of them.
func BenchmarkStructs(b *testing.B) {
	const rows = 1_000_000
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	d, err := openDuck(b.Context(), runtime.GOMAXPROCS(0))
	must(err)
	defer func() { must(d.close()) }()
	_, err = d.conn.ExecContext(b.Context(), `CREATE TABLE t AS SELECT i AS id, (i % 50)::INT AS qty, i / 8 AS price, 'customer ' || i AS name,
		make_timestamp(i * 1000003) AS "at", CASE WHEN i % 10 > 0 THEN i END AS maybe FROM range(?) r(i)`, rows)
	must(err)
	t, err := d.export(b.Context(), "FROM t")
	must(err)
	eng, source := volley.New(volley.Config{}), volley.From(scan.Batches(t.schema, t.batches))
	want, err := volley.Collect[structRow](eng.Run(b.Context(), source))
	must(err)

	// The peers fill a slice that has room already.
	into := func(name string, collect func() []structRow) {
		b.Run(name, func(b *testing.B) {
			var got []structRow
			for b.Loop() {
				got = collect()
			}
			if !slices.EqualFunc(got, want, func(x, y structRow) bool {
				same := x.At.Equal(y.At) && (x.Maybe == y.Maybe || x.Maybe != nil && y.Maybe != nil && *x.Maybe == *y.Maybe)
				x.At, x.Maybe = y.At, y.Maybe
				return same && x == y
			}) {
				b.Error("the rows differ")
			}
		})
	}
	into("Collect", func() []structRow {
		all, err := volley.Collect[structRow](eng.Run(b.Context(), source))
		must(err)
		return all
	})
	into("Rows", func() []structRow {
		all := make([]structRow, 0, rows)
		for r, err := range volley.Rows[structRow](eng.Run(b.Context(), source)) {
			must(err)
			all = append(all, r)
		}
		return all
	})
	into("DuckDB Scan", func() []structRow {
		result, err := d.conn.QueryContext(b.Context(), "FROM t")
		must(err)
		all := make([]structRow, rows)
		for i := 0; result.Next(); i++ {
			r := &all[i]
			must(result.Scan(&r.ID, &r.Qty, &r.Price, &r.Name, &r.At, &r.Maybe))
		}
		must(result.Err())
		return all
	})
	into("arreflect to", func() []structRow {
		all := make([]structRow, 0, rows)
		for _, record := range t.batches {
			part, err := arreflect.RecordToSlice[structRow](record)
			must(err)
			all = append(all, part...)
		}
		return all
	})

	b.Run("scan.Structs", func(b *testing.B) {
		for b.Loop() {
			for _, err := range eng.Run(b.Context(), volley.From(scan.Structs(want))) {
				must(err)
			}
		}
	})
	b.Run("arreflect from", func(b *testing.B) {
		for b.Loop() {
			record, err := arreflect.RecordFromSlice(want, nil)
			must(err)
			record.Release()
		}
	})
}
