//go:build duckdb_arrow

package main

import (
	"cmp"
	"flag"

	"github.com/volley-arrow/volley"
)

var limitMiB = flag.Int64("limit", 0, "the memory limit in MiB, in place of that of a suite or a report")

// within has a workload run in so many MiB, or in those of the flag.
func within(mib int64, w workload) workload {
	w.limit = cmp.Or(*limitMiB, mib) << 20
	return w
}

// limitedSuite gives both engines the same limit, on Parquet files.
func limitedSuite(scale float64) suite {
	return suite{files: starFiles(scale), workloads: []workload{
		within(64, onStarFiles(scale, "groupjoin", 1.5)), within(128, onStarFiles(scale, "sort", 2)),
	}}
}

// spillingSuite compares Volley within a limit to Volley without one, on Parquet files.
func spillingSuite(scale float64) suite {
	s := suite{files: starFiles(scale), workloads: []workload{
		within(64, onStarFiles(scale, "top3wide", 0.33)), within(32, onStarFiles(scale, "agg2m", 0)), within(256, workload{
			name: "sortstr_parquet", sql: "SELECT note FROM sales ORDER BY note", sortedBy: "note",
			plan: func(b *bench) volley.Plan { return b.from("sales").Select("note").Sort(asc("note")) },
		}),
	}}
	for i := range s.workloads {
		s.workloads[i].against = itself
	}
	return s
}

// tpchLimitedSuite is TPC-H from Parquet in 32 MiB. It is for the reports, since DuckDB needs more.
func tpchLimitedSuite(scale float64) suite {
	s := tpchParquetSuite(scale)
	for i, w := range s.workloads {
		s.workloads[i] = within(32, w)
	}
	return s
}
