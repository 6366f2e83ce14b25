//go:build duckdb_arrow

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// cancelReport cancels each workload at moments spread over its run, and times how long its loop then takes to end.
func cancelReport(ctx context.Context, name string, b *bench) error {
	moments := 4 * *rounds
	rows := [][]string{{name, "Run ms", "Median ms", "Worst ms", "At"}}
	for _, w := range b.workloads {
		if w.plan(b); b.err != nil {
			return b.err
		}
		whole, err := milliseconds(func() error { return b.runVolley(ctx, w) })
		delays := make([]float64, moments)
		for i := 0; i < moments && err == nil; i++ {
			ctx, cancel := context.WithCancel(ctx)
			cancelled := make(chan time.Time, 1)
			timer := time.AfterFunc(time.Duration(whole*1e6*(float64(i)+rand.Float64())/float64(moments)), func() { cancelled <- time.Now(); cancel() })
			if err = b.runVolley(ctx, w); !timer.Stop() {
				delays[i] = time.Since(<-cancelled).Seconds() * 1000
			}
			if cancel(); errors.Is(err, context.Canceled) {
				err = nil
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		worst := slices.Max(delays)
		rows = append(rows, []string{w.name, threeDigits(whole), fmt.Sprintf("%.2f", median(delays)), fmt.Sprintf("%.2f", worst), fmt.Sprint(100*slices.Index(delays, worst)/moments, "%")})
	}
	fmt.Print("\n", tabulate(rows))
	return nil
}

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
