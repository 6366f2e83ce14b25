package volley_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func TestGroupJoinSpills(t *testing.T) {
	const rows = 100_000
	for _, kind := range []volley.JoinKind{volley.Inner, volley.Left, volley.Full, volley.Semi} {
		p := scattered("k", "v", rows, 0).Join(scattered("k", "w", rows, rows/4), kind, volley.Using("k")).GroupBy("k").Agg(expr.Sum("v").As("s"), expr.CountAll().As("n"))
		if profile := spilled(t, summary(p, "s", "n"), 12<<20, "GroupJoin", "of 64 partitions"); strings.Contains(profile.String(), "not fused") {
			t.Error(profile)
		}
	}
}

func TestStatesOfAGroupJoinSpill(t *testing.T) {
	const rows = 300_000
	probe := scattered("j", "v", rows, 0)
	for _, key := range []expr.Expr{col("v").Mod(5000), col("v").Mod(100).Eq(0).Cast(tt.Int64)} {
		build := from(tt.Ints("k", 15_000, func(row int) int { return row / 3 }), tt.Ints("w", 15_000, rowNumber))
		joined := probe.With(key.As("k")).Join(build, volley.Right, volley.Using("k"), volley.BuildRight())
		profile := spilled(t, digest(joined, col("k"), append([]expr.Agg{expr.Sum("w")}, valuesOfAGroup[:3]...)...), 6<<20, "partitions of groups")
		if len(operators(profile.Root, "GroupJoin")) != 1 || strings.Contains(profile.String(), "not fused") {
			t.Error(profile)
		}
	}
}

// Joined row by row, this would take days.
func TestGroupJoinOfOneKeyInChunks(t *testing.T) {
	side := func(value string, rows int) volley.Plan {
		return from(tt.Ints("k", rows, func(row int) int { return min(row, 1) }), tt.Ints(value, rows, rowNumber))
	}
	joined := func(rows int) volley.Plan {
		return side("v", rows).Join(side("w", rows), volley.Full, volley.Using("k"), volley.BuildRight())
	}
	spilled(t, digest(joined(1_000_000), col("k"), expr.CountAll(), expr.Sum("v"), expr.Sum("w"), expr.Max("w")), 8<<20, "probe rows", "build rows")
	if testing.Short() {
		return
	}
	holders := digest(joined(250_000), col("k"), expr.CountDistinct("v"), expr.Quantile("v", 0.3), expr.Median("w"), expr.CountDistinct("w"))
	spilled(t, holders, 6<<20, "the states of chunks were merged")
}

// clustered returns a table whose keys come so many times in a row, but for a tail of single ones, and are NULL at first.
func clustered(key, value string, rows, times, first int) volley.Plan {
	keyOf := func(row int) int { return (first + max(row/times, row-rows*7/8)) * 1_000_003 }
	return from(tt.Ints(key, rows, keyOf), tt.Ints(value, rows, rowNumber)).With(expr.When(col(value).Ge(3*times), col(key)).End().As(key))
}

// spillsStates checks that a plan spills as the notes say, and has the answer of a join and an aggregation.
func spillsStates(t *testing.T, p volley.Plan, notes ...string) {
	t.Helper()
	wanted, _ := profiled(t, p, volley.Without(volley.GroupJoin))
	got, profile := profiled(t, p, volley.SpillAfter(256<<10))
	missing := slices.ContainsFunc(notes, func(note string) bool { return !strings.Contains(profile.String(), note) })
	if !slices.Equal(got, wanted) || missing {
		t.Fatalf("got %.200s, want %.200s and %q, from\n%v", fmt.Sprint(got), fmt.Sprint(wanted), notes, profile)
	}
}

func TestRowsThatShareAKeySpillAsStates(t *testing.T) {
	probe, build := clustered("k", "v", 60_000, 20, 0), clustered("j", "w", 30_000, 16, 500)
	ofProbe := []expr.Agg{expr.CountAll(), expr.Sum("v"), expr.Max(longText(col("v"))), expr.Count("v").Where(col("v").Mod(3).Eq(0))}
	ofBoth := append([]expr.Agg{expr.Sum(expr.Coalesce(col("w"), 7)), expr.Min("w")}, ofProbe...)
	join := func(kind volley.JoinKind) volley.Plan {
		return probe.Join(build, kind, volley.On("k", "j"), volley.BuildRight())
	}
	for _, kind := range []volley.JoinKind{volley.Inner, volley.Left, volley.Right, volley.Full} {
		for _, key := range []string{"k", "j"} {
			spillsStates(t, digest(join(kind), col(key), ofBoth...), "probe rows", "build rows")
		}
	}
	spillsStates(t, digest(join(volley.Semi), col("k"), ofProbe...), "probe rows", "build rows")
	spillsStates(t, digest(build.Join(probe, volley.Semi, volley.On("j", "k"), volley.BuildLeft()), col("j"), expr.CountAll(), expr.Sum("w")), "probe rows", "build rows")

	// The side whose values are needed spills its rows.
	spillsStates(t, digest(join(volley.Full), col("k"), expr.Median("w"), expr.Sum("v")), "probe rows")
	spillsStates(t, digest(join(volley.Full), col("j"), expr.CountDistinct("v"), expr.Sum("w")), "build rows")
	further := join(volley.Left).GroupBy("k", col("w").Mod(2).As("odd")).Agg(expr.Sum("v").As("s"), expr.Sum("w").As("t"))
	spillsStates(t, summary(further, "s", "t"), "probe rows", "not fused")
}

func TestStatesTakeLessDiskThanRows(t *testing.T) {
	const rows = 2_000_000
	probe := from(tt.Ints("k", rows, func(row int) int { return row % 50 * 1_000_003 }), tt.Ints("v", rows, rowNumber))
	p := digest(probe.Join(scattered("j", "w", 200_000, 0), volley.Inner, volley.On("k", "j"), volley.BuildRight()), col("k"), expr.Sum("v"))
	if profile := spilled(t, p, 12<<20, "probe rows"); profile.SpilledBytes > 16*rows/8 {
		t.Error(profile)
	}
}

func TestRowsThatJoinNothingCauseNoErrorWhenTheySpill(t *testing.T) {
	const rows = 60_000
	side := func(key, value string, unmatched int) volley.Plan {
		return from(tt.Ints(key, rows, func(row int) int { return row/30*4 + row/30%50/49*unmatched }), tt.Ints(value, rows, func(row int) int { return 1 - row/30%50/49 }))
	}
	overflowsAtZero := func(name string) expr.Agg { return expr.Max(expr.Lit(2).Sub(col(name)).Mul(1 << 62)) }
	joined := side("k", "v", 1).Join(side("j", "w", 2), volley.Inner, volley.On("k", "j"), volley.BuildRight())
	spillsStates(t, digest(joined, col("k"), overflowsAtZero("v"), overflowsAtZero("w")), "probe rows", "build rows")
}
