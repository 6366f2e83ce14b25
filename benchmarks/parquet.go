//go:build duckdb_arrow

package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/connect/parquetio/parquetwrite"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

const filesVariable = "VOLLEY_BENCHMARK_FILES"

var keptFiles = flag.String("files", os.Getenv(filesVariable), "keep the generated Parquet files in this folder, and use those that it has")

// files are the Parquet files of a suite. Each is written when it is first used, and both engines read it.
type files struct {
	set     string // names the suite's files and their scale
	write   func(ctx context.Context, b *bench, name, path string) error
	sources map[string]scan.Source
}

// from returns the plan that reads a file, which DuckDB gets as a view of the same name.
func (f *files) from(b *bench, name string) volley.Plan {
	if f.sources == nil {
		f.sources = map[string]scan.Source{}
	}
	if f.sources[name] == nil && b.err == nil {
		f.sources[name], b.err = f.open(context.Background(), b, name)
	}
	return volley.From(f.sources[name])
}

func (f *files) open(ctx context.Context, b *bench, name string) (scan.Source, error) {
	folder := filepath.Join(cmp.Or(*keptFiles, b.folder), f.set)
	path := filepath.Join(folder, name+".parquet")
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(folder, 0o755); err == nil {
			err = f.write(ctx, b, name, path)
		}
	}
	if err == nil {
		_, err = b.conn.ExecContext(ctx, fmt.Sprintf("CREATE VIEW %s AS FROM read_parquet('%s')", name, path))
	}
	if err != nil {
		return nil, err
	}
	return parquetio.Open(ctx, path, scan.Named(name))
}

// copyTo has DuckDB write a file, with its defaults but for the options.
func (b *bench) copyTo(ctx context.Context, query, path, options string) error {
	_, err := b.conn.ExecContext(ctx, fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet, USE_TMP_FILE true%s)", query, path, options))
	return err
}

// copyIndexed has Volley write a file, with its defaults, since DuckDB writes no page index.
func (b *bench) copyIndexed(ctx context.Context, query, path string) error {
	reader, err := b.arrow.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer reader.Release()
	return parquetwrite.File(ctx, path, reader.Schema(), func(yield func(arrow.RecordBatch, error) bool) {
		for reader.Next() && yield(reader.RecordBatch(), nil) {
		}
		if err := reader.Err(); err != nil {
			yield(nil, err)
		}
	})
}

// starFiles are the tables of the core suite, and the keys that a lookup wants.
func starFiles(scale float64) *files {
	tables := coreSuite(scale).tables
	tables["wanted"] = fmt.Sprintf("SELECT DISTINCT (hash(i, 15) %% %d)::BIGINT AS sale_id FROM range(100) t(i)", int(20e6*scale))
	return &files{set: fmt.Sprint("star-", scale), write: func(ctx context.Context, b *bench, name, path string) error {
		if name == "indexed_sales" {
			return b.copyIndexed(ctx, tables["sales"], path)
		}
		return b.copyTo(ctx, tables[name], path, "")
	}}
}

// onStarFiles returns a workload of the core suite for one that has [starFiles].
func onStarFiles(scale float64, name string, target float64) workload {
	w := coreWorkload(scale, name)
	w.name, w.target = name+"_parquet", target
	return w
}

func parquetSuite(scale float64) suite {
	return suite{files: starFiles(scale), workloads: []workload{onStarFiles(scale, "star", 1), {
		name: "lookup_parquet", target: 3,
		sql: "SELECT count(*), sum(price), sum(strlen(note)), sum(qty), sum(user_id) FROM indexed_sales JOIN wanted USING (sale_id)",
		plan: func(b *bench) volley.Plan {
			return b.from("indexed_sales").Join(b.from("wanted"), volley.Inner, volley.Using("sale_id")).
				Agg(expr.CountAll(), expr.Sum("price"), expr.Sum(col("note").ByteLength()), expr.Sum("qty"), expr.Sum("user_id"))
		},
	}}}
}

// tpchFiles are the TPC-H tables, as DuckDB writes them.
func tpchFiles(scale float64) *files {
	return &files{set: fmt.Sprint("tpch-", scale), write: func(ctx context.Context, b *bench, name, path string) error {
		made, err := b.rows(ctx, "FROM duckdb_schemas() WHERE schema_name = 'generated'")
		if err == nil && len(made) == 0 {
			_, err = b.conn.ExecContext(ctx, fmt.Sprintf("CREATE SCHEMA generated; CALL dbgen(sf = %g, schema = 'generated')", scale))
		}
		if err != nil {
			return err
		}
		return b.copyTo(ctx, "FROM generated."+name, path, "")
	}}
}

// tpchParquetSuite is the tpch suite on files.
func tpchParquetSuite(scale float64) suite {
	s := suite{files: tpchFiles(scale), workloads: tpchSuite(scale).workloads}
	for i := range s.workloads {
		s.workloads[i].target = 0.9
	}
	return s
}
