//go:build duckdb_arrow

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/volley-arrow/volley/internal/testtable"

	"github.com/apache/arrow-go/v18/arrow/ipc"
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
		if b.exported[name], err = b.export(ctx, "SELECT COLUMNS(lambda c: c NOT IN ('l_comment', 'ps_comment', 'p_comment', 'o_clerk')) FROM "+name); err != nil {
			return err
		}
		whole, err := concatenated(b.exported[name])
		if err != nil {
			return err
		}
		if err := writeIPC(filepath.Join(folder, name+".arrow"), table{whole.Schema(), testtable.Cut(whole, 1<<15)}, ipc.WithZstd()); err != nil {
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
