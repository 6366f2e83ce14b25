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
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/sync/errgroup"

	"github.com/volley-arrow/volley"
)

var (
	duration = flag.Duration("duration", 5*time.Minute, "how long the crowd report runs")
	clients  = flag.Int("clients", 64, "how many queries the crowd report runs at once")
)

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
	b.atClose = append(b.atClose, engine.Close)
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
