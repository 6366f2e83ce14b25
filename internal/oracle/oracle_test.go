package oracle

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/kernels"
	"github.com/volley-arrow/volley/spillfile"
)

var (
	firstSeed = flag.Uint64("first", 0, "the first seed")
	seeds     = flag.Uint64("seeds", 1000, "how many seeds to try")
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// landmarks are texts of profiles. Each must turn up, or the cases have stopped reaching that path.
var landmarks = []string{
	"groups were partitioned", "array keys", "packed keys", "hashed keys", "[bitmap, ", "[bloom, ", "[table, ", " untested",
	"read in order", "read in reverse", "sorts only within", "stands in for a sort of a union", "streams its probe side", "[cut-off, ",
	"look best", "spilled ", "and merged 1", "of 64 partitions", "chunks of one key",
	"GroupJoin inner", "GroupJoin left", "GroupJoin right", "GroupJoin full", "GroupJoin semi", "not fused", "no group-join", " probe rows", " build rows", "as packed rows", "for 2 uses",
	"Scan structs",
}

func TestAgainstReference(t *testing.T) {
	defer kernels.Use(kernels.Current())
	seen := map[string]int{}
	if testing.Short() {
		*seeds = min(*seeds, 150)
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		want := g.relation(1 + g.IntN(4))
		for variant := range uint64(4) {
			trial := trial{generator: g, want: want, random: rand.New(rand.NewPCG(seed, 1+variant)), plain: variant == 0}
			err := trial.run()
			if err != nil {
				t.Fatalf("seed %d, variant %d (%s): %v\n%s", seed, variant, trial.settings, err, trial.profile)
			}
			if *seeds == 1 {
				t.Log(trial.settings, "\n", trial.profile)
			}
			seen[trial.outcome]++
			for _, landmark := range landmarks {
				seen[landmark] += strings.Count(trial.profile.String(), landmark)
			}
		}
	}
	t.Log(seen)
	for _, path := range append(landmarks, "rows", "no rows", "error", "memory") {
		if seen[path] == 0 && *seeds >= 1000 {
			t.Errorf("no case had %q", path)
		}
	}
}

// A trial is one run of a case.
type trial struct {
	*generator
	want   relation
	random *rand.Rand
	plain  bool // without any shortcut

	settings, outcome string
	profile           volley.Profile
}

func (t *trial) run() error {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	l := &layout{generator: generator{Rand: t.random}, mem: mem}
	config := volley.Config{Workers: pick(t.random, 1, 2, 5), MemoryLimit: 1 << 30}
	batchRows, isa := pick(t.random, 1, 2, 3, 16, 64, 130, 0, 0), pick(t.random, kernels.Supported()...)
	without := pick(t.random, 0, 0, volley.Shortcut(t.random.Uint32()&t.random.Uint32())&volley.AllShortcuts)
	if t.plain {
		without = volley.AllShortcuts
	} else if l.oneIn(6) {
		config.MemoryLimit = 1 << (10 + l.IntN(12))
	}
	spillAfter := pick[int64](t.random, 0, 0, 1, 2000, 30_000)
	config.SpillCompression = pick(t.random, spillfile.Auto, spillfile.Never, spillfile.Never, spillfile.Always)
	if l.oneIn(2) {
		config.Allocator = mem
	}
	t.settings = fmt.Sprintf("%d workers, %d bytes, spilling after %d, %d rows, %v, without %b",
		config.Workers, config.MemoryLimit, spillAfter, batchRows, isa, without)
	kernels.Use(isa)

	engine := volley.New(config)
	got, err := t.collect(engine.Run(context.Background(), t.want.plan(l),
		volley.BatchRows(batchRows), volley.SpillAfter(spillAfter), volley.Without(without), volley.ProfileTo(&t.profile)), batchRows)
	l.release()
	switch stats := engine.Stats(); {
	case stats.MemoryInUse|stats.MemoryGranted|stats.MemoryLeased|stats.SpillInUse != 0 || stats.WorkersBusy != 0 || stats.PeakMemory > config.MemoryLimit || mem.CurrentAlloc() != 0:
		return fmt.Errorf("the engine has %+v, and %d bytes of Arrow memory are left", stats, mem.CurrentAlloc())
	case errors.Is(err, volley.ErrMemoryLimit) && config.MemoryLimit < 1<<30:
		t.outcome = "memory"
	case (errors.Is(err, volley.ErrOverflow) || errors.Is(err, volley.ErrDivideByZero) || errors.Is(err, volley.ErrInvalidCast)) && (t.mustFail || t.mayFail):
		t.outcome = "error"
	case err != nil:
		return err
	case t.mustFail && t.plain:
		return errors.New("the reference fails, and the engine does not")
	case !t.mustFail && !t.unknown:
		return t.compare(got)
	}
	return nil
}

// collect retains every batch, and reads none until the query has ended.
func (t *trial) collect(result func(func(arrow.RecordBatch, error) bool), batchRows int) (rows []row, err error) {
	var batches []arrow.RecordBatch
	for record, failure := range result {
		if err = failure; err == nil {
			record.Retain()
			batches = append(batches, record)
		}
	}
	for _, record := range batches {
		err = errors.Join(err, t.checkBatch(record, batchRows))
		for i := range int(record.NumRows()) {
			var r row
			for _, column := range record.Columns() {
				r = append(r, valueAt(column, i))
			}
			rows = append(rows, r)
		}
		record.Release()
	}
	return rows, err
}

func (t *trial) checkBatch(record arrow.RecordBatch, batchRows int) error {
	if rows := int(record.NumRows()); rows == 0 || rows > batchRows && batchRows > 0 {
		return fmt.Errorf("a batch has %d rows", rows)
	}
	if !slices.EqualFunc(record.Schema().Fields(), t.want.columns, func(f arrow.Field, c column) bool {
		return f.Name == c.name && (arrow.TypeEqual(f.Type, c.typ) || f.Type.ID() == arrow.DECIMAL128 && c.typ.ID() == f.Type.ID() && scaleOf(f.Type) == scaleOf(c.typ))
	}) {
		return fmt.Errorf("the schema is %v, not %v", record.Schema(), t.want.columns)
	}
	for i, f := range record.Schema().Fields() {
		if !f.Nullable && record.Column(i).NullN() > 0 {
			return fmt.Errorf("column %q has a NULL, and is not nullable", f.Name)
		}
	}
	return array.ValidateRecordFull(record)
}

func (t *trial) compare(got []row) error {
	lines := func(rows []row) []string {
		texts := make([]string, len(rows))
		for i, r := range rows {
			for j, v := range r {
				texts[i] += text(v, !t.want.columns[j].inexact) + " | "
			}
		}
		for from, to := 0, 0; from < len(texts); from = to {
			for to++; to < len(texts) && (to >= len(t.want.places) || t.want.places[to] == t.want.places[from]); {
				to++
			}
			slices.Sort(texts[from:to])
		}
		return append(texts, "the end")
	}
	if t.outcome = "rows"; len(got) == 0 {
		t.outcome = "no rows"
	}
	want := lines(t.want.rows)
	for i, line := range lines(got) {
		if line != want[i] {
			return fmt.Errorf("of %d rows and %d wanted, of %v, row %d is\n%s\nand should be\n%s", len(got), len(t.want.rows), t.want.columns, i, line, want[i])
		}
	}
	return nil
}
