//go:build duckdb_arrow

package main

import (
	"context"
	"fmt"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

// pushdownSuite compares loading columns for the rows that pass a filter with loading them whole
// and then filtering. The rows are scattered, so that no page can be skipped.
func pushdownSuite(scale float64) suite {
	f := &files{set: fmt.Sprint("pushdown-", scale), write: func(ctx context.Context, b *bench, name, path string) error {
		const query = `SELECT (hash(i, 1) %% 10000)::INTEGER AS chance, (hash(i, 2) %% 50)::INTEGER AS coded, hash(i, 3) %% 10000000 / 100 AS plain,
			CASE WHEN hash(i, 4) %% 10 > 0 THEN (hash(i, 5) %% 1000)::BIGINT END AS sparse, 'kind-' || hash(i, 6) %% 20 AS kind, 'note-' || hash(i, 7) %% 100000000000 AS note
			FROM range(%d) t(i)`
		return b.copyTo(ctx, fmt.Sprintf(query, int(4e6*scale)), path, ", COMPRESSION "+name)
	}}
	var s suite
	for _, codec := range []string{"uncompressed", "snappy"} {
		for _, passing := range []int{1, 10, 100, 300, 1000, 2500, 5000, 7500, 9000, 9900, 10000} {
			plan := func(wrap func(scan.Source) scan.Source) func(*bench) volley.Plan {
				return func(b *bench) volley.Plan {
					if p := f.from(b, codec); b.err != nil {
						return p
					}
					return volley.From(wrap(f.sources[codec])).Filter(col("chance").Lt(passing)).
						Agg(expr.Sum("coded"), expr.Sum("plain"), expr.Sum("sparse"), expr.Max("kind"), expr.Max("note"))
				}
			}
			s.workloads = append(s.workloads, workload{
				name: fmt.Sprintf("%s %g%%", codec, float64(passing)/100), target: 0.95,
				sql:  fmt.Sprintf("SELECT sum(coded), sum(plain), sum(sparse), max(kind), max(note) FROM %s WHERE chance < %d", codec, passing),
				plan: plan(func(s scan.Source) scan.Source { return s }), against: itself, againstPlan: plan(func(s scan.Source) scan.Source { return eager{s} }),
			})
		}
	}
	return s
}

// eager is a source without pushdown: it prunes nothing, and loads every row of every column.
type eager struct{ scan.Source }

func (e eager) Open(ctx context.Context, r scan.Request) (scan.Splits, error) {
	r.Pruner = nil
	splits, err := e.Source.Open(ctx, r)
	if err != nil {
		return nil, err
	}
	return eagerSplits{splits, r}, nil
}

type eagerSplits struct {
	scan.Splits
	request scan.Request
}

func (s eagerSplits) NewCursor(wait scan.Wait) (scan.Cursor, error) {
	cursor, err := s.Splits.NewCursor(wait)
	return &eagerCursor{cursor, batch.NewVectors(s.request.Arena, len(s.request.Columns))}, err
}

type eagerCursor struct {
	scan.Cursor
	columns batch.Vectors
}

func (c *eagerCursor) Next(rows int) (int, error) {
	n, err := c.Cursor.Next(rows)
	for i := 0; i < len(c.columns) && n > 0 && err == nil; i++ {
		err = c.Cursor.Load(c.columns[i], i, batch.Selection{})
	}
	return n, err
}

func (c *eagerCursor) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	return c.columns.Load(dst, column, sel)
}
