//go:build duckdb_arrow

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/volley-arrow/volley"
)

// manyWorkers is far more than the cores, and crowdedLimit what all of them must then stay within.
const manyWorkers, crowdedLimit = 32, 256 << 20

// workersReport times each workload with one worker, with -threads, and with many.
//
// The serial share is how much of one worker's time further workers cannot help with, from the profile:
// with the operators' times B, the elapsed time T and n workers, it is (nT - B) / ((n - 1) B).
func workersReport(ctx context.Context, _ string, b *bench) error {
	if *threads < 2 {
		return errors.New("the workers report needs at least 2 threads")
	}
	usual := b.engine
	defer func() { b.engine = usual }()
	rows := [][]string{{"Workload", "1 worker, ms", fmt.Sprint(*threads, " workers"), "Speed-up", "Serial share",
		fmt.Sprint(manyWorkers, " workers"), "MiB", fmt.Sprint("Within ", crowdedLimit>>20, " MiB, ms")}}
	for _, w := range b.workloads {
		if err := b.check(ctx, &w); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		var profiles []volley.Profile
		for _, config := range []volley.Config{{Workers: 1}, {Workers: *threads}, {Workers: manyWorkers}, {Workers: manyWorkers, MemoryLimit: crowdedLimit}} {
			b.engine = volley.New(config)
			profile, err := medianProfile(ctx, b, w)
			if profiles, err = append(profiles, profile), errors.Join(err, b.engine.Close()); err != nil {
				return fmt.Errorf("%s with %d workers: %w", w.name, config.Workers, err)
			}
		}
		b.engine = usual
		ms := func(i int) string { return threeDigits(profiles[i].Elapsed.Seconds() * 1000) }
		n, elapsed, busy := float64(*threads), profiles[1].Elapsed.Seconds(), busyTime(profiles[1].Root).Seconds()
		rows = append(rows, []string{w.name, ms(0), ms(1), fmt.Sprintf("%.1f", profiles[0].Elapsed.Seconds()/elapsed),
			fmt.Sprintf("%.0f%%", 100*min(max(n*elapsed-busy, 0)/((n-1)*busy), 1)), ms(2), fmt.Sprint(profiles[2].PeakMemory >> 20), ms(3)})
	}
	fmt.Printf("\n%s", tabulate(rows))
	return nil
}

func medianProfile(ctx context.Context, b *bench, w workload) (volley.Profile, error) {
	profiles := make([]volley.Profile, 1+*rounds)
	for i := range profiles {
		if err := b.runVolley(ctx, w, volley.ProfileTo(&profiles[i])); err != nil {
			return volley.Profile{}, err
		}
	}
	return slices.SortedFunc(slices.Values(profiles[1:]), func(a, b volley.Profile) int { return cmp.Compare(a.Elapsed, b.Elapsed) })[*rounds/2], nil
}

func busyTime(operator *volley.OperatorProfile) time.Duration {
	busy := operator.Time
	for _, input := range operator.Inputs {
		busy += busyTime(input)
	}
	return busy
}
