//go:build duckdb_arrow

package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/sync/errgroup"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

var (
	duration = flag.Duration("duration", 5*time.Minute, "how long the crowd report runs")
	clients  = flag.Int("clients", 64, "how many queries the crowd report runs at once")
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

// A digest stands for a result's rows in any order. Floats, whose last digits may vary, are summed.
type digest struct {
	hash   uint64
	floats float64
}

var digestSeed = maphash.MakeSeed()

// digestOf runs a statement, and pauses after each batch.
func digestOf(ctx context.Context, stmt *volley.Stmt, pause time.Duration, opts []volley.Option) (d digest, err error) {
	for record, err := range stmt.Run(ctx, opts...) {
		if err != nil {
			return d, err
		}
		for row := range int(record.NumRows()) {
			hash := uint64(1)
			for _, column := range record.Columns() {
				if floats, ok := column.(*array.Float64); ok && column.IsValid(row) {
					d.floats += floats.Value(row)
				} else {
					hash = maphash.Comparable(digestSeed, [2]uint64{hash, maphash.String(digestSeed, column.ValueStr(row))})
				}
			}
			d.hash += hash
		}
		time.Sleep(pause)
	}
	return d, nil
}

// crowdReport has many clients run random workloads on one engine of 256 MiB, a quarter of them
// as slow consumers. It checks every answer against one that has been compared with DuckDB's.
func crowdReport(ctx context.Context, _ string, b *bench) error {
	limit := cmp.Or(*limitMiB, 256) << 20
	engine := volley.New(volley.Config{Workers: *threads, MemoryLimit: limit})
	stmts, digests := make([]*volley.Stmt, len(b.workloads)), make([]digest, len(b.workloads))
	for i, w := range b.workloads {
		err := b.check(ctx, &w)
		if err == nil {
			stmts[i], err = engine.Prepare(w.plan(b))
		}
		if err == nil {
			digests[i], err = digestOf(ctx, stmts[i], 0, w.opts)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	time.Sleep(21 * time.Second) // until the engines have given their idle buffers back
	before, err := resetPeak()
	if err != nil {
		return err
	}
	var right atomic.Int64
	start := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for client := range *clients {
		group.Go(func() error {
			for random := rand.New(rand.NewPCG(uint64(client), 0)); time.Since(start) < *duration; right.Add(1) {
				i := random.IntN(len(stmts))
				got, err := digestOf(ctx, stmts[i], time.Duration(client%4/3)*5*time.Millisecond, b.workloads[i].opts)
				if want := digests[i]; err == nil && (got.hash != want.hash || math.Abs(got.floats-want.floats) > tolerance*math.Abs(want.floats)) {
					err = errors.New("the answer is wrong")
				}
				if err != nil {
					return fmt.Errorf("%s: %w", b.workloads[i].name, err)
				}
			}
			return nil
		})
	}
	fmt.Printf("\n| Seconds | Right answers | Running | Queued | Granted MiB | Leased | Counted | Resident rise | Spilled |\n|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n")
	for i := 0; i < 10 && ctx.Err() == nil && err == nil; i++ {
		time.Sleep(*duration / 10)
		var now int64
		now, err = resident("VmRSS")
		s := engine.Stats()
		fmt.Printf("| %7.0f | %13d | %7d | %6d | %11d | %6d | %7d | %13d | %7d |\n", time.Since(start).Seconds(), right.Load(),
			s.QueriesRunning, s.QueriesQueued, s.MemoryGranted>>20, s.MemoryLeased>>20, s.MemoryInUse>>20, (now-before)>>20, s.SpilledBytes>>20)
	}
	err = errors.Join(err, group.Wait())
	peak, peakErr := resident("VmHWM")
	fmt.Printf("\nAt the peak, %d of %d MiB were counted, and resident memory had risen by %d of the %d allowed.\n",
		engine.Stats().PeakMemory>>20, limit>>20, (peak-before)>>20, allowedRise(limit)>>20)
	return errors.Join(err, peakErr)
}

// latencyReport runs the core suite's small query 500 times a second, while each workload runs again and again.
// A latency counts from when the query was due, so it includes the wait for Go's scheduler.
func latencyReport(ctx context.Context, name string, b *bench) error {
	const queries, interval = 1000, 2 * time.Millisecond
	core := coreSuite(*scale)
	small := core.workloads[slices.IndexFunc(core.workloads, func(w workload) bool { return w.name == "small" })]
	b.tables = core.tables
	stmt, err := b.engine.Prepare(small.plan(b))
	if err != nil {
		return err
	}
	fmt.Printf("\n| small beside %-12s | p50 ms | p99 ms | Worst ms |\n|---|--:|--:|--:|\n", name)
	for _, w := range b.workloads {
		w.plan(b)
		beside, stop := context.WithCancel(ctx)
		var group errgroup.Group
		group.Go(func() (err error) {
			for err == nil {
				err = b.runVolley(beside, w)
			}
			return err
		})
		var times []float64
		for due := time.Now(); len(times) < queries && err == nil; due = due.Add(interval) {
			time.Sleep(time.Until(due))
			_, err = digestOf(ctx, stmt, 0, small.opts)
			times = append(times, time.Since(due).Seconds()*1000)
		}
		stop()
		if ended := group.Wait(); err != nil || !errors.Is(ended, context.Canceled) {
			return errors.Join(err, ended)
		}
		slices.Sort(times)
		fmt.Printf("| %-25s | %6.2f | %6.2f | %8.2f |\n", w.name, times[queries/2], times[queries*99/100], times[queries-1])
	}
	return nil
}

// cancelReport cancels each workload at moments spread over its run, and times how long its loop then takes to end.
func cancelReport(ctx context.Context, name string, b *bench) error {
	moments := 4 * *rounds
	fmt.Printf("\n| %-24s | Run ms | Median ms | Worst ms | At |\n|---|--:|--:|--:|--:|\n", name)
	for _, w := range b.workloads {
		w.plan(b)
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
		fmt.Printf("| %-24s | %6.0f | %9.2f | %8.2f | %d%% |\n", w.name, whole, slices.Sorted(slices.Values(delays))[moments/2], worst, 100*slices.Index(delays, worst)/moments)
	}
	return nil
}
