//go:build duckdb_arrow

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// latencyReport runs the core suite's small query 500 times a second, while each workload runs again and again.
// A latency counts from when the query was due, so it includes the wait for Go's scheduler.
func latencyReport(ctx context.Context, name string, b *bench) (err error) {
	const queries, interval = 1000, 2 * time.Millisecond
	core, err := newBench(ctx, coreSuite(*scale), 1) // only for its table
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, core.close()) }()
	small := coreWorkload(*scale, "small")
	stmt, err := b.engine.Prepare(small.plan(core))
	if err = errors.Join(core.err, err); err != nil {
		return err
	}
	rows := [][]string{{"small beside " + name, "p50 ms", "p99 ms", "Worst ms"}}
	for _, w := range b.workloads {
		if w.plan(b); b.err != nil {
			return b.err
		}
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
		rows = append(rows, []string{w.name, threeDigits(times[queries/2]), threeDigits(times[queries*99/100]), threeDigits(times[queries-1])})
	}
	fmt.Print("\n", tabulate(rows))
	return nil
}
