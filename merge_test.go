package volley_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func plans(inputs ...volley.Plan) []volley.Plan { return inputs }

// inBatches returns a source with a batch of v for each list.
func inBatches(name string, lists ...string) volley.Plan {
	var batches []arrow.RecordBatch
	for _, list := range lists {
		batches = append(batches, tt.Batch(tt.JSON("v", tt.Int64, list)))
	}
	return volley.From(scan.Batches(thousand.Schema(), batches, scan.Named(name)))
}

// counted returns the batch of the n numbers that start at first.
func counted(first, n int) arrow.RecordBatch {
	return tt.Batch(tt.Ints("v", n, func(row int) int { return first + row }))
}

// fromChannel returns a stream of what is sent, until the channel is closed.
func fromChannel(batches <-chan arrow.RecordBatch) volley.Plan {
	return stream(thousand.Schema(), func(ctx context.Context, yield func(arrow.RecordBatch, error) bool) {
		for {
			select {
			case record, ok := <-batches:
				if !ok || !yield(record, nil) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	})
}

func TestMergeOfEmptyBatches(t *testing.T) {
	wantInOrder(t, volley.Merge(plans(inBatches("A", "3", "", "8", ""), inBatches("B", "", "5"), inBatches("C")), asc("v")), "3; 5; 8")
}

func TestMergeGivesTiesToTheEarlierInput(t *testing.T) {
	a, b := ints("1, 4, 4").With(expr.Lit("a").As("from")), ints("2, 4").With(expr.Lit("b").As("from"))
	wantInOrder(t, volley.Merge(plans(a, b), asc("v")), "1 a; 2 b; 4 a; 4 a; 4 b")
	wantInOrder(t, volley.Merge(plans(b, a), desc(expr.Lit(0).Sub(col("v")))), "1 a; 2 b; 4 b; 4 a; 4 a")
}

func TestMergeNamesTheUnsortedInput(t *testing.T) {
	wantError(t, volley.Merge(plans(inBatches("B", "7"), inBatches("A", "2, 9", "5")), asc("v")), volley.ErrUnsorted, "merge input 1 (A)")
	wantError(t, volley.Latest(plans(inBatches("A", "2, 1")), volley.LatestBy{Key: by(asc("v"))}), volley.ErrUnsorted, "latest input 0 (A)")
}

func TestBoundOnOnlyTheFirstKey(t *testing.T) {
	pair := func(b string) volley.Plan { return sorted(tt.JSON("a", tt.Int64, "1"), tt.JSON("b", tt.Int64, b)) }
	wantInOrder(t, volley.Merge(plans(pair("9"), pair("2")), asc("a"), asc("b")).Limit(1), "1 2")
}

func TestMergeOpensOnlyThePartsThatItReaches(t *testing.T) {
	var parts []volley.Plan
	for i := range 1000 {
		parts = append(parts, sortedSource([]arrow.RecordBatch{counted(i*37%1000*100, 100)}, asc("v")))
	}
	for first, p := range map[string]volley.Plan{"0": volley.Merge(parts, asc("v")), "99999": volley.Union(parts...).Sort(desc("v"))} {
		if lines, profile := profiled(t, p.Limit(10)); len(lines) != 10 || lines[0] != first || profile.RowsScanned > 200 {
			t.Errorf("got %v, from %d rows", lines, profile.RowsScanned)
		}
	}
}

func TestMergeHandsOverWhatIsSafeWhileAnInputStalls(t *testing.T) {
	stalling := make(chan arrow.RecordBatch, 1)
	stalling <- counted(10, 2)
	var lines []string
	for record, err := range newEngine(t, volley.Config{}).Run(t.Context(), volley.Merge(plans(fromChannel(stalling), ints("1, 11, 50")), asc("v"))) {
		if err != nil {
			t.Fatal(err)
		}
		if lines = append(lines, tt.Lines(record)...); len(lines) == 3 {
			stalling <- counted(11, 2)
			close(stalling)
		}
	}
	if got := strings.Join(lines, " "); got != "1 10 11 11 11 12 50" {
		t.Errorf("got %s", got)
	}
}

func TestOneProducerCannotDeadlockAMerge(t *testing.T) {
	const batches, rows = 20, 50_000
	a, b := make(chan arrow.RecordBatch), make(chan arrow.RecordBatch)
	go func() {
		for i := range batches {
			b <- counted(1+i*rows, rows)
		}
		a <- counted(0, 1)
		close(a)
		close(b)
	}()
	var profile volley.Profile
	next := int64(0)
	merge := volley.Merge(plans(fromChannel(a), fromChannel(b)), asc("v"))
	for record, err := range newEngine(t, volley.Config{MemoryLimit: 2 << 20}).Run(t.Context(), merge, volley.ProfileTo(&profile)) {
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range record.Column(0).(*array.Int64).Int64Values() {
			if next++; v != next-1 {
				t.Fatalf("row %d is %d", next-1, v)
			}
		}
	}
	if next != 1+batches*rows || profile.SpilledBytes == 0 {
		t.Errorf("got %d rows from\n%v", next, profile)
	}
}

// rising returns a stream that counts up in batches, which it ends after unless they are negative.
func rising(batches int, running *atomic.Int64) volley.Plan {
	return stream(thousand.Schema(), func(_ context.Context, yield func(arrow.RecordBatch, error) bool) {
		running.Add(1)
		defer running.Add(-1)
		for i := 0; i != batches && yield(counted(i*2000, 2000), nil); i++ {
		}
	})
}

func TestMergeStopsEveryInput(t *testing.T) {
	var running atomic.Int64
	broken, never := errors.New("the wire broke"), fromChannel(nil)
	failing := stream(thousand.Schema(), func(_ context.Context, yield func(arrow.RecordBatch, error) bool) { yield(nil, broken) })
	wantError(t, volley.Merge(plans(never, rising(3, &running), failing), asc("v")), broken, "merge input 2 (feed)")

	unending := volley.Merge(plans(rising(-1, &running), rising(-1, &running)), asc("v"))
	wantInOrder(t, unending.Limit(3), "0; 0; 1")
	ctx, cancel := context.WithTimeout(t.Context(), 30e6)
	defer cancel()
	_, err := tt.Read(t, newEngine(t, volley.Config{}).Run(ctx, unending.Agg(expr.CountAll())))
	if checkError(t, err, context.DeadlineExceeded); running.Load() != 0 {
		t.Errorf("%d producers are running", running.Load())
	}
}

func TestMergeMemoryDoesNotGrowWithItsInput(t *testing.T) {
	const batches, limit = 1000, 2 << 20 // of 32 MB
	var running atomic.Int64
	merge := volley.Merge(plans(rising(batches, &running), fromBatches(counted(0, 2000*batches))), asc("v"))
	lines, err := tt.Read(t, newEngine(t, volley.Config{MemoryLimit: limit, SpillLimit: -1}).Run(t.Context(), merge.Agg(expr.CountAll())))
	if err != nil || lines[0] != "4000000" {
		t.Errorf("got %v and the error %v", lines, err)
	}
}

// wantLatest checks the winners, forwards and in a reversed read.
func wantLatest(t *testing.T, spec volley.LatestBy, rows string, parts ...volley.Plan) {
	t.Helper()
	spec.Key = by(asc("k"))
	p := volley.Latest(parts, spec)
	wantInOrder(t, p, rows)
	backwards := strings.Split(rows, "; ")
	slices.Reverse(backwards)
	wantInOrder(t, p.Sort(desc("k")), strings.Join(backwards, "; "))
	_, profile := profiled(t, p.Sort(desc("k")))
	wantNotes(t, profile, "read in reverse", "no Sort")
}

func part(keys string, more ...tt.Column) volley.Plan {
	return sorted(append([]tt.Column{tt.JSON("k", tt.Int64, keys)}, more...)...)
}

func texts(values string) tt.Column { return tt.JSON("s", tt.String, values) }

func TestLatestWinners(t *testing.T) {
	first, second := part("5, 5", texts("'a', 'b'")), part("5, 5", texts("'c', 'd'"))
	wantLatest(t, volley.LatestBy{}, "5 d", first, second)
	wantLatest(t, volley.LatestBy{}, "5 b", first)
	wantLatest(t, volley.LatestBy{}, "5 b", volley.Union(second, first))
	wantLatest(t, volley.LatestBy{}, "5 b", volley.Merge(plans(second, first), asc("k")))

	versions := func(values string) tt.Column { return tt.JSON("version", tt.Int64, values) }
	wantLatest(t, volley.LatestBy{Version: "version"}, "1 8 a; 2 3 d; 3 -9223372036854775808 e",
		part("1, 2, 3", versions("8, 3, -9223372036854775808"), texts("'a', 'b', 'e'")), part("1, 2, 3", versions("2, 3, null"), texts("'c', 'd', 'f'")))
}

func TestLatestTombstones(t *testing.T) {
	gone := func(values string) tt.Column { return tt.JSON("gone", tt.Int16, values) }
	parts, spec := plans(part("7, 8, 9", gone("0, null, 0")), part("9", gone("1")), part("20", gone("1"))), volley.LatestBy{Key: by(asc("k")), Deleted: "gone"}
	wantLatest(t, spec, "7 0; 8 NULL", parts...)
	wantInOrder(t, volley.Latest(parts, spec).Sort(desc("k")).Limit(2).Select("k"), "8; 7")
	wantError(t, volley.Latest(plans(part("1", gone("2"))), spec), volley.ErrInvalidCast, `"gone"`)
	spec.KeepDeleted = true
	wantLatest(t, spec, "7 0; 8 NULL; 9 1; 20 1", parts...)
}

func TestOnlyTestsOfTheKeyGoBelowLatest(t *testing.T) {
	p := volley.Latest(plans(part("1, 2", texts("'old', 'x'")), part("1", texts("'new'"))), volley.LatestBy{Key: by(asc("k"))})
	want(t, p.Filter(col("s").Eq("old")), "")
	want(t, p.Join(from(texts("'old'")), volley.Inner, volley.Using("s"), volley.BuildRight()), "")
	_, profile := profiled(t, p.Filter(col("k").Lt(5), col("s").Ne("y")).Join(part("1"), volley.Inner, volley.Using("k"), volley.BuildRight()))
	if filters := operators(profile.Root, "Scan")[0].Filters; len(filters) != 2 || filters[0].Test != "k < 5" || filters[1].Test != "on k" {
		t.Errorf("the profile is\n%v", profile)
	}
}

func TestLatestOfOneKeyInBoundedMemory(t *testing.T) {
	const rows = 1_000_000
	giant := sorted(tt.Ints("k", rows, func(int) int { return 1 }), tt.Ints("version", rows, func(row int) int { return row % 1000 }), tt.Ints("row", rows, rowNumber))
	p := volley.Latest(plans(giant, giant), volley.LatestBy{Key: by(asc("k")), Version: "version"})
	for _, p := range plans(p, p.Sort(desc("k"))) {
		if lines, _ := profiled(t, p, volley.MemoryLimit(4<<20)); !slices.Equal(lines, []string{"1 999 999999"}) {
			t.Errorf("got %v", lines)
		}
	}
}

func TestLatestDropsLosersBeforeTheMerge(t *testing.T) {
	const rows, versions = 40_000, 100
	record := tt.Batch(tt.Ints("k", rows, func(row int) int { return row / versions }),
		tt.Ints("version", rows, func(row int) int { return row * 7 % versions }), tt.Strings("s", rows, func(row int) string { return fmt.Sprint(row % versions) }))
	var loaded atomic.Int64
	log := volley.From(faulty{Source: scan.Batches(record.Schema(), []arrow.RecordBatch{record}), change: func(v *batch.Vector) {
		if v.Kind == batch.Bytes {
			loaded.Add(int64(v.Len))
		}
	}})
	lines, _ := profiled(t, volley.Latest(plans(log, log), volley.LatestBy{Key: by(asc("k")), Version: "version"}).GroupBy("s").Agg(expr.CountAll()))
	if !slices.Equal(lines, []string{"57 400"}) || loaded.Load() > rows/10 { // 57 * 7 is 99 past a hundred
		t.Errorf("got %v, and loaded %d strings", lines, loaded.Load())
	}
}

func TestLatestIsNotReversedUnlessEveryPartCanBe(t *testing.T) {
	var running atomic.Int64
	p := volley.Latest(plans(sortedSource([]arrow.RecordBatch{counted(1990, 5)}, asc("v")), rising(1, &running)), volley.LatestBy{Key: by(asc("v"))})
	lines, profile := profiled(t, p.Sort(desc("v")).Limit(2))
	if wantNotes(t, profile, "TopN", "no read in reverse"); !slices.Equal(lines, []string{"1999", "1998"}) {
		t.Errorf("got %v", lines)
	}
}

func TestLatestBackwardsThroughAJoin(t *testing.T) {
	spec, sevens := volley.LatestBy{Key: by(asc("k"))}, from(tt.JSON("j", tt.Int64, "7, 7"))
	tail := func(p volley.Plan, kind volley.JoinKind) volley.Plan {
		return p.Join(sevens, kind, volley.On("k", "j")).Sort(desc("k")).Limit(2)
	}
	small := volley.Latest(plans(part("7, 8, 9")), spec)
	wantInOrder(t, tail(small, volley.Left), "9 NULL; 8 NULL")
	wantInOrder(t, tail(small, volley.Inner), "7 7; 7 7")

	const rows = 500_000
	long := sorted(tt.Ints("k", rows, func(row int) int { return row - rows + 10 }))
	large := volley.Latest(plans(long, long), spec)
	for kind, limits := range map[volley.JoinKind]int{volley.Left: 2, volley.Inner: 1} {
		lines, profile := profiled(t, tail(large, kind))
		if len(lines) != 2 || profile.RowsScanned > rows/2 || len(operators(profile.Root, "Limit")) != limits {
			t.Errorf("got %v from\n%v", lines, profile)
		}
	}
}

func TestLastOfVeryManyRows(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes 240 MB")
	}
	const rows, overlap = 55_000_000, 50_000_000
	keys := make([]int32, 2*rows-overlap)
	for i := range keys {
		keys[i] = int32(i)
	}
	data := array.NewData(tt.Int32, len(keys), []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(keys))}, nil, 0, 0)
	all := tt.Batch(tt.Column{Name: "k", Array: array.MakeFromData(data)})
	older, newer := sortedSource(tt.Cut(all.NewSlice(rows-overlap, all.NumRows()), 1<<20), asc("k")), sortedSource(tt.Cut(all.NewSlice(0, rows), 1<<20), asc("k"))
	for last, parts := range map[int][]volley.Plan{len(keys) - 1: {older, newer}, rows - 1: {newer, newer}} {
		lines, profile := profiled(t, volley.Latest(parts, volley.LatestBy{Key: by(asc("k"))}).Sort(desc("k")).Limit(1))
		t.Log(profile.RowsScanned, "rows,", profile.PeakMemory, "bytes")
		if lines[0] != fmt.Sprint(last) || profile.RowsScanned >= 20_000 || profile.PeakMemory >= 4<<20 {
			t.Errorf("got %v from\n%v", lines, profile)
		}
	}
}
