package volley_test

import (
	"context"
	"fmt"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func isIdle(s volley.Stats) bool {
	return s.MemoryInUse|s.MemoryGranted|s.MemoryLeased|s.SpillInUse == 0 && s.QueriesRunning|s.QueriesQueued|s.WorkersBusy|s.WorkersWaiting == 0
}

func reader(t *testing.T, engine *volley.Engine, p volley.Plan) array.RecordReader {
	stmt, err := engine.Prepare(p)
	if err != nil {
		t.Fatal(err)
	}
	return stmt.Reader(t.Context())
}

// paused starts a query and leaves it after one batch, until the test ends.
func paused(t *testing.T, engine *volley.Engine, p volley.Plan) {
	r := reader(t, engine, p)
	if t.Cleanup(r.Release); !r.Next() {
		t.Fatal(r.Err())
	}
}

func rowsOf(ctx context.Context, engine *volley.Engine, p volley.Plan, opts ...volley.Option) (rows int64, err error) {
	for record, err := range engine.Run(ctx, p, opts...) {
		if err != nil {
			return 0, err
		}
		rows += record.NumRows()
	}
	return rows, nil
}

func wantRows(t *testing.T, engine *volley.Engine, p volley.Plan, want int64, opts ...volley.Option) {
	if rows, err := rowsOf(t.Context(), engine, p, opts...); err != nil || rows != want {
		t.Errorf("got %d of %d rows and the error %v", rows, want, err)
	}
}

func eventually(holds func() bool) {
	for !holds() {
		time.Sleep(time.Millisecond)
	}
}

var large = shuffled(200_000)

func TestHundredsOfPausedQueriesLeaveRoom(t *testing.T) {
	for _, limit := range []int64{128 << 20, 4 << 30} {
		engine := newEngine(t, volley.Config{MemoryLimit: limit})
		for range 300 {
			paused(t, engine, large.Select(col("v").Add(1)))
		}
		var profile volley.Profile
		wantRows(t, engine, large.Sort(asc("s")), 200_000, volley.ProfileTo(&profile))
		if stats := engine.Stats(); stats.QueriesRunning != 300 || limit > 1<<30 && profile.SpilledBytes > 0 {
			t.Errorf("the engine has %+v after\n%v", stats, profile)
		}
	}
}

func TestAQueryAloneUsesMostOfItsLimitAndStarvesNobody(t *testing.T) {
	const limit = 16 << 20
	engine := newEngine(t, volley.Config{MemoryLimit: limit})
	sort := volley.Union(large, large, large, large).Sort(asc("s"))
	paused(t, engine, sort)
	if stats := engine.Stats(); stats.MemoryLeased == 0 || stats.SpillInUse == 0 || stats.MemoryGranted+stats.MemoryLeased < limit/8*5 {
		t.Errorf("the engine has %+v", stats)
	}
	wantRows(t, engine, large.Sort(asc("s")), 200_000)
	wantRows(t, engine, large.Join(large.Select("v"), volley.Inner, volley.Using("v")).Distinct(), 200_000)
}

func TestAGrantCannotBeTakenByAQueryThatGrows(t *testing.T) {
	engine := newEngine(t, volley.Config{MemoryLimit: 8 << 20, SpillLimit: -1})
	start, rows := make(chan struct{}), make(chan int64)
	late := stream(thousand.Schema(), func(_ context.Context, yield func(arrow.RecordBatch, error) bool) {
		<-start
		yield(thousand, nil)
	})
	go func() {
		count, _ := rowsOf(t.Context(), engine, late.Sort(desc("v")))
		rows <- count
	}()
	eventually(func() bool { return engine.Stats().QueriesRunning == 1 })
	granted := engine.Stats().MemoryGranted
	var running atomic.Int64
	_, err := rowsOf(t.Context(), engine, endless(&running).Sort(asc("w")))
	peak := engine.Stats().PeakMemory
	if close(start); <-rows != 1000 || peak > 8<<20-granted {
		t.Errorf("with %d bytes granted to the first query, the peak was %d", granted, peak)
	}
	checkError(t, err, volley.ErrMemoryLimit, "other queries")
}

func TestAQueryWaitsForMemoryThatOthersWillFree(t *testing.T) {
	engine := newEngine(t, volley.Config{MemoryLimit: 32 << 20, SpillLimit: -1})
	wide := tt.Batch(tt.Strings("s", 1, func(int) string { return strings.Repeat("x", 12<<20) }))
	var group sync.WaitGroup
	defer group.Wait()
	start := make(chan struct{})
	group.Go(func() {
		wantRows(t, engine, stream(wide.Schema(), func(_ context.Context, yield func(arrow.RecordBatch, error) bool) {
			<-start
			yield(wide, nil)
		}), 1, volley.Without(volley.ZeroCopy), volley.MemoryLimit(13<<20))
	})
	eventually(func() bool { return engine.Stats().QueriesRunning == 1 })
	defer close(start)
	long := from(tt.Strings("s", 2100, func(row int) string { return fmt.Sprint(row, strings.Repeat("x", 10_000)) }))
	for _, err := range engine.Run(t.Context(), long.Sort(asc("s")), volley.SpillAfter(1<<20)) {
		if free := 32<<20 - engine.Stats().MemoryInUse; err != nil || free > 12<<20 {
			t.Fatalf("%d bytes are free, with the error %v", free, err)
		}
		start <- struct{}{}
		time.Sleep(20 * time.Millisecond)
		break
	}
}

func TestManyQueriesShareASmallEngine(t *testing.T) {
	const rows = 30_000
	engine, data := newEngine(t, volley.Config{MemoryLimit: 16 << 20}), shuffled(rows).With(col("s").As("a"), col("s").As("b"), col("v").As("c"))
	plans := []volley.Plan{
		data.Sort(asc("s")), data.Distinct(), data.Join(data.Select("v", col("s").As("t")), volley.Full, volley.Using("v")),
		data.TopN(volley.TopN{N: 1, Per: []string{"v"}, By: by(asc("s"))}),
	}
	var group sync.WaitGroup
	for i := range 32 {
		group.Go(func() { wantRows(t, engine, plans[i%len(plans)], rows) })
	}
	if group.Wait(); engine.Stats().SpilledBytes == 0 || engine.Stats().QueriesStarted != 32 {
		t.Errorf("the engine has %+v", engine.Stats())
	}
}

func TestNestedQueriesDoNotDeadlockAFullEngine(t *testing.T) {
	engine, inner := newEngine(t, volley.Config{MemoryLimit: 8 << 20}), large.Filter(col("v").Mod(1000).Eq(0))
	var group sync.WaitGroup
	for range 60 {
		group.Go(func() {
			for _, err := range engine.Run(t.Context(), large.Select(col("v").Add(1))) {
				if wantRows(t, engine, inner, 200); err != nil {
					t.Error(err)
				}
				break
			}
		})
		group.Go(func() {
			fed := reader(t, engine, inner)
			defer fed.Release()
			wantRows(t, engine, volley.From(scan.Reader(fed)).Sort(asc("s")), 200)
		})
	}
	if group.Wait(); engine.Stats().QueueTime == 0 {
		t.Errorf("no query waited: %+v", engine.Stats())
	}
}

func TestTheQueueIsBoundedAndHeedsContextAndClose(t *testing.T) {
	engine := newEngine(t, volley.Config{MemoryLimit: 4 << 20, MaxQueued: 2})
	silent := stream(thousand.Schema(), func(ctx context.Context, _ func(arrow.RecordBatch, error) bool) { <-ctx.Done() }).Sort(asc("v"))
	errs, started := make(chan error), int64(0)
	start := func(ctx context.Context) {
		go func() {
			_, err := rowsOf(ctx, engine, silent)
			errs <- err
		}()
		started++
		eventually(func() bool {
			s := engine.Stats()
			return s.QueriesStarted+int64(s.QueriesQueued)+s.QueriesRejected >= started
		})
	}
	// A query that computes keeps the others from seeming stuck.
	go func() {
		_, err := rowsOf(t.Context(), engine, endless(new(atomic.Int64)).Agg(expr.CountAll()))
		errs <- err
	}()
	started++
	eventually(func() bool { return engine.Stats().QueriesRunning == 1 })
	for engine.Stats().QueriesQueued == 0 {
		if start(t.Context()); engine.Stats().QueriesQueued > 0 {
			time.Sleep(400 * time.Millisecond) // for it to be let in, if it can be
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	start(ctx)
	start(t.Context())
	checkError(t, <-errs, volley.ErrQueueFull, "2 wait")
	cancel()
	checkError(t, <-errs, context.Canceled)
	stats := engine.Stats()
	if stats.QueriesQueued != 1 || stats.QueriesRejected != 1 || engine.Close() != nil {
		t.Errorf("the engine has %+v", stats)
	}
	for range stats.QueriesRunning + 1 {
		checkError(t, <-errs, volley.ErrClosed)
	}
}

func TestASmallQueryPassesThoseThatNeverEnd(t *testing.T) {
	ones := from(tt.Ints("k", 1_000_000, func(int) int { return 1 }))
	engine := newEngine(t, volley.Config{Workers: 1})
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	for _, p := range []volley.Plan{endless(new(atomic.Int64)), ones.Join(ones.Rename("k", "j"), volley.Inner, volley.On("k", "j"))} {
		group.Go(func() {
			if _, err := rowsOf(ctx, engine, p.Agg(expr.CountAll())); ctx.Err() == nil {
				t.Errorf("it ended with the error %v", err)
			}
		})
	}
	eventually(func() bool { return engine.Stats().WorkersWaiting > 0 })
	for range 20 {
		wantRows(t, engine, fromBatches(thousand).Distinct(), 1000)
	}
	cancel()
	group.Wait()
}

// labelledStacks returns the stacks that have just these pprof labels.
func labelledStacks(t *testing.T, labels string) []string {
	var text strings.Builder
	if err := pprof.Lookup("goroutine").WriteTo(&text, 1); err != nil {
		t.Error(err)
	}
	return slices.DeleteFunc(strings.Split(text.String(), "\n\n"), func(stack string) bool { return !strings.Contains(stack, labels) })
}

func hasLabels(t *testing.T, labels string) bool {
	return slices.ContainsFunc(labelledStacks(t, labels), func(stack string) bool { return strings.Contains(stack, "pprof.writeGoroutine") })
}

func TestWorkersHaveLabels(t *testing.T) {
	engine := newEngine(t, volley.Config{})
	pprof.Do(t.Context(), pprof.Labels("tenant", "oak"), func(ctx context.Context) {
		for _, err := range engine.Run(ctx, endless(new(atomic.Int64))) {
			if err != nil || len(labelledStacks(t, `{"tenant":"oak", "volley.operator":"output", "volley.query":"1"}`)) == 0 || !hasLabels(t, `{"tenant":"oak"}`) {
				t.Error(err, labelledStacks(t, ""))
			}
			break
		}
	})
}

func TestTheCallerHasLabelsOnlyWhileItIsAWorker(t *testing.T) {
	labelled := expr.Func1("labelled", func(int64) bool {
		return hasLabels(t, `{"tenant":"oak", "volley.operator":"output", "volley.query":"1"}`)
	})
	pprof.Do(t.Context(), pprof.Labels("tenant", "oak"), func(ctx context.Context) {
		rows := int64(0)
		for record, err := range newEngine(t, volley.Config{}).Run(ctx, from(tt.Ints("k", 1, rowNumber)).Filter(labelled(col("k")))) {
			if err != nil || !hasLabels(t, `{"tenant":"oak"}`) {
				t.Fatal(err, labelledStacks(t, ""))
			}
			rows += record.NumRows()
		}
		if rows != 1 || !hasLabels(t, `{"tenant":"oak"}`) {
			t.Error(rows, labelledStacks(t, ""))
		}
	})
}

func TestARowLargerThanTheBudget(t *testing.T) {
	p := from(tt.Ints("k", 3, rowNumber), tt.Strings("s", 3, func(row int) string { return fmt.Sprint(row, strings.Repeat("x", row%2*3<<20)) }))
	for name, p := range map[string]volley.Plan{
		"output": p.Filter(col("k").Gt(0)), "sort": p.Sort(desc("k")), "group": p.Distinct(), "top": p.Sort(desc("s")).Limit(2),
		"join": from(tt.Ints("k", 3, rowNumber)).Join(p, volley.Inner, volley.Using("k"), volley.BuildRight()),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := rowsOf(t.Context(), newEngine(t, volley.Config{MemoryLimit: 2 << 20}), p, volley.Without(volley.ZeroCopy))
			checkError(t, err, volley.ErrMemoryLimit, "more is needed", "of 2.0 MiB")
		})
	}
}
