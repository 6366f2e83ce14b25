//go:build duckdb_arrow

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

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
