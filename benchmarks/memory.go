//go:build duckdb_arrow

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"strconv"

	"github.com/volley-arrow/volley"
)

// memoryReport checks each workload that has a limit, and then runs it in a process of its own to see its real memory.
func memoryReport(ctx context.Context, name string, b *bench) error {
	fmt.Printf("\n| %-18s | Limit MiB | Counted | Resident | Allowed | Spilled |    ms |\n|---|--:|--:|--:|--:|--:|--:|\n", name)
	for _, w := range b.workloads {
		if err := b.check(ctx, &w); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		child := exec.CommandContext(ctx, os.Args[0], append(os.Args[1:], "-report=resident", "-suite="+name, "-run=^"+regexp.QuoteMeta(w.name)+"$", "-files="+cmp.Or(*keptFiles, b.folder))...)
		output, err := child.CombinedOutput()
		if err != nil {
			return fmt.Errorf("%s: %w: %s", w.name, err, output)
		}
		_, row, found := bytes.Cut(output, []byte("|"))
		if !found {
			return fmt.Errorf("%s: its process printed no row: %s", w.name, output)
		}
		fmt.Printf("|%s", row)
	}
	return nil
}

// residentReport prints how far the process's resident memory rises while it runs each workload for some rounds.
func residentReport(ctx context.Context, _ string, b *bench) error {
	for _, w := range b.workloads {
		if w.plan(b); b.err != nil {
			return b.err
		}
		var profile volley.Profile
		var ms float64
		before, err := resetPeak()
		for i := 0; i < *rounds && err == nil; i++ {
			ms, err = milliseconds(func() error { return b.runVolley(ctx, w, volley.ProfileTo(&profile)) })
		}
		peak, peakErr := resident("VmHWM")
		if err = errors.Join(err, peakErr); err != nil {
			return err
		}
		allowed, verdict := allowedRise(w.limit), ""
		if peak-before > allowed {
			verdict = " (missed)"
		}
		fmt.Printf("| %-18s | %9d | %7d | %8d | %7d%s | %7d | %5.0f |\n",
			w.name, w.limit>>20, b.engine.Stats().PeakMemory>>20, (peak-before)>>20, allowed>>20, verdict, profile.SpilledBytes>>20, ms)
	}
	return nil
}

func allowedRise(limit int64) int64 { return limit + limit/2 + 32<<20 }

// resetPeak frees what the process can, has Linux forget its peak, and returns its resident bytes.
func resetPeak() (int64, error) {
	for range 4 { // pools are emptied after some collections
		debug.FreeOSMemory()
	}
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return 0, err
	}
	return resident("VmRSS")
}

// resident returns a size from the process's status.
func resident(field string) (int64, error) {
	status, err := os.ReadFile("/proc/self/status")
	found := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)
	if found == nil {
		return 0, errors.Join(err, fmt.Errorf("the process's status has no %s", field))
	}
	kB, err := strconv.ParseInt(string(found[1]), 10, 64)
	return kB << 10, err
}
