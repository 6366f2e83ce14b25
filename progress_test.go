package volley_test

import (
	"context"
	"errors"
	"iter"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

// A follower keeps a run's reports, and lets the run wait for one that is made while it stands still.
type follower struct {
	reports []volley.Progress
	fresh   chan volley.Progress
}

func follow() (*follower, volley.Option) {
	f := &follower{fresh: make(chan volley.Progress)}
	return f, volley.OnProgress(50*time.Microsecond, func(p volley.Progress) {
		f.reports = append(f.reports, p)
		select {
		case f.fresh <- p:
		default:
		}
	})
}

func (f *follower) now() volley.Progress {
	<-f.fresh // which may have been begun earlier
	return <-f.fresh
}

// check checks what holds of every run, and returns the last report.
func (f *follower) check(t *testing.T, whole bool) volley.Progress {
	t.Helper()
	var before volley.Progress
	for i, p := range f.reports {
		last := i == len(f.reports)-1
		if !(p.Fraction >= before.Fraction) || p.Fraction > 1 || p.Last != last || p.Fraction == 1 != (last && whole) || p.RowsScanned < before.RowsScanned {
			t.Fatalf("report %d of %d is %+v, after %+v", i, len(f.reports), p, before)
		}
		before = p
	}
	if !before.Last {
		t.Fatal("there is no last report")
	}
	return before
}

// A paced table has 20 segments of 1,000 ascending keys, and notes the fraction before each is read.
type paced struct {
	*follower
	fractions []float64
}

const pacedRows = 20_000

func (p *paced) plan(opts ...scan.Option) volley.Plan {
	keys, snapshot := tt.Ints("k", pacedRows, rowNumber), scan.Snapshot{}
	for range 20 {
		snapshot.Segments = append(snapshot.Segments, 1000)
	}
	snapshot.Read = func(_ context.Context, c scan.Chunk) (arrow.Array, error) {
		p.fractions = append(p.fractions, p.now().Fraction)
		return tt.Batch(keys).NewSlice(int64(1000*c.Segment), int64(1000*c.Segment+1000)).Column(0), nil
	}
	snapshot.Summarize = func(context.Context, int) (scan.Summary, error) {
		return scan.Summary{Min: tt.Ints("", 20, func(i int) int { return 1000 * i }).Array, Max: tt.Ints("", 20, func(i int) int { return 1000*i + 999 }).Array}, nil
	}
	return volley.From(scan.Store(tt.Batch(keys).Schema(), func(context.Context) (scan.Snapshot, error) { return snapshot, nil }, append(opts, scan.AboutRows(pacedRows))...))
}

func TestProgressFollowsTheWork(t *testing.T) {
	for name, c := range map[string]struct {
		plan        func(table volley.Plan) volley.Plan
		spill       int64
		least, most float64 // when half of the segments have been read
	}{
		"a scan":       {func(p volley.Plan) volley.Plan { return p }, 0, 0.49, 0.56},
		"a pruned one": {func(p volley.Plan) volley.Plan { return p.Filter(col("k").Ge(10_000)) }, 0, 0.49, 0.56},
		"two pipelines": {func(p volley.Plan) volley.Plan {
			return p.Join(p, volley.Semi, volley.Using("k")).Agg(expr.CountAll())
		}, 0, 0.49, 0.56},
		"a shared plan": {func(p volley.Plan) volley.Plan { p = p.Shared(); return volley.Union(p, p, p) }, 0, 0.1, 0.2},
		"a sort":        {func(p volley.Plan) volley.Plan { return p.Sort(expr.Desc("k")) }, 0, 0.2, 0.3},
		"a spilling join": {func(p volley.Plan) volley.Plan {
			return p.Join(p, volley.Semi, volley.Using("k")).Agg(expr.CountAll())
		}, 1, 0.3, 0.45},
	} {
		t.Run(name, func(t *testing.T) {
			var profile volley.Profile
			f, option := follow()
			table := &paced{follower: f}
			run := newEngine(t, volley.Config{Workers: 1}).Run(t.Context(), c.plan(table.plan()), option, volley.SpillAfter(c.spill), volley.ProfileTo(&profile))
			if _, err := tt.Read(t, run); err != nil {
				t.Fatal(err)
			}
			last, half := f.check(t, true), table.fractions[len(table.fractions)/2]
			if c.spill > 0 && table.fractions[len(table.fractions)-1] > 0.85 {
				t.Errorf("what is on disk does not count: %.2f", table.fractions)
			}
			if half < c.least || half > c.most || last.RowsScanned != profile.RowsScanned || last.SpilledBytes != profile.SpilledBytes || last.SpilledBytes > 0 != (c.spill > 0) {
				t.Errorf("got %.2f, and at last %+v, for\n%v", table.fractions, last, profile)
			}
		})
	}
}

func TestProgressGoesOnAfterTheScan(t *testing.T) {
	sorted := from(tt.Ints("k", pacedRows, func(row int) int { return row * 7919 % pacedRows })).Sort(expr.Asc("k"))
	for _, spill := range []int64{0, 32 << 10} {
		var fractions []float64
		f, option := follow()
		for row, err := range volley.Rows[int](newEngine(t, volley.Config{Workers: 1}).Run(t.Context(), sorted, option, volley.SpillAfter(spill))) {
			if err != nil {
				t.Fatal(err)
			}
			if row%2000 == 1999 {
				fractions = append(fractions, f.now().Fraction)
			}
		}
		if f.check(t, true); fractions[0] < 0.3 || fractions[0] > 0.8 || fractions[len(fractions)-1] < 0.9 {
			t.Errorf("got %.2f", fractions)
		}
	}
}

func TestProgressOfAStream(t *testing.T) {
	record := tt.Batch(tt.Ints("k", 1000, rowNumber))
	endless := volley.From(scan.Stream(record.Schema(), func(context.Context) iter.Seq2[arrow.RecordBatch, error] {
		return func(yield func(arrow.RecordBatch, error) bool) {
			for yield(record, nil) {
			}
		}
	}))
	engine, batches := newEngine(t, volley.Config{Workers: 1}), 0
	f, option := follow()
	for _, err := range engine.Run(t.Context(), endless, option) {
		if err != nil {
			t.Fatal(err)
		}
		if batches++; batches == 100 {
			if p := f.now(); !p.Unbounded || p.Fraction <= 0 || p.Fraction > 0.5 {
				t.Errorf("got %+v", p)
			}
			break
		}
	}
	f.check(t, false)

	// A limit says how much of it is wanted.
	const limit = 2_000_000
	f, option = follow()
	var rows int64
	for record, err := range engine.Run(t.Context(), endless.Limit(limit), option) {
		if err != nil {
			t.Fatal(err)
		}
		if rows += record.NumRows(); rows >= limit/2 && rows-record.NumRows() < limit/2 {
			if p := f.now(); p.Unbounded || math.Abs(p.Fraction-0.5) > 0.25 {
				t.Errorf("got %+v", p)
			}
		}
	}
	f.check(t, true)
}

func TestProgressOfARunThatFails(t *testing.T) {
	engine, p := newEngine(t, volley.Config{}), from(tt.Ints("k", 10, rowNumber))
	f, option := follow()
	_, err := tt.Read(t, engine.Run(t.Context(), p.Select(expr.Lit(1).IntDiv(col("k"))), option))
	checkError(t, err, volley.ErrDivideByZero)
	f.check(t, false)

	mine := errors.New("mine")
	_, err = tt.Read(t, engine.Run(t.Context(), p, volley.OnProgress(0, func(volley.Progress) { panic(mine) })))
	checkError(t, err, mine)
	_, err = tt.Read(t, engine.Run(t.Context(), p, volley.OnProgress(0, nil)))
	checkError(t, err, volley.ErrInvalidPlan, "OnProgress")
}

func TestNoBarInAFile(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	f, option := follow()
	profiled(t, from(tt.Ints("k", 10, rowNumber)), option, volley.ProgressBar(file, "rows"), volley.ProgressBar(nil, "")) // which leave the first option in force
	f.check(t, true)
}
