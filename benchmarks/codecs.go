//go:build duckdb_arrow

package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/volley-arrow/volley"
)

// codecsSuite reads files that DuckDB writes in each of its codecs and both versions of the format.
func codecsSuite(scale float64) suite {
	f := &files{set: fmt.Sprint("codecs-", scale), write: func(ctx context.Context, b *bench, name, path string) error {
		const query = `SELECT i, i %% 7 = 0 AS flag, (hash(i, 1) %% 100)::TINYINT AS small, hash(i, 2) AS unsigned, hash(i, 3) %% 1000000 / 8 AS double,
			CASE WHEN hash(i, 4) %% 5 > 0 THEN (hash(i, 5) %% 100000 / 4)::FLOAT END AS float, DATE '2020-01-01' + (i %% 999)::INTEGER AS day,
			TIMESTAMP '2020-01-01' + to_seconds(i) AS time, (hash(i, 6) %% 1000000 / 100)::DECIMAL(9, 2) AS narrow, (hash(i, 7)::HUGEINT * -1000)::DECIMAL(30, 2) AS wide,
			'kind-' || i %% 20 AS kind, CASE WHEN i %% 11 > 0 THEN 'note-' || hash(i, 8) END AS note,
			CASE WHEN i %% 13 > 0 THEN range(i %% 4) END AS list, {'a': i %% 3, 'b': [nullif(i %% 5, 0)::VARCHAR]} AS struct, MAP {i %% 9: 'x'} AS map
			FROM range(%d) t(i)`
		codec, version, _ := strings.Cut(name, "_v")
		rows := 130e3 * scale
		if codec == "brotli" { // which DuckDB is very slow to write
			rows /= 20
		}
		return b.copyTo(ctx, fmt.Sprintf(query, int(rows)), path, fmt.Sprintf(", COMPRESSION %s, PARQUET_VERSION V%s", codec, version))
	}}
	var s suite
	for _, codec := range []string{"uncompressed", "snappy", "gzip", "zstd", "brotli", "lz4_raw"} {
		for _, name := range []string{codec + "_v1", codec + "_v2"} {
			s.workloads = append(s.workloads, workload{
				name: name, sql: "FROM " + name + " WHERE small < 90", summary: "SELECT max(COLUMNS(* EXCLUDE (list, struct, map))), sum(len(list)), sum(len(struct.b) + struct.a), sum(cardinality(map)) FROM (%s)",
				plan: func(b *bench) volley.Plan { return f.from(b, name).Filter(col("small").Lt(90)) },
			})
		}
	}
	return s
}
