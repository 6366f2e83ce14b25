package volley_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/teststore"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

// tenSegments have ascending ids, even numbers in no order, and notes.
func tenSegments() []arrow.RecordBatch {
	return tt.Cut(tt.Batch(
		tt.Ints("id", 1000, rowNumber),
		tt.Ints("even", 1000, func(row int) int { return row * 37 % 1000 * 2 }),
		tt.Strings("note", 1000, func(row int) string { return fmt.Sprint("n", row) }),
	), 100)
}

// asked runs a query on a store, and returns its rows and what the store was asked for.
func asked(t *testing.T, batches []arrow.RecordBatch, change func(*scan.Snapshot), query func(volley.Plan) volley.Plan, opts ...scan.Option) (rows, calls string) {
	t.Helper()
	var log []string
	lines, _ := profiled(t, query(volley.From(teststore.New(batches, func(s *scan.Snapshot) {
		read, pick := s.Read, s.Pick
		s.Read = func(ctx context.Context, c scan.Chunk) (arrow.Array, error) {
			if log = append(log, fmt.Sprint(c.Column, c.Segment)); c.From > 0 {
				log[len(log)-1] += fmt.Sprint("+", c.From)
			}
			return read(ctx, c)
		}
		s.Pick = func(ctx context.Context, c scan.Chunk, rows []int) (arrow.Array, error) {
			log = append(log, fmt.Sprint(c.Column, c.Segment, rows))
			return pick(ctx, c, rows)
		}
		change(s)
	}, opts...))), volley.Workers(1))
	return strings.Join(lines, "; "), strings.Join(log, " ")
}

func TestAStoreIsAskedForLittle(t *testing.T) {
	id, even, keys := col("id"), col("even"), from(tt.JSON("k", tt.Int32, "730, 105, 730"))
	asItIs := func(*scan.Snapshot) {}
	plain := func(s *scan.Snapshot) { s.Summarize, s.Pick = nil, nil }
	join := func(p volley.Plan) volley.Plan {
		return p.Join(keys, volley.Inner, volley.On("id", "k")).Select("note")
	}
	const everyID = "id0 id1 id2 id3 id4 id5 id6 id7 id8 id9"
	isOne := func(opts ...expr.FuncOption) func(volley.Plan) volley.Plan {
		f := expr.Func1("f", func(id expr.Null[int]) bool { return id.Value == 1 }, opts...)
		return func(p volley.Plan) volley.Plan { return p.Filter(f(id)).Select(id) }
	}
	allNull := func(s *scan.Snapshot) { // but for the first
		s.Pick, s.Summarize = nil, func(context.Context, int) (scan.Summary, error) {
			return scan.Summary{Nulls: append([]int{-1}, slices.Repeat([]int{100}, 9)...)}, nil
		}
	}
	for name, c := range map[string]struct {
		change      func(*scan.Snapshot)
		query       func(volley.Plan) volley.Plan
		rows, calls string
	}{
		"a count": {asItIs, func(p volley.Plan) volley.Plan { return p.Agg(expr.CountAll()) }, "1000", ""},
		"bounds": {asItIs, func(p volley.Plan) volley.Plan { return p.Filter(id.Between(250, 399)).Agg(expr.Max("note")) },
			"n399", "id2 note2 id3 note3"},
		"members": {asItIs, func(p volley.Plan) volley.Plan { return p.Filter(even.In(74, 75)).Select("note") },
			"n1", "even0 note0 [1]"},
		"NULL counts": {asItIs, func(p volley.Plan) volley.Plan { return p.Filter(even.IsNull()) }, "", ""},
		"no statistics": {plain, func(p volley.Plan) volley.Plan { return p.Filter(id.Eq(999)).Select("note") },
			"n999", everyID + " note9"},
		"a join": {func(s *scan.Snapshot) { s.Pick = nil }, join, "n105; n730; n730", "id1 note1 id7 note7"},
		"a join without statistics": {plain, join, "n105; n730; n730",
			"id0 id1 note1 id2 id3 id4 id5 id6 id7 note7 id8 id9"},
		"a cut-off":                   {asItIs, func(p volley.Plan) volley.Plan { return p.Sort(expr.Asc(id)).Limit(1).Select(id) }, "0", "id0"},
		"a function that may fail":    {allNull, isOne(), "1", everyID},
		"a function that cannot fail": {allNull, isOne(expr.NeverFails()), "1", "id0"},
	} {
		if rows, calls := asked(t, tenSegments(), c.change, c.query); rows != c.rows || calls != c.calls {
			t.Errorf("%s: got %q by asking for %q, want %q and %q", name, rows, calls, c.rows, c.calls)
		}
	}
}

func TestAStoreIsReadInChunksFromEitherEnd(t *testing.T) {
	const rows = 2*scan.ChunkRows + 5
	long := tt.Batch(tt.Ints("n", rows, rowNumber))
	batches, sorted := []arrow.RecordBatch{long.NewSlice(0, 0), long}, scan.SortedBy(expr.Asc("n"))
	bare := func(s *scan.Snapshot) { s.Summarize, s.Pick = nil, nil }
	got, calls := asked(t, batches, bare, func(p volley.Plan) volley.Plan { return p.Agg(expr.Sum("n")) }, sorted)
	if got != fmt.Sprint(int64(rows)*(rows-1)/2) || calls != "n1 n1+65536 n1+131072" {
		t.Errorf("got %s by asking for %s", got, calls)
	}
	got, calls = asked(t, batches, bare, func(p volley.Plan) volley.Plan { return p.Sort(expr.Desc("n").NullsFirst()).Offset(4).Limit(2) }, sorted)
	if got != "131072; 131071" || !strings.HasPrefix(calls, "n1+131072 n1+65536") {
		t.Errorf("got %s by asking for %s", got, calls)
	}
}

func TestWhatAStoreGivesIsChecked(t *testing.T) {
	type result = func() (arrow.Array, error)
	ints := func(n int) arrow.Array { return tt.Ints("", n, rowNumber).Array }
	gives := func(a func() arrow.Array) result { return func() (arrow.Array, error) { return a(), nil } }
	query := func(change func(*scan.Snapshot)) volley.Plan {
		return volley.From(teststore.New(tenSegments()[:1], change, scan.Named("mine"))).Filter(col("id").Eq(5))
	}
	for text, c := range map[string]struct {
		result
		kind error
	}{
		"it gave 3 rows, not":         {gives(func() arrow.Array { return ints(3) }), volley.ErrCorrupt},
		"the type int32, not int64":   {gives(func() arrow.Array { return tt.JSON("", tt.Int32, "1").Array }), volley.ErrCorrupt},
		"is nil":                      {gives(func() arrow.Array { return (*array.Int64)(nil) }), volley.ErrCorrupt},
		"has been released":           {gives(func() arrow.Array { a := ints(1); a.Release(); return a }), volley.ErrCorrupt},
		errors.ErrUnsupported.Error(): {func() (arrow.Array, error) { return nil, errors.ErrUnsupported }, errors.ErrUnsupported},
		"panic: boom":                 {func() (arrow.Array, error) { panic("boom") }, nil},
	} {
		for _, remote := range []bool{false, true} {
			wantError(t, query(func(s *scan.Snapshot) {
				s.Remote, s.Read = remote, func(context.Context, scan.Chunk) (arrow.Array, error) { return c.result() }
			}), c.kind, `scan mine: column "id": segment 0, rows 0 to 100: Read: `, text)
		}
		_, err := tt.Read(t, newEngine(t, volley.Config{}).Run(t.Context(), query(func(s *scan.Snapshot) {
			s.Pick = func(context.Context, scan.Chunk, []int) (arrow.Array, error) { return c.result() }
		}).Select("even")))
		checkError(t, err, c.kind, `column "even"`, "Pick: ", text)
		_, err = tt.Read(t, newEngine(t, volley.Config{}).Run(t.Context(), query(func(s *scan.Snapshot) {
			s.Summarize = func(context.Context, int) (summary scan.Summary, err error) {
				summary.Max, err = c.result()
				return summary, err
			}
		})))
		checkError(t, err, c.kind, "scan mine: ", text)
	}

	wantError(t, query(func(s *scan.Snapshot) { s.Read = nil }), nil, "has no Read")
	wantError(t, query(func(s *scan.Snapshot) { s.Segments[0] = -1 }), volley.ErrCorrupt, "segment 0 has -1 rows")
	wantError(t, query(func(*scan.Snapshot) { panic("boom") }), nil, "scan mine: panic: boom")
	wantError(t, query(func(s *scan.Snapshot) {
		s.Remote, s.Read = true, func(context.Context, scan.Chunk) (arrow.Array, error) { runtime.Goexit(); return nil, nil }
	}), nil, "Goexit")
	wantError(t, volley.From(scan.Store(tenSegments()[0].Schema(), nil)), nil, "is nil")
	_, err := tt.Read(t, newEngine(t, volley.Config{}).Run(t.Context(), query(func(s *scan.Snapshot) {
		s.Summarize = func(context.Context, int) (scan.Summary, error) { return scan.Summary{Nulls: []int{0, 0}}, nil }
	})))
	checkError(t, err, volley.ErrCorrupt, `the summary of column "id"`, "2 entries, for 1 segments")

	null := tt.JSON("v", tt.Int64, "1, null")
	strict := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "v", Type: tt.Int64}}, nil), []arrow.Array{null.Array}, 2)
	wantError(t, volley.From(teststore.New([]arrow.RecordBatch{strict}, func(*scan.Snapshot) {})), volley.ErrCorrupt, "not Nullable")
}

func TestAStoresArraysAreCountedAndReleased(t *testing.T) {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	var opened, closed atomic.Int64
	store := func(spare int) volley.Plan {
		return volley.From(teststore.New(tenSegments(), func(s *scan.Snapshot) {
			opened.Add(1)
			read := s.Read
			s.Read = func(ctx context.Context, c scan.Chunk) (arrow.Array, error) {
				c.Allocator.Allocate(spare)
				a, _ := read(ctx, c)
				return array.Concatenate([]arrow.Array{a}, mem)
			}
			s.Close = func() { closed.Add(1); mem.AssertSize(t, 0) }
		}))
	}
	want(t, store(0).Limit(1).Select("note"), "n0")
	wantError(t, store(0).Select(col("even").IntDiv(col("id").Sub(500))), volley.ErrDivideByZero)
	if _, profile := profiled(t, store(1<<20).Select("id"), volley.Workers(1)); profile.PeakMemory>>20 != 1 || profile.BytesRead != 10<<20 {
		t.Error(profile)
	}
	_, err := tt.Read(t, newEngine(t, volley.Config{}).Run(t.Context(), store(8<<20), volley.MemoryLimit(4<<20)))
	if checkError(t, err, volley.ErrMemoryLimit, "scan store"); strings.Contains(err.Error(), "panic") {
		t.Error(err)
	}
	if opened.Load() != closed.Load() {
		t.Errorf("%d snapshots were opened, and %d closed", opened.Load(), closed.Load())
	}
}

func TestARemoteStoreHoldsNoCPU(t *testing.T) {
	engine, waiting := newEngine(t, volley.Config{Workers: 1}), make(chan struct{})
	stuck := volley.From(teststore.New(tenSegments()[:1], func(s *scan.Snapshot) {
		s.Remote, s.Read = true, func(ctx context.Context, _ scan.Chunk) (arrow.Array, error) {
			close(waiting)
			<-ctx.Done()
			return nil, ctx.Err()
		}
	}))
	ctx, cancel := context.WithCancel(t.Context())
	var other sync.WaitGroup
	other.Go(func() {
		defer cancel()
		<-waiting
		if counts, err := volley.Collect[int64](engine.Run(t.Context(), fromBatches(tenSegments()...).Agg(expr.Count("id")))); err != nil || counts[0] != 1000 {
			t.Error(counts, err)
		}
	})
	_, err := tt.Read(t, engine.Run(ctx, stuck))
	other.Wait()
	checkError(t, err, context.Canceled)
}

func TestAboutRowsPicksTheBuildSide(t *testing.T) {
	for built, opts := range map[string][]scan.Option{"batches": nil, "store": {scan.AboutRows(10)}} {
		store := volley.From(teststore.New(tenSegments(), func(*scan.Snapshot) {}, opts...)).Select("id")
		lines, profile := profiled(t, store.Join(fromBatches(tenSegments()...), volley.Inner, volley.Using("id")).Agg(expr.CountAll()))
		for _, s := range operators(profile.Root, "Scan") {
			if lines[0] != "1000" || strings.HasPrefix(s.Detail, built) != (len(s.Filters) == 0) {
				t.Errorf("%s is not built in\n%v", built, profile)
			}
		}
	}
}

func TestOnlyAZeroCopyStoreLendsItsArrays(t *testing.T) {
	for _, lends := range []bool{false, true} {
		batches := tenSegments()
		p := volley.From(teststore.New(batches[:1], func(s *scan.Snapshot) { s.ZeroCopy = lends }))
		for record, err := range volley.New(volley.Config{}).Run(t.Context(), p) {
			if err != nil || (record.Column(0).Data().Buffers()[1] == batches[0].Column(0).Data().Buffers()[1]) != lends {
				t.Errorf("with ZeroCopy %v, and the error %v", lends, err)
			}
		}
	}
}

func TestStoresMakeADataset(t *testing.T) {
	var files []scan.File
	for i, batches := range slices.Collect(slices.Chunk(tenSegments(), 5)) {
		files = append(files, scan.File{Name: fmt.Sprint(i), Folders: fmt.Sprint("half=", i), Open: func(context.Context) (scan.Source, error) {
			return teststore.New(batches, func(*scan.Snapshot) {}, scan.AboutRows(0)), nil
		}})
	}
	source, err := scan.Dataset(t.Context(), "halves", files)
	if err != nil {
		t.Fatal(err)
	}
	if lines, profile := profiled(t, volley.From(source).Filter(col("id").In(7, 777)).Select("note", "half")); fmt.Sprint(lines) != "[n7 0 n777 1]" || profile.RowsScanned != 200 {
		t.Error(lines, profile)
	}
}

func TestAPanicInCloseIsAnError(t *testing.T) {
	p := volley.From(teststore.New(tenSegments(), func(s *scan.Snapshot) { s.Close = func() { panic("boom") } }))
	for _, p := range []volley.Plan{p, p.Agg(expr.CountAll()), p.Limit(1), volley.Union(p, p), volley.Merge([]volley.Plan{p, p}, expr.Asc("id"))} {
		wantError(t, p, nil, "scan store: ", "boom")
	}
}

func TestNumbersChecksItsType(t *testing.T) {
	dates, err := scan.Numbers(arrow.FixedWidthTypes.Date32, []int32{0, 31})
	if err != nil || dates.ValueStr(1) != "1970-02-01" {
		t.Error(dates, err)
	}
	for _, other := range []arrow.DataType{nil, tt.Int32, tt.Float64, tt.String, arrow.FixedWidthTypes.Float16} {
		_, err := scan.Numbers(other, []float32{1})
		checkError(t, err, nil, "a []float32 does not hold")
	}
}
