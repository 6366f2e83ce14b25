package volley_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/fault"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

var faultSteps = flag.Int64("faults", 6, "the most steps of each kind and plan that are made to fail")

const sourceCall fault.Point = "source call"

// A failing source has a fault point in every call.
type failing struct {
	scan.Source
	open *atomic.Int64 // readings and cursors
}

type failingSplits struct {
	scan.Splits
	open *atomic.Int64
}

type failingCursor struct {
	scan.Cursor
	open *atomic.Int64
}

// unlessFault makes a call, or fails in its place.
func unlessFault[T any](call func() (T, error)) (result T, err error) {
	if err := fault.At(sourceCall); err != nil {
		return result, err
	}
	return call()
}

func (f failing) Open(ctx context.Context, r scan.Request) (scan.Splits, error) {
	splits, err := unlessFault(func() (scan.Splits, error) { return f.Source.Open(ctx, r) })
	if err != nil {
		return nil, err
	}
	f.open.Add(1)
	return failingSplits{splits, f.open}, nil
}

func (f failingSplits) NewCursor(wait scan.Wait) (scan.Cursor, error) {
	cursor, err := unlessFault(func() (scan.Cursor, error) { return f.Splits.NewCursor(wait) })
	if err != nil {
		return nil, err
	}
	f.open.Add(1)
	return failingCursor{cursor, f.open}, nil
}

func (f failingSplits) Close() { f.Splits.Close(); f.open.Add(-1) }
func (f failingCursor) Close() { f.Cursor.Close(); f.open.Add(-1) }

func (f failingCursor) Claim(ctx context.Context) (bool, error) {
	return unlessFault(func() (bool, error) { return f.Cursor.Claim(ctx) })
}

func (f failingCursor) Next(rows int) (int, error) {
	return unlessFault(func() (int, error) { return f.Cursor.Next(rows) })
}

func (f failingCursor) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	_, err := unlessFault(func() (bool, error) { return true, f.Cursor.Load(dst, column, sel) })
	return err
}

// everyOperator returns plans that have all the operators between them, and only one right answer each.
func everyOperator(open *atomic.Int64) map[string]volley.Plan {
	const rows = 600
	table := func(prefix string, key func(row int) int, opts ...scan.Option) volley.Plan {
		record := tt.Batch(tt.Ints(prefix+"k", rows, key), tt.Ints(prefix+"v", rows, func(row int) int { return row * 7919 % rows }),
			tt.Strings(prefix+"s", rows, func(row int) string { return fmt.Sprint("some longer text ", row*31%200) }))
		return volley.From(failing{scan.Batches(record.Schema(), tt.Cut(record, 100), opts...), open})
	}
	left, right := table("", func(row int) int { return row * 13 % 400 }), table("r", func(row int) int { return row * 17 % 500 * 2 })
	oneKey := table("r", func(int) int { return 13 })
	part := func(step int) volley.Plan {
		return table("", func(row int) int { return row / step }, scan.SortedBy(asc("k")))
	}
	on, shared := volley.On("k", "rk"), left.With(col("v").Add(1).As("v")).Shared()
	plans := map[string]volley.Plan{
		"expressions": left.Filter(col("s").Like("%1%")).Select(col("v").Mul(2), col("s").Substr(3, 20), expr.When(col("k").In(1, 2), "x").Else(col("s"))),
		"groups":      left.GroupBy("k", "s").Agg(expr.Sum("v"), expr.Max("s"), expr.CountAll()),
		"sets":        left.GroupBy(col("k").Mod(3)).Agg(expr.CountDistinct("s"), expr.Median("v"), expr.Sum("v")),
		"no keys":     left.Agg(expr.CountDistinct("s"), expr.Median("v"), expr.Min("s")),
		"runs":        part(2).GroupBy("k").Agg(expr.Sum("v")),
		"group-join":  left.Join(right, volley.Left, on).GroupBy("k").Agg(expr.Sum("rv"), expr.Max("s"), expr.CountAll()),
		"one key":     left.Join(oneKey, volley.Inner, on, volley.BuildRight()),
		"cross":       left.Filter(col("v").Lt(2)).Join(right, volley.Cross, volley.BuildRight()),
		"shared":      shared.Join(shared.GroupBy(col("k").As("g")).Agg(expr.Max("v").As("most")), volley.Inner, volley.On("v", "most")),
		"sort":        left.Sort(asc("s"), desc("v")),
		"sort limit":  left.Sort(desc("v")).Limit(50),
		"top":         left.TopN(volley.TopN{N: 2, Per: []string{"s"}, By: by(desc("v")), As: "rank"}),
		"segments":    part(300).Sort(asc("k"), asc("v")),
		"merge":       volley.Merge([]volley.Plan{part(1), part(2), part(3)}, asc("k")),
		"latest":      volley.Latest([]volley.Plan{part(1), part(2)}, volley.LatestBy{Key: by(asc("k")), Version: "v"}),
		"union limit": volley.Union(left.Offset(10).Limit(300), part(1).Distinct()),
	}
	for name, kind := range map[string]volley.JoinKind{"inner": volley.Inner, "full": volley.Full, "semi": volley.Semi, "anti": volley.Anti} {
		plans[name] = left.Join(right, kind, on, volley.Where(col("v").Ne(col("rv"))))
	}
	plans["not in"] = left.Join(right, volley.NotIn, on)
	return plans
}

// faultErrors are what each kind of step fails with.
var faultErrors = map[fault.Point]error{
	fault.Reserve: volley.ErrMemoryLimit, fault.SpillWrite: syscall.ENOSPC, fault.SpillRead: syscall.EIO, sourceCall: errors.New("the source broke"),
}

// A faultyRun is a plan and its settings.
type faultyRun struct {
	*testing.T
	plan    volley.Plan
	open    *atomic.Int64
	workers int
	opt     volley.Option
}

// run makes one step of a kind fail, or cancels there. It returns the sorted rows and how many such steps there were.
func (r faultyRun) run(point fault.Point, step int64, cancels bool) (lines []string, steps int64, err error) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	var count atomic.Int64
	defer fault.Inject(func(p fault.Point) error {
		if p != point || count.Add(1) != step {
			return nil
		}
		if !cancels {
			return faultErrors[point]
		}
		cancel()
		return nil
	})()
	mem, files := memory.NewCheckedAllocator(memory.NewGoAllocator()), openFiles()
	engine := volley.New(volley.Config{Workers: r.workers, MemoryLimit: 1 << 30, Allocator: mem})
	lines, err = tt.Read(r, engine.Run(ctx, r.plan, volley.BatchRows(32), r.opt))
	if !isIdle(engine.Stats()) || mem.CurrentAlloc() != 0 || r.open.Load() != 0 || openFiles() > files {
		r.Fatalf("%s %d, cancelling %v, gives %v and leaves %+v, %d bytes of output, %d cursors and %d files",
			point, step, cancels, err, engine.Stats(), mem.CurrentAlloc(), r.open.Load(), openFiles()-files)
	}
	slices.Sort(lines)
	return lines, count.Load(), err
}

// openFiles counts the process's files, where the system lists them.
func openFiles() int {
	time.Sleep(time.Nanosecond) // the runtime opens two for its first timer
	entries, _ := os.ReadDir("/proc/self/fd")
	return len(entries)
}

func (r faultyRun) failEach(point fault.Point, want []string) (failures int) {
	_, steps, _ := r.run(point, 0, false)
	stride := max(steps / *faultSteps, 1)
	for step := 1 + steps%stride; step <= steps; step += stride {
		for cancels, kind := range map[bool]error{false: faultErrors[point], true: context.Canceled} {
			switch lines, _, err := r.run(point, step, cancels); {
			case errors.Is(err, kind) && !strings.Contains(err.Error(), "panic"):
				failures++
			case err != nil || !slices.Equal(lines, want):
				r.Fatalf("%s %d, cancelling %v, gives %d of %d rows and the error %v", point, step, cancels, len(lines), len(want), err)
			}
		}
	}
	return failures
}

func TestEachStepFailsOrIsCancelled(t *testing.T) {
	if testing.Short() {
		*faultSteps = 1
	}
	var open atomic.Int64
	failures := map[fault.Point]int{}
	for name, p := range everyOperator(&open) {
		t.Run(name, func(t *testing.T) {
			defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
			want, _, err := faultyRun{t, p, &open, 1, volley.Without(volley.AllShortcuts)}.run(sourceCall, 0, false)
			if err != nil || len(want) == 0 {
				t.Fatal(want, err)
			}
			for _, r := range []faultyRun{{t, p, &open, 3, volley.Without()}, {t, p, &open, 1, volley.SpillAfter(8 << 10)}, {t, p, &open, 3, volley.SpillAfter(8 << 10)}} {
				for point := range faultErrors {
					failures[point] += r.failEach(point, want)
				}
			}
		})
	}
	t.Log(failures)
	for point, count := range failures {
		if count == 0 && flag.Lookup("test.run").Value.String() == "" {
			t.Errorf("no %s failed", point)
		}
	}
}
