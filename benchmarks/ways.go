//go:build duckdb_arrow

package main

import (
	"context"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

// waysSuite brings five million sales in, and results out, in each way that a program can. In the column
// "own table", DuckDB reads its own table and keeps a large result to itself. In "same way", it takes the
// form that Volley does, or hands its result over as Volley does.
func waysSuite(scale float64) suite {
	s := suite{tables: coreSuite(scale / 4).tables}
	s.tables["nested"] = "SELECT {'id': sale_id, 'qty': qty, 'price': price, 'note': note} AS sale, range(store_id, store_id + qty % 5) AS stores FROM (" + s.tables["sales"] + ")"
	add := func(w workload, same func(context.Context, *bench) error) {
		name := w.name
		w.name = name + "/own table"
		if s.workloads = append(s.workloads, w); same != nil {
			w.name, w.runPeer = name+"/same way", same
			s.workloads = append(s.workloads, w)
		}
	}
	in := func(name, table, sql string, plan func(volley.Plan) volley.Plan, prepare input) {
		var once sync.Once
		var f form
		checked := *unchecked
		same := func(ctx context.Context, b *bench) error {
			if checked {
				return f.query(ctx, b, sql)
			}
			checked = true // the first run is the warm-up
			return f.check(ctx, b, sql, table)
		}
		if name == "v17" { // DuckDB's driver takes only v18
			same = nil
		}
		add(workload{name: "in_" + name, sql: fmt.Sprintf(sql, table), plan: func(b *bench) volley.Plan {
			var source scan.Source
			if once.Do(func() { f, b.err = prepare(b, table) }); b.err == nil {
				source, b.err = f.source()
			}
			return plan(volley.From(source))
		}}, same)
	}
	for _, way := range []struct {
		name    string
		prepare input
	}{
		{"batches", cutInto(2048)}, {"batches_of_64", cutInto(64)}, {"one_batch", cutInto(1 << 30)},
		{"table", asTable}, {"reader", asReader}, {"stream", asStream}, {"v17", asV17}, {"flight", asFlight},
		{"ipc", asIPC("plain")}, {"ipc_lz4", asIPC("lz4", ipc.WithLZ4())}, {"ipc_zstd", asIPC("zstd", ipc.WithZstd())}, {"parquet", asParquet},
	} {
		in(way.name, "sales", "SELECT store_id, sum(qty * price) FROM %s WHERE qty > 10 GROUP BY 1", func(p volley.Plan) volley.Plan {
			return p.Filter(col("qty").Gt(10)).GroupBy("store_id").Agg(expr.Sum(col("qty").Mul(col("price"))))
		}, way.prepare)
	}
	in("parquet_field", "nested", "SELECT sum(sale.price) FROM %s", func(p volley.Plan) volley.Plan { return p.Agg(expr.Sum(col("sale").Field("price"))) }, asParquet)
	in("parquet_list", "nested", "SELECT sum(stores[2]) FROM %s", func(p volley.Plan) volley.Plan { return p.Agg(expr.Sum(col("stores").Element(2))) }, asParquet)

	const sql = "SELECT sale_id, qty * price AS revenue, note FROM sales WHERE qty > 10"
	for _, way := range outputs {
		add(workload{
			name: "out_" + way.name, drain: way.drain, sql: sql, summary: "SELECT sum(sale_id), sum(revenue), sum(strlen(note)) FROM (%s)",
			plan: func(b *bench) volley.Plan {
				return b.from("sales").Filter(col("qty").Gt(10)).Select("sale_id", col("qty").Mul(col("price")).As("revenue"), "note")
			},
		}, func(ctx context.Context, b *bench) error { return way.same(ctx, b, sql) })
	}
	return s
}
