package volley_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

var thousand = tt.Batch(tt.Ints("v", 1000, rowNumber))

// stream returns a plan over what a function yields.
func stream(schema *arrow.Schema, produce func(ctx context.Context, yield func(arrow.RecordBatch, error) bool)) volley.Plan {
	return volley.From(scan.Stream(schema, func(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
		return func(yield func(arrow.RecordBatch, error) bool) { produce(ctx, yield) }
	}, scan.Named("feed")))
}

// endless returns a plan that never runs out of rows, and counts the producers that are running.
func endless(running *atomic.Int64) volley.Plan {
	return stream(thousand.Schema(), func(_ context.Context, yield func(arrow.RecordBatch, error) bool) {
		running.Add(1)
		defer running.Add(-1)
		for yield(thousand, nil) {
		}
	}).With(col("v").Add(1).As("w"))
}

func TestEveryWayToStopFreesEverythingFirst(t *testing.T) {
	ways := map[string]func(e *volley.Engine, cancel func()) (stop bool, want error){
		"break":  func(*volley.Engine, func()) (bool, error) { return true, nil },
		"cancel": func(_ *volley.Engine, cancel func()) (bool, error) { cancel(); return false, context.Canceled },
		"close":  func(e *volley.Engine, _ func()) (bool, error) { return e.Close() != nil, volley.ErrClosed },
		"panic":  func(*volley.Engine, func()) (bool, error) { panic("in the loop") },
	}
	for name, way := range ways {
		for _, workers := range []int{1, 4} {
			t.Run(fmt.Sprint(name, workers), func(t *testing.T) {
				var running atomic.Int64
				engine := newEngine(t, volley.Config{Workers: workers})
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				var got, want error
				defer func() {
					if cause := recover(); (cause == "in the loop") != (name == "panic") {
						t.Errorf("recovered %v", cause)
					}
					if !errors.Is(got, want) || running.Load() != 0 || engine.Stats().MemoryInUse != 0 {
						t.Errorf("got the error %v, with %d producers and %+v", got, running.Load(), engine.Stats())
					}
				}()
				batches := 0
				for _, got = range engine.Run(ctx, endless(&running)) {
					if batches++; batches == 50 {
						var stop bool
						if stop, want = way(engine, cancel); stop {
							break
						}
					}
					if batches > 51 {
						t.Fatal("batches keep coming")
					}
				}
			})
		}
	}
}

func TestCancelInEachPhase(t *testing.T) {
	ones := from(tt.Ints("k", 200_000, func(int) int { return 1 }))
	var running atomic.Int64
	for name, p := range map[string]volley.Plan{
		"aggregate": endless(&running).GroupBy("v").Agg(expr.CountAll()),
		"rejecting": endless(&running).Filter(col("v").Lt(0)),
		"fan-out":   ones.Join(ones, volley.Inner, volley.Using("k")).Agg(expr.CountAll()),
		"stalled":   stream(thousand.Schema(), func(ctx context.Context, _ func(arrow.RecordBatch, error) bool) { <-ctx.Done() }),
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 30e6)
			defer cancel()
			_, err := tt.Read(t, newEngine(t, volley.Config{}).Run(ctx, p))
			checkError(t, err, context.DeadlineExceeded)
		})
	}
}

type panickingAllocator struct{ memory.Allocator }

func (panickingAllocator) Allocate(int) []byte { panic("no memory for you") }

func TestPanicFailsOnlyItsQuery(t *testing.T) {
	for _, workers := range []int{1, 4} {
		engine := newEngine(t, volley.Config{Workers: workers, Allocator: panickingAllocator{}})
		for text, p := range map[string]volley.Plan{
			"no memory for you": facts.Select(col("dense").Add(1)),
			"in the source":     stream(thousand.Schema(), func(context.Context, func(arrow.RecordBatch, error) bool) { panic("in the source") }),
			"Goexit":            stream(thousand.Schema(), func(context.Context, func(arrow.RecordBatch, error) bool) { runtime.Goexit() }),
		} {
			_, err := tt.Read(t, engine.Run(t.Context(), p))
			checkError(t, err, nil, text)
		}
		if lines, err := tt.Read(t, engine.Run(t.Context(), fromBatches(thousand))); len(lines) != 1000 || err != nil {
			t.Errorf("the next query gave %d rows and the error %v", len(lines), err)
		}
	}
}

func TestMemoryLimitNamesTheOperator(t *testing.T) {
	for operator, p := range map[string]volley.Plan{
		"aggregate":      facts.GroupBy("rising").Agg(expr.Sum("dense")),
		"join on rising": facts.Join(facts.Select("rising", col("dense").As("d")), volley.Inner, volley.Using("rising")),
	} {
		var profile volley.Profile
		engine := newEngine(t, volley.Config{SpillLimit: -1})
		_, err := tt.Read(t, engine.Run(t.Context(), p, volley.MemoryLimit(2<<20), volley.ProfileTo(&profile)))
		checkError(t, err, volley.ErrMemoryLimit, operator, "2.0 MiB")
		if profile.PeakMemory > 2<<20 || profile.PeakMemory < 1<<20 || profile.RowsScanned == 0 {
			t.Errorf("the profile is\n%v", profile)
		}
	}
}

func TestOrderSurvivesManyWorkers(t *testing.T) {
	lines, _ := profiled(t, facts.Filter(col("dense").Lt(100)).Select(col("rising").Add(1_000_000)), volley.Workers(8), volley.BatchRows(128))
	if len(lines) != factRows/10 || !slices.IsSorted(lines) {
		t.Errorf("got %d rows, sorted: %v", len(lines), slices.IsSorted(lines))
	}
}

func TestWaitingHoldsNoWorker(t *testing.T) {
	engine := newEngine(t, volley.Config{Workers: 1})
	inner := fromBatches(thousand).Agg(expr.CountAll().As("v"))
	fed := stream(thousand.Schema(), func(ctx context.Context, yield func(arrow.RecordBatch, error) bool) {
		for record, err := range engine.Run(ctx, inner) {
			yield(record, err)
		}
	})
	for _, p := range []volley.Plan{fed, facts} {
		for _, err := range engine.Run(t.Context(), p, volley.Workers(3)) {
			if lines, innerErr := tt.Read(t, engine.Run(t.Context(), inner)); err != nil || innerErr != nil || lines[0] != "1000" {
				t.Fatalf("got %v and the errors %v and %v", lines, err, innerErr)
			}
		}
	}
}

func TestRetainedOutputLeavesTheBudgetAndStaysUnchanged(t *testing.T) {
	engine := volley.New(volley.Config{MemoryLimit: 1 << 20, Workers: 2}) // with the allocator that recycles
	var kept []arrow.RecordBatch
	for record, err := range engine.Run(t.Context(), facts.Select(col("rising").Add(0))) {
		if err != nil {
			t.Fatal(err)
		}
		record.Retain()
		kept = append(kept, record)
	}
	if _, err := tt.Read(t, engine.Run(t.Context(), facts.Select(col("rising").Mul(-1)))); err != nil {
		t.Fatal(err)
	}
	var next int64
	for _, record := range kept {
		for _, v := range record.Column(0).(*array.Int64).Int64Values() {
			if next++; v != next-1 {
				t.Fatalf("row %d has become %d", next-1, v)
			}
		}
		record.Release()
	}
	if next != factRows {
		t.Errorf("got %d rows", next)
	}
}

func TestNoAllocationForEachBatch(t *testing.T) {
	const rows = 2048
	one := tt.Batch(
		tt.Ints("k", rows, func(row int) int { return row * 1_000_003 }), tt.Ints("g", rows, func(row int) int { return row % 100 }),
		tt.Strings("s", rows, func(row int) string { return fmt.Sprint("a rather long string, number ", row%50) }))
	engine := volley.New(volley.Config{Workers: 1})
	for _, step := range []int{1, 200} { // a filter that passes everything, and one that leaves a few rows
		allocations := func(batches int) float64 {
			p := fromBatches(slices.Repeat([]arrow.RecordBatch{one}, batches)...).
				Filter(col("g").Ne(3).Or(col("k").Mul(2).Gt(5))).
				Join(keys("k", rows, step*1_000_003), volley.Inner, volley.Using("k")).
				GroupBy("g", "s").Agg(expr.Sum(col("k").Add(1)), expr.Max("s"))
			stmt, err := engine.Prepare(p)
			if err != nil {
				t.Fatal(err)
			}
			return testing.AllocsPerRun(3, func() {
				for _, err := range stmt.Run(t.Context()) {
					if err != nil {
						t.Fatal(err)
					}
				}
			})
		}
		// The slack is for buffers that the garbage collector takes from the pools.
		if few, many := allocations(512), allocations(1536); many > few+100 {
			t.Errorf("%v allocations for 512 batches, and %v for 1536", few, many)
		}
	}
}
