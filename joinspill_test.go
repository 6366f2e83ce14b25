package volley_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// spilled runs a plan within a limit, and checks that it spills, with the notes given, and has the answer that it has in memory.
func spilled(t *testing.T, p volley.Plan, limit int64, notes ...string) volley.Profile {
	t.Helper()
	wanted, roomy := profiled(t, p)
	got, profile := profiled(t, p, volley.MemoryLimit(limit))
	if !slices.Equal(got, wanted) || roomy.SpilledBytes > 0 || profile.SpilledBytes == 0 || profile.PeakMemory > limit {
		t.Fatalf("got %.200s, and in memory %.200s, from\n%v", fmt.Sprint(got), fmt.Sprint(wanted), profile)
	}
	for _, note := range notes {
		if !strings.Contains(profile.String(), note) {
			t.Fatalf("%q is not in\n%v", note, profile)
		}
	}
	return profile
}

// scattered returns a table whose key is sparse, each value of it twice, and whose other column numbers the rows.
func scattered(key, value string, rows, first int) volley.Plan {
	return from(tt.Ints(key, rows, func(row int) int { return (first + row*7919%rows/2) * 1_000_003 }), tt.Ints(value, rows, rowNumber))
}

func summary(p volley.Plan, columns ...string) volley.Plan {
	aggs := []expr.Agg{expr.CountAll()}
	for _, column := range columns {
		aggs = append(aggs, expr.Sum(column))
	}
	return p.Agg(aggs...)
}

func TestEveryKindOfJoinSpills(t *testing.T) {
	const rows = 100_000
	left, right := scattered("k", "v", rows, 0), scattered("j", "w", rows, rows/4)
	for _, kind := range []volley.JoinKind{volley.Inner, volley.Left, volley.Right, volley.Full, volley.Semi, volley.Anti, volley.NotIn} {
		eitherSide(func(side volley.JoinOption) {
			spilled(t, summary(left.Join(right, kind, volley.On("k", "j"), side), "v"), 4<<20, "of 64 partitions")
		})
	}
}

func TestJoinThatNearlyFitsSpillsLittle(t *testing.T) {
	const rows = 200_000
	p := summary(scattered("k", "v", rows, 0).Join(scattered("j", "w", rows, 0), volley.Inner, volley.On("k", "j")), "v", "w")
	fits := int64(64 << 20)
	for ; ; fits = fits / 10 * 9 {
		if _, profile := profiled(t, p, volley.SpillAfter(fits)); profile.SpilledBytes > 0 {
			if all := int64(2 * 16 * rows); profile.SpilledBytes > all/2 {
				t.Fatalf("it spilled more than half of %d bytes:\n%v", all, profile)
			}
			return
		}
	}
}

func TestJoinDividesAgain(t *testing.T) {
	const rows = 300_000
	p := scattered("k", "v", rows, 0).Join(scattered("j", "w", rows, 0), volley.Inner, volley.On("k", "j"))
	spilled(t, summary(p, "v", "w"), 2<<20, "on 2 levels")
}

func TestOneKeyIsJoinedInChunks(t *testing.T) {
	build := from(tt.Ints("j", 3000, func(int) int { return 7 }), tt.Ints("w", 3000, rowNumber))
	probe := pairs("k", "7, 7, 8", "v", "0, 2999, 0")
	for kind, rows := range map[volley.JoinKind]string{volley.Inner: "2999", volley.Full: "3002", volley.Semi: "1", volley.Anti: "2"} {
		p := probe.Join(build, kind, volley.On("k", "j"), volley.Where(col("w").Gt(col("v"))), volley.BuildRight())
		if got, profile := profiled(t, summary(p), volley.SpillAfter(200*100)); got[0] != rows || !strings.Contains(profile.String(), "chunks of one key") {
			t.Errorf("%v: got %v from\n%v", kind, got, profile)
		}
	}
	want(t, summary(probe.Join(build, volley.Inner, volley.On("k", "j"), volley.BuildRight())), "6000")
}

func TestRuntimeFilterOfASpilledJoin(t *testing.T) {
	const rows = 100_000
	probe, build := scattered("k", "v", 4*rows, 0), from(tt.Ints("j", rows, func(row int) int { return row * 40 * 1_000_003 }))
	profile := spilled(t, summary(probe.Join(build, volley.Inner, volley.On("k", "j"), volley.BuildRight()), "v"), 4<<20, "[bloom, ")
	if scan := operators(profile.Root, "Scan")[0]; scan.Rows > rows/2 {
		t.Error(profile)
	}
}

func TestSpilledJoinKeepsTheOrderThatWasReliedOn(t *testing.T) {
	const rows = 100_000
	record := tt.Batch(tt.Ints("k", rows, rowNumber), tt.Ints("v", rows, func(row int) int { return -row }))
	p := sortedSource([]arrow.RecordBatch{record}, expr.Asc("k")).Join(keys("j", rows, 1), volley.Inner, volley.On("k", "j"), volley.BuildRight())
	spilled(t, p.Sort(expr.Desc("k")).Select("v"), 4<<20, "streams its probe side in order", "sorted back into order")
}

func TestSharedSpills(t *testing.T) {
	rows := scattered("k", "v", 500_000, 0).Shared()
	spilled(t, volley.Union(summary(rows, "v"), summary(rows.Offset(499_990), "v")).Sort(expr.Asc("sum(v)")), 4<<20, "spilled ", "for 2 uses")
}

func TestSeveralJoinsShareOneBudget(t *testing.T) {
	const rows = 60_000
	p := scattered("k", "v", rows, 0)
	for i := range 5 {
		p = p.Join(scattered("k", "w", rows, i), volley.Semi, volley.Using("k"), volley.BuildRight())
	}
	spilled(t, p.Sort(expr.Asc("v")), 6<<20)
}
