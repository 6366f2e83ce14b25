//go:build duckdb_arrow

package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/internal/tpch"
)

// tpchSuite takes its data, its SQL and its published answers from DuckDB's tpch extension.
func tpchSuite(scale float64) suite {
	s := suite{setup: fmt.Sprintf("CALL dbgen(sf = %g)", scale)}
	for _, number := range slices.Sorted(maps.Keys(tpch.Queries)) {
		w := workload{
			name:    fmt.Sprintf("q%02d", number),
			target:  1,
			sqlFrom: fmt.Sprintf("SELECT rtrim(query, e'; \\n') FROM tpch_queries() WHERE query_nr = %d", number),
			plan:    func(b *bench) volley.Plan { return tpch.Queries[number](b.from) },
		}
		if slices.Contains([]float64{0.01, 0.1, 1}, scale) {
			w.published = fmt.Sprintf("SELECT answer FROM tpch_answers() WHERE query_nr = %d AND scale_factor = %g", number, scale)
		}
		s.workloads = append(s.workloads, w)
	}
	return s
}
