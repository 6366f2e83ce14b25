//go:build duckdb_arrow

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// measure compares the answers, and then returns each engine's median time in milliseconds.
func (b *bench) measure(ctx context.Context, w workload, rounds int) (duck, ours float64, err error) {
	if err := b.check(ctx, &w); err != nil {
		return 0, 0, err
	}
	if w.limit > 0 {
		if _, err := b.conn.ExecContext(ctx, fmt.Sprintf("SET memory_limit = '%dMiB'", w.limit>>20)); err != nil {
			return 0, 0, err
		}
		defer func() {
			_, failure := b.conn.ExecContext(ctx, "SET memory_limit = '80%'")
			err = errors.Join(err, failure)
		}()
	}
	peer := func() error { return b.runDuck(ctx, w) }
	if w.against != nil {
		other := w
		if other.limit = 0; w.againstPlan != nil {
			other.plan = w.againstPlan
		}
		peer = func() error { return b.runVolley(ctx, other, w.against...) }
	}
	return inTurns(rounds, timer(w, peer), timer(w, func() error { return b.runVolley(ctx, w) }))
}

// A timing runs something, and returns its milliseconds.
type timing func() (float64, error)

func timer(w workload, run func() error) timing {
	return func() (float64, error) {
		ms, err := milliseconds(run)
		return ms / float64(max(w.prepared, 1)), err
	}
}

// inTurns returns the median of each timing, after a warm-up.
func inTurns(rounds int, first, second timing) (float64, float64, error) {
	var times [2][]float64
	for range 1 + rounds {
		for i, run := range []timing{first, second} {
			ms, err := run()
			if err != nil {
				return 0, 0, err
			}
			times[i] = append(times[i], ms)
		}
	}
	return median(times[0][1:]), median(times[1][1:]), nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func milliseconds(run func() error) (float64, error) {
	start := time.Now()
	err := run()
	return time.Since(start).Seconds() * 1000, err
}
