//go:build duckdb_arrow

package main

import (
	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// mixedSuite is TPC-H from Parquet, with a sort, a TopN and a long result on the same files.
func mixedSuite(scale float64) suite {
	s := tpchParquetSuite(scale)
	s.workloads = append(s.workloads, workload{
		name: "sort", sql: "SELECT o_orderkey, o_comment FROM orders ORDER BY o_comment DESC, o_orderkey OFFSET (SELECT count(*) - 1000 FROM orders)",
		plan: func(b *bench) volley.Plan {
			orders := b.from("orders").Select("o_orderkey", "o_comment")
			return orders.Sort(desc("o_comment"), asc("o_orderkey")).Offset(b.files.sources["orders"].Info().Rows - 1000)
		},
	}, workload{
		name: "top", sql: "SELECT sum(p) FROM (SELECT l_extendedprice p FROM lineitem QUALIFY row_number() OVER (PARTITION BY l_orderkey ORDER BY p DESC) <= 2)",
		plan: func(b *bench) volley.Plan {
			return b.from("lineitem").TopN(volley.TopN{N: 2, Per: []string{"l_orderkey"}, By: []expr.SortKey{desc("l_extendedprice")}}).Agg(expr.Sum("l_extendedprice"))
		},
	}, workload{
		name: "export", sql: "SELECT c_custkey, c_name FROM customer WHERE c_nationkey < 10",
		plan: func(b *bench) volley.Plan {
			return b.from("customer").Filter(col("c_nationkey").Lt(10)).Select("c_custkey", "c_name")
		},
	})
	return s
}
