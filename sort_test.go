package volley_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
	"github.com/volley-arrow/volley/spillfile"
)

var asc, desc = expr.Asc, expr.Desc

func by(keys ...expr.SortKey) []expr.SortKey { return keys }

func ints(values string) volley.Plan { return from(tt.JSON("v", tt.Int64, values)) }

func sortedSource(batches []arrow.RecordBatch, keys ...expr.SortKey) volley.Plan {
	return volley.From(scan.Batches(batches[0].Schema(), batches, scan.SortedBy(keys...)))
}

// sorted returns a source that promises to ascend in its first column.
func sorted(columns ...tt.Column) volley.Plan {
	return sortedSource([]arrow.RecordBatch{tt.Batch(columns...)}, asc(columns[0].Name))
}

func wantNotes(t *testing.T, profile volley.Profile, notes ...string) {
	t.Helper()
	for _, note := range notes {
		text, absent := strings.CutPrefix(note, "no ")
		if strings.Contains(profile.String(), text) == absent {
			t.Fatalf("the profile should have %q:\n%v", note, profile)
		}
	}
}

func TestSortOfViewsThatShareAPrefix(t *testing.T) {
	p := from(tt.JSON("s", arrow.BinaryTypes.StringView, "'rack-b-a', 'rack-a-z', 'rack-b-a-0123', 'rack-b-a-012'"))
	wantInOrder(t, p.Sort(asc("s")), "rack-a-z; rack-b-a; rack-b-a-012; rack-b-a-0123")
}

func TestNullsAndNaNsInASort(t *testing.T) {
	p := from(floats("f", []bool{true, true, true, false, true}, 2.5, 9.5, 1.5, 0, math.NaN()))
	wantInOrder(t, p.Sort(desc("f")).Limit(2), "NaN; 9.5")
	wantInOrder(t, p.Sort(asc("f")), "1.5; 2.5; 9.5; NaN; NULL")
	wantInOrder(t, p.Sort(desc("f").NullsFirst()).Offset(1).Limit(2), "NaN; 9.5")
}

func TestSlicedListSurvivesASpill(t *testing.T) {
	lists := tt.Batch(tt.JSON("k", tt.Int64, "1, 2, 3"), tt.JSON("list", arrow.ListOf(tt.Int32), "[10], [20, 21], [30, 31, 32]"))
	lines, profile := profiled(t, fromBatches(lists.NewSlice(2, 3)).Sort(asc("k")), volley.SpillAfter(1))
	if lines[0] != "3 [30,31,32]" || profile.SpilledBytes == 0 {
		t.Errorf("got %v from\n%v", lines, profile)
	}
}

// shuffled has the numbers from 1,000,000 on, and some text for each.
func shuffled(rows int) volley.Plan {
	number := func(row int) int { return 1_000_000 + row*7919%rows }
	return from(tt.Ints("v", rows, number), tt.Strings("s", rows, func(row int) string { return fmt.Sprint("text of ", number(row)) }))
}

func wantAscending(t *testing.T, lines []string, rows int) {
	t.Helper()
	for i, line := range lines {
		if line != fmt.Sprintf("%d text of %[1]d", 1_000_000+i) {
			t.Fatalf("row %d is %q", i, line)
		}
	}
	if len(lines) != rows {
		t.Fatalf("got %d rows, want %d", len(lines), rows)
	}
}

func TestSortSpillsWithinItsLimit(t *testing.T) {
	const rows, limit = 300_000, 3 << 20
	written := map[spillfile.Compression]int64{}
	for _, compression := range []spillfile.Compression{spillfile.Always, spillfile.Never} {
		var profile volley.Profile
		engine := newEngine(t, volley.Config{MemoryLimit: limit, SpillCompression: compression})
		lines, err := tt.Read(t, engine.Run(t.Context(), shuffled(rows).Sort(asc("s")), volley.ProfileTo(&profile)))
		if err != nil {
			t.Fatal(err)
		}
		wantAscending(t, lines, rows)
		written[compression] = profile.SpilledBytes
	}
	if written[spillfile.Never] < limit || 2*written[spillfile.Always] > written[spillfile.Never] {
		t.Errorf("the bytes spilled are %v", written)
	}
}

func TestSortsFitASmallBudget(t *testing.T) {
	const rows = 40_000
	var columns []tt.Column
	for i := range 60 {
		columns = append(columns, tt.Ints(fmt.Sprint("c", i), rows, func(row int) int { return 1_000_000 + row*7919%rows }))
	}
	long := from(tt.Ints("v", 1000, func(row int) int { return -row }), tt.Strings("s", 1000, func(row int) string { return strings.Repeat("x", 20_000+row) }))
	for name, p := range map[string]volley.Plan{
		"wide rows": from(columns...).Sort(asc("c0")), "long text": long.Sort(asc("v")), "two sorts": shuffled(200_000).Sort(desc("s")).Sort(asc(col("v").Add(1))),
	} {
		var profile volley.Profile
		for _, err := range newEngine(t, volley.Config{MemoryLimit: 2 << 20, Workers: 16}).Run(t.Context(), p, volley.ProfileTo(&profile)) {
			if err != nil {
				t.Fatal(name, err)
			}
		}
		if profile.SpilledBytes == 0 || profile.Root.Rows != profile.RowsScanned {
			t.Errorf("%s: the profile is\n%v", name, profile)
		}
	}
}

func TestHundredsOfRunsMergeInSeveralPasses(t *testing.T) {
	lines, profile := profiled(t, shuffled(32_000).Sort(asc("v")), volley.SpillAfter(8<<10), volley.Workers(1))
	wantAscending(t, lines, 32_000)
	var spilled, runs, merged int
	_, err := fmt.Sscanf(operators(profile.Root, "Sort")[0].Notes[1], "spilled %d of %d runs, and merged %d", &spilled, &runs, &merged)
	if err != nil || spilled < 300 || merged < 10 {
		t.Errorf("got the error %v and\n%v", err, profile)
	}
}

func TestSpillingThatCannotBeDone(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	for kind, config := range map[error]volley.Config{
		volley.ErrMemoryLimit: {SpillLimit: -1}, volley.ErrSpillLimit: {SpillLimit: 100 << 10}, os.ErrNotExist: {SpillDir: missing},
	} {
		config.MemoryLimit = 3 << 20
		_, err := tt.Read(t, newEngine(t, config).Run(t.Context(), shuffled(300_000).Sort(asc("v"))))
		checkError(t, err, kind)
	}
}

func TestManyColumnsAreSortedAsPackedRows(t *testing.T) {
	const rows = 20_000
	p := from(tt.Ints("k", rows, func(row int) int { return row * 7919 % rows })).With(col("k").Cast(tt.String).As("text"))
	for i := range 14 {
		typ := []arrow.DataType{tt.Int64, arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Float32, arrow.PrimitiveTypes.Uint16}[i%4]
		p = p.With(col("k").Mod(100 + i).NullIf(i * i).Cast(typ).As(fmt.Sprint("c", i)))
	}
	top := volley.TopN{N: 2, Per: []string{"c0"}, By: by(desc("k")), As: "rank"}
	for _, p := range []volley.Plan{p.Sort(asc("k")), p.TopN(top)} {
		wanted, _ := profiled(t, p, volley.Without(volley.PackedRows))
		for _, after := range []int64{0, 64 << 10} {
			got, profile := profiled(t, p, volley.SpillAfter(after))
			if wantNotes(t, profile, "as packed rows"); !slices.Equal(got, wanted) {
				t.Errorf("got %.200s, want %.200s", fmt.Sprint(got), fmt.Sprint(wanted))
			}
		}
	}
}

func TestOrderIsCheckedAmongShortAndLongBatches(t *testing.T) {
	lengths := []int{5, 5, 5, 2000, 3, 600, 2000, 4, 4}
	for broken := range len(lengths) + 1 {
		var batches []arrow.RecordBatch
		for i, length := range lengths {
			first := 10_000 * i
			if i == broken {
				first += 20_000 - 40_000*min(i, 1)
			}
			batches = append(batches, tt.Batch(tt.Ints("v", length, func(row int) int { return first + row })))
		}
		p := sortedSource(batches, asc("v")).Filter(col("v").Mod(1000).Eq(1)).Sort(asc("v"))
		if broken < len(lengths) {
			wantError(t, p, volley.ErrUnsorted)
		} else {
			want(t, p.Limit(100).Agg(expr.CountAll()), "11")
		}
	}
}

func TestRanks(t *testing.T) {
	top := func(values string, n int64, rank volley.RankFunc) volley.Plan {
		return ints(values).TopN(volley.TopN{N: n, By: by(asc("v")), Rank: rank, As: "rank"})
	}
	wantInOrder(t, top("4, 4, 6, 9", 2, volley.RowNumber), "4 1; 4 2")
	wantInOrder(t, top("4, 4, 6, 9", 2, volley.Rank), "4 1; 4 1")
	wantInOrder(t, top("4, 4, 6, 9", 2, volley.DenseRank), "4 1; 4 1; 6 2")
	wantInOrder(t, top("7, 7, 9, 7, 10", 3, volley.Rank), "7 1; 7 1; 7 1")
	wantInOrder(t, top("2, 8, 8, 5, 4", 3, volley.Rank), "2 1; 4 2; 5 3")
	wantInOrder(t, top("3, 3, 3, 3, 3", 1, volley.Rank), "3 1; 3 1; 3 1; 3 1; 3 1")
	wantInOrder(t, top("1", 0, volley.Rank), "")
	wantInOrder(t, top("2, 1", math.MaxInt64, volley.RowNumber), "1 1; 2 2")

	p := from(tt.JSON("k", tt.String, "'a', null, 'a', null"), tt.JSON("v", tt.Int64, "5, 2, 3, 8"))
	want(t, p.TopN(volley.TopN{N: 1, Per: []string{"k"}, By: by(asc("v"))}), "a 3; NULL 2")
}

func TestTopNSpillsInEveryShape(t *testing.T) {
	const rows = 300_000
	p := shuffled(rows).With(col("v").Mod(rows/2).As("pair"), col("v").Mod(1).As("one"))
	for name, c := range map[string]struct {
		top  volley.TopN
		rows int
	}{
		"many partitions":     {volley.TopN{N: 1, Per: []string{"pair"}, By: by(asc("v"))}, rows / 2},
		"one giant partition": {volley.TopN{N: rows / 2, Per: []string{"one"}, By: by(asc("v"))}, rows / 2},
		"a large N":           {volley.TopN{N: rows / 2, By: by(asc("s"))}, rows / 2},
		"unbounded ties":      {volley.TopN{N: 1, By: by(asc("one")), Rank: volley.Rank}, rows},
	} {
		t.Run(name, func(t *testing.T) {
			lines, profile := profiled(t, p.TopN(c.top).Select("v", "s"), volley.MemoryLimit(4<<20))
			slices.Sort(lines)
			wantAscending(t, lines, c.rows)
			wantNotes(t, profile, "spilled")
		})
	}
}

func TestTopNPinsNoInput(t *testing.T) {
	const batches, rows = 40, 256
	p := stream(tt.Batch(tt.Ints("v", 0, nil), tt.Strings("s", 0, nil)).Schema(), func(_ context.Context, yield func(arrow.RecordBatch, error) bool) {
		for i := 0; i < batches && yield(tt.Batch(
			tt.Ints("v", rows, func(row int) int { return (row-i)*(row-i)*batches + i }),
			tt.Strings("s", rows, func(int) string { return strings.Repeat("x", 1000) })), nil); i++ {
		}
	})
	lines, profile := profiled(t, p.Sort(asc("v")).Limit(batches).Select("v", col("s").IsNull()), volley.MemoryLimit(2<<20))
	if len(lines) != batches || lines[batches-1] != "39 false" {
		t.Errorf("got %v from\n%v", lines, profile)
	}
}

func TestCutOffIsTestedInTheScan(t *testing.T) {
	lines, profile := profiled(t, shuffled(300_000).Sort(asc("v")).Limit(5))
	wantAscending(t, lines, 5)
	if wantNotes(t, profile, "TopN", "no Sort", "runtime filter on v  [cut-off"); operators(profile.Root, "Scan")[0].Rows > 100_000 {
		t.Errorf("the profile is\n%v", profile)
	}
}

func TestNewestRowsOfALogAreReadFirst(t *testing.T) {
	lines, profile := profiled(t, facts.Sort(desc("rising")).Limit(1).Select("rising"), volley.Workers(1))
	if wantNotes(t, profile, "look best"); lines[0] != fmt.Sprint(factRows-1) || operators(profile.Root, "Scan")[0].Rows > factRows/4 {
		t.Errorf("got %v from\n%v", lines, profile)
	}
}

func TestNoFilterPassesALimit(t *testing.T) {
	p := ints("61, 62, 63, 64")
	for _, lowest := range []volley.Plan{p.Sort(asc("v")).Limit(2), p.Limit(2), p.TopN(volley.TopN{N: 2, By: by(asc("v"))})} {
		want(t, lowest.Join(ints("64"), volley.Inner, volley.Using("v"), volley.BuildRight()), "")
		want(t, lowest.Filter(col("v").Gt(61)), "62")
	}
}

func TestLimitStopsItsSources(t *testing.T) {
	var running atomic.Int64
	for _, p := range []volley.Plan{endless(&running), volley.Union(endless(&running), endless(&running))} {
		wantInOrder(t, p.Offset(998).Limit(3).Select("v"), "998; 999; 0")
		want(t, p.Limit(2500).Agg(expr.CountAll()), "2500")
		want(t, p.Limit(0), "")
	}
	if _, profile := profiled(t, facts.Limit(10)); profile.RowsScanned > 10_000 || running.Load() != 0 {
		t.Errorf("%d producers are running, after\n%v", running.Load(), profile)
	}
}

func TestUnion(t *testing.T) {
	a, b := from(tt.JSON("k", tt.Int64, "1"), tt.JSON("s", tt.String, "'a'")), from(tt.Dictionary(tt.JSON("s", tt.String, "'b'"), "0"), tt.JSON("k", tt.Int64, "2"))
	want(t, volley.Union(a, b, a), "1 a; 2 b; 1 a")
	wantError(t, volley.Union(a, a.Drop("s")), volley.ErrInvalidPlan, "input 1", `"s"`)
	wantError(t, volley.Union(a.Drop("s"), a), volley.ErrInvalidPlan, "input 1", `"s"`)
	wantError(t, volley.Merge([]volley.Plan{a, a.With(col("s").As("k"))}, asc("k")), volley.ErrInvalidPlan, `input 1: column "k" has the type utf8`)
	wantError(t, volley.Union(), volley.ErrInvalidPlan, "no inputs")
	wantError(t, a.Limit(-1), volley.ErrInvalidPlan, "negative")
}

func TestSortOfSortedSources(t *testing.T) {
	odd, even := sorted(tt.JSON("v", tt.Int64, "1, 3, 5")), sorted(tt.JSON("v", tt.Int64, "2, 4"))
	nullable := sorted(tt.JSON("v", tt.Int64, "1, 2, null"))
	pairs := sorted(tt.JSON("a", tt.Int64, "1, 1, 2, 2"), tt.JSON("b", tt.Int64, "9, 2, 7, 3"))
	for name, c := range map[string]struct {
		plan  volley.Plan
		rows  string
		notes []string
	}{
		"forwards":            {odd.Sort(asc("v")), "1; 3; 5", []string{"read in order", "no Sort"}},
		"backwards":           {odd.Sort(desc("v")), "5; 3; 1", []string{"read in reverse", "no Sort"}},
		"NULLs stay last":     {nullable.Sort(desc("v")), "2; 1; NULL", []string{"Sort", "not read in order"}},
		"NULLs may be first":  {nullable.Sort(desc("v").NullsFirst()), "NULL; 2; 1", []string{"read in reverse", "no Sort"}},
		"a union":             {volley.Union(odd, even).Sort(desc("v")), "5; 4; 3; 2; 1", []string{"Merge", "no Sort"}},
		"one member unsorted": {volley.Union(odd, ints("4, 2")).Sort(asc("v")), "1; 2; 3; 4; 5", []string{"Sort", "no Merge"}},
		"a prefix":            {pairs.Sort(desc("a"), asc("b")), "2 3; 2 7; 1 2; 1 9", []string{"sorts only within a desc"}},
		"another column":      {pairs.Sort(asc("b")).Select("b"), "2; 3; 7; 9", []string{"not read in order"}},
	} {
		t.Run(name, func(t *testing.T) {
			wantInOrder(t, c.plan, c.rows)
			_, profile := profiled(t, c.plan)
			wantNotes(t, profile, c.notes...)
		})
	}
}

func TestBrokenPromiseOfOrder(t *testing.T) {
	for place := 1; place < 40; place++ { // within a window, between windows, and between splits
		p := sorted(tt.Ints("v", 40, func(row int) int { return row - 2*(1-min((row-place)*(row-place), 1)) }))
		for _, p := range []volley.Plan{p, p.Sort(asc("v")), p.Sort(desc("v"))} {
			wantError(t, p, volley.ErrUnsorted, "scan batches")
		}
	}
}

func TestSortedFileReadsBackwards(t *testing.T) {
	source, err := scan.IPC(t.Context(), writeFile(t, ipcBytes(t, false, tt.Cut(tt.Batch(tt.Ints("v", 100_000, rowNumber)), 1000))), scan.SortedBy(asc("v")))
	if err != nil {
		t.Fatal(err)
	}
	p := volley.From(source).Sort(desc("v"))
	lines, profile := profiled(t, p.Offset(999).Limit(2))
	if all, _ := profiled(t, p); strings.Join(lines, " ") != "99000 98999" || profile.RowsScanned > 20_000 || len(all) != 100_000 || all[99_999] != "0" {
		t.Errorf("got %v, of %d, from\n%v", lines, len(all), profile)
	}
}
