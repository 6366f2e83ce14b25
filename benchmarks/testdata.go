//go:build duckdb_arrow

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// testScale is about the least at which every query has rows to give.
const testScale = 0.02

// writeTestData writes small TPC-H tables, without the comments that no query reads, and DuckDB's answers on them.
func writeTestData(ctx context.Context, folder string) (err error) {
	b, err := newBench(ctx, tpchSuite(testScale), 1)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	for _, name := range []string{"region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"} {
		const copyTable = `COPY (SELECT COLUMNS(lambda c: c NOT IN ('l_comment', 'ps_comment', 'p_comment', 'o_clerk')) FROM %s)
			TO '%s' (COMPRESSION zstd, COMPRESSION_LEVEL 22, PARQUET_VERSION v2)`
		path := strings.ReplaceAll(filepath.Join(folder, name+".parquet"), "'", "''")
		if _, err := b.conn.ExecContext(ctx, fmt.Sprintf(copyTable, name, path)); err != nil {
			return err
		}
	}
	for _, w := range b.workloads {
		sql, err := b.rows(ctx, w.sqlFrom)
		if err != nil {
			return err
		}
		rows, err := b.rows(ctx, fmt.Sprintf("SELECT concat_ws('|', *COLUMNS(*)) FROM (%s)", sql[0][0]))
		if err != nil {
			return err
		}
		var text strings.Builder
		for _, row := range rows {
			fmt.Fprintln(&text, row[0])
		}
		if err := os.WriteFile(filepath.Join(folder, w.name+".txt"), []byte(text.String()), 0o644); err != nil {
			return err
		}
	}
	return nil
}
