//go:build duckdb_arrow

package main

import (
	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// phasesSuite has the longest steps that come between pipelines, for the cancel report.
func phasesSuite(scale float64) suite {
	return suite{tables: coreSuite(scale).tables, workloads: []workload{{
		name: "large_build", sql: "SELECT max(note) FROM items JOIN sales USING (item_id)",
		plan: func(b *bench) volley.Plan {
			return b.from("items").Join(b.from("sales"), volley.Inner, volley.Using("item_id"), volley.BuildRight()).Agg(expr.Max("note"))
		},
	}, {
		name: "median", sql: "SELECT median(price) FROM sales",
		plan: func(b *bench) volley.Plan { return b.from("sales").Agg(expr.Median("price")) },
	}}}
}

// mixedSuite is TPC-H from Parquet, with a sort, a TopN and a long result on the same files.
func mixedSuite(scale float64) suite {
	f := tpchFiles(scale)
	return suite{workloads: append(tpchOn(f, scale).workloads, workload{
		name: "sort", sql: "SELECT o_orderkey, o_comment FROM orders ORDER BY o_comment DESC, o_orderkey OFFSET (SELECT count(*) - 1000 FROM orders)",
		plan: func(b *bench) volley.Plan {
			orders := f.from(b, "orders").Select("o_orderkey", "o_comment")
			return orders.Sort(desc("o_comment"), asc("o_orderkey")).Offset(f.sources["orders"].Info().Rows - 1000)
		},
	}, workload{
		name: "top", sql: "SELECT sum(p) FROM (SELECT l_extendedprice p FROM lineitem QUALIFY row_number() OVER (PARTITION BY l_orderkey ORDER BY p DESC) <= 2)",
		plan: func(b *bench) volley.Plan {
			return f.from(b, "lineitem").TopN(volley.TopN{N: 2, Per: []string{"l_orderkey"}, By: []expr.SortKey{desc("l_extendedprice")}}).Agg(expr.Sum("l_extendedprice"))
		},
	}, workload{
		name: "export", sql: "SELECT c_custkey, c_name FROM customer WHERE c_nationkey < 10",
		plan: func(b *bench) volley.Plan {
			return f.from(b, "customer").Filter(col("c_nationkey").Lt(10)).Select("c_custkey", "c_name")
		},
	})}
}
