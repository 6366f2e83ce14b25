package beamio

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/plan"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// Beam's iterators and emitters fail by panicking.
func TestATaskThatFailsPartWayCanBeRunAgain(t *testing.T) {
	useEngine(t, volley.Config{})
	trial := newTrial(t)
	numbers := tt.Ints("k", 5000, func(i int) int { return i })
	trial.create("t", 5000, numbers)
	q := joining("t", "small t", volley.Inner, volley.Using("k")).ElementBytes(1000)
	j, _, err := q.prepare(trial.tables)
	check(err)
	fn := &elementFn{Assignment: assignment{Job: must(toGob(j)), Stage: 1}}
	check(fn.Setup())
	input, sides := packed(route{}, defaultElementBytes, tt.Batch(numbers))[0][0], packed(route{}, 10_000, tt.Batch(numbers))[0]

	attempt := func(steps int) (output []Batch, ok bool) {
		step := func() {
			if steps--; steps < 0 {
				panic("the connection is lost")
			}
		}
		defer func() { ok = recover() == nil && ok }()
		left := sides
		err := fn.ProcessElement(t.Context(), window.GlobalWindow{}, input, func(number *int, b *Batch) bool {
			if step(); len(left) == 0 {
				return false
			}
			*number, *b, left = fn.executor.sides[0].number, left[0], left[1:]
			return true
		}, nil, func(_ int, b Batch) { step(); output = append(output, b) })
		return output, err == nil
	}
	for steps := 0; ; steps++ {
		if output, ok := attempt(steps); ok {
			if steps < 20 || !slices.Equal(canonical(linesIn(t, output)), canonical(trial.alone(q))) {
				t.Errorf("after %d failures the answer is another", steps)
			}
			return
		}
	}
}

func TestSideInputsAreSharedAndDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		useEngine(t, volley.Config{MemoryLimit: 16 << 20})
		record := tt.Batch(tt.Ints("k", 100_000, func(i int) int { return i }))
		x, batches := &exchange{schema: record.Schema(), keys: []string{"k"}}, packed(route{}, defaultElementBytes, record)[0]
		cache, builds := sideCache{entries: map[sideKey]*sideEntry{}}, 0
		use := func(worker context.Context, number int) {
			cache.release(must(cache.acquire(worker, sideKey{number: number}, func() (heldSide, error) { builds++; return x.hold(worker, batches) })))
		}
		want := func(when string, built int, held bool) {
			if synctest.Wait(); builds != built || (Engine().Stats().MemoryInUse > 0) != held {
				t.Fatalf("%s: %d builds, %+v", when, builds, Engine().Stats())
			}
		}
		use(t.Context(), 0)
		var tasks sync.WaitGroup
		for range 8 {
			tasks.Go(func() { use(t.Context(), 0) })
		}
		tasks.Wait()
		time.Sleep(idleTime / 2)
		use(t.Context(), 0)
		time.Sleep(idleTime * 3 / 4)
		want("in use", 1, true)
		time.Sleep(idleTime)
		want("idle", 1, false)

		worker, stop := context.WithCancel(t.Context())
		for number := range 50 { // together they are far more than the budget
			use(worker, number)
		}
		use(worker, 49)
		want("crowded", 51, true)
		stop()
		want("stopped", 51, false)
	})
}

func TestAJoinProbesTheIndexOfItsSideInput(t *testing.T) {
	useEngine(t, volley.Config{})
	trial := starTrial(t, writeStar(t, 10, 100, 100), 0)
	_, g, err := sideStar.prepare(trial.tables)
	check(err)
	scanning := g.stages[slices.IndexFunc(g.stages, func(s *stage) bool { return len(s.sides) == 2 })]
	step := scanning.plan(func(x *exchange) plan.Step {
		if x.kind != side {
			return plan.From{Source: trial.sources[x.name]}
		}
		held := must(x.hold(t.Context(), nil))
		t.Cleanup(held.index.Close)
		return held.step
	})
	if text := must(plan.New(step, 0)).Explain(); strings.Count(text, "probes an index") != 2 {
		t.Error(text)
	}
}

// Beam runs many bundles at once, and calls a stage from within the output of the one before.
func TestTasksShareATightBudget(t *testing.T) {
	const rows, limit = 200_000, 16 << 20
	useEngine(t, volley.Config{MemoryLimit: limit, Workers: 2})
	trial := newTrial(t)
	trial.read("t", Parquet{Path: writeParquet(t, t.TempDir()+"/t", rows/10, tt.Ints("k", rows, func(i int) int { return scramble(i, 0) % rows })), SplitBytes: 1})
	for shards := 1; shards <= 4; shards++ {
		trial.compare("nested", query(func(table tables) volley.Plan {
			counts := table("t").GroupBy("k").Agg(expr.CountAll().As("n")).Shared()
			return counts.Join(counts.Distinct().Rename("n", "m"), volley.Inner, volley.Using("k")).GroupBy("n").Agg(expr.Sum("m"))
		}).Shards(shards))
	}
	trial.run()
}
