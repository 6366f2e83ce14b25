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

// wantFused is like want, for a plan that must run as a group-join.
func wantFused(t *testing.T, p volley.Plan, rows string) {
	t.Helper()
	want(t, p, rows)
	if _, profile := profiled(t, p); len(operators(profile.Root, "GroupJoin")) != 1 || strings.Contains(profile.String(), "not fused") {
		t.Fatalf("it is not fused:\n%v", profile)
	}
}

func TestGroupJoin(t *testing.T) {
	all, sumV, sumW := expr.CountAll(), expr.Sum("v"), expr.Sum("w")
	eitherSide(func(side volley.JoinOption) {
		grouped := func(kind volley.JoinKind, k, v, j, w string) volley.Grouped {
			return pairs("k", k, "v", v).Join(pairs("j", j, "w", w), kind, volley.On("k", "j"), side).GroupBy("k")
		}
		duplicates := grouped(volley.Inner, "7, 7, 8", "10, 20, 5", "7, 7, 7, 9", "1, null, 3, 4")
		wantFused(t, duplicates.Agg(all, sumV, expr.Count("w"), sumW, expr.Min("w")), "7 6 90 4 8 1")
		wantFused(t, duplicates.Agg(expr.CountDistinct("w"), expr.CountDistinct("v"), sumW.Where(col("w").Gt(1)), all.Where(col("v").Eq(10))), "7 2 2 6 3")
		wantFused(t, grouped(volley.Left, "null, null, 5", "1, 2, 3", "null, 5", "100, 7").Agg(all, sumV, sumW), "NULL 2 3 NULL; 5 1 3 7")
		wantFused(t, grouped(volley.Right, "1, 1", "1, 2", "1, 2, 3", "10, 20, 30").Agg(all, sumV, sumW), "NULL 2 NULL 50; 1 2 3 20")
		wantFused(t, grouped(volley.Full, "null, 1", "1, 2", "2, 3, 1", "10, 20, 30").Agg(all, sumV, sumW), "NULL 3 1 30; 1 1 2 30")
		wantFused(t, grouped(volley.Left, "4, 4", "1, 2", "", "").Agg(all, expr.Count("w"), expr.Sum(expr.Coalesce(col("w"), 1))), "4 2 0 2")
		wantFused(t, grouped(volley.Inner, "1", "1", "1, 9", "2, 0").Agg(expr.Sum(expr.Lit(10).IntDiv(col("w")))), "1 5")
		wantFused(t, grouped(volley.Semi, "1, 1, 2", "1, 2, 3", "1, 1, 1", "0, 0, 0").Agg(all, sumV), "1 2 3")
	})
}

func TestGroupJoinOnUsingKeysOfTwoTypes(t *testing.T) {
	left, right := from(tt.JSON("k", tt.Int16, "1, 1, 2, null")), from(tt.JSON("k", tt.Decimal(5, 1), "'1.0', '2.5', null"))
	eitherSide(func(side volley.JoinOption) {
		wantFused(t, left.Join(right, volley.Full, volley.Using("k"), side).GroupBy("k").Agg(expr.CountAll()), "1 2; 2 1; 2.5 1; NULL 2")
	})
}

func TestGroupJoinOfUniqueKeys(t *testing.T) {
	probe := pairs("k", "1, 1, 2, 3", "v", "1, 2, 3, 4")
	plan := func(build volley.Plan) volley.Plan {
		return probe.Join(build, volley.Inner, volley.Using("k"), volley.Where(col("v").Lt(col("w"))), volley.BuildRight()).
			GroupBy("k", "w").Agg(expr.Sum(col("v").Mul(col("w"))))
	}
	wantFused(t, plan(pairs("k", "1, 2, 3", "w", "10, 20, 0")), "1 10 30; 2 20 60")

	named := pairs("k", "1, 2, 3, 4", "w", "10, 20, 30, 40") // no smaller than the other side
	wantFused(t, named.Join(probe, volley.Inner, volley.Using("k")).GroupBy("k", "w").Agg(expr.Sum("v")), "1 10 3; 2 20 3; 3 30 4")

	repeated := plan(pairs("k", "1, 1, 1", "w", "10, 20, 10"))
	want(t, repeated, "1 10 60; 1 20 60")
	if _, profile := profiled(t, repeated); !strings.Contains(profile.String(), "not fused: a built key repeats") {
		t.Error(profile)
	}
}

func TestExplainSaysWhyThereIsNoGroupJoin(t *testing.T) {
	left, right := pairs("k", "1", "v", "1"), pairs("j", "1", "w", "1")
	joined := func(kind volley.JoinKind, opts ...volley.JoinOption) volley.Plan {
		return left.Join(right, kind, append(opts, volley.On("k", "j"), volley.BuildRight())...)
	}
	for reason, grouped := range map[string]volley.Grouped{
		"the groups are not by all of its keys":          joined(volley.Inner, volley.On("v", "w")).GroupBy("k"),
		"the further key v is not of the side":           joined(volley.Inner).GroupBy("k", "v"),
		"its rows are not those that match":              joined(volley.Anti).GroupBy("k"),
		"unmatched rows would be in the group of":        joined(volley.Left, volley.NullsEqual()).GroupBy("j"),
		"its conditions match only some probe rows of a": joined(volley.Left, volley.Where(col("v").Lt(col("w")))).GroupBy("k"),
	} {
		stmt, err := newEngine(t, volley.Config{}).Prepare(grouped.Agg(expr.CountAll()))
		if err != nil {
			t.Fatal(err)
		}
		if text := stmt.Explain(); !strings.Contains(text, "no group-join: "+reason) {
			t.Errorf("%q is not in\n%s", reason, text)
		}
	}
}

// Its trillion joined rows could not be listed in the time that a test has.
func TestGroupJoinOfOneHugeKey(t *testing.T) {
	const rows = 1_000_000
	side := func(value string) volley.Plan {
		return from(tt.Ints("k", rows, func(int) int { return 7 }), tt.Ints(value, rows, rowNumber))
	}
	got, _ := profiled(t, side("v").Join(side("w"), volley.Inner, volley.Using("k")).GroupBy("k").Agg(expr.CountAll(), expr.Sum("v"), expr.Sum("w")))
	if total := rows * (rows - 1) / 2 * rows; !slices.Equal(got, []string{fmt.Sprint(7, rows*rows, total, total)}) {
		t.Errorf("got %v", got)
	}
}

func TestGroupJoinOfManyKeysEqualsTheUnfusedPlan(t *testing.T) {
	const rows = 60_000
	left := from(tt.Ints("k", rows, func(row int) int { return row / 2 * 1_000_003 }), tt.Ints("v", rows, rowNumber))
	right := from(tt.Ints("k", 2*rows, func(row int) int { return (row*7919%rows/2 + 1000) * 1_000_003 }), tt.Ints("w", 2*rows, rowNumber))
	for _, kind := range []volley.JoinKind{volley.Inner, volley.Left, volley.Full} {
		p := left.Join(right, kind, volley.Using("k")).GroupBy("k").Agg(expr.Sum("v"), expr.Sum("w"), expr.Max("w")).Sort(expr.Asc("k"))
		fused, profile := profiled(t, p, volley.BatchRows(64))
		if plain, _ := profiled(t, p, volley.Without(volley.GroupJoin)); !slices.Equal(fused, plain) || !strings.Contains(profile.String(), "shared by ranges") {
			t.Errorf("%v: %d rows, and unfused %d, from\n%v", kind, len(fused), len(plain), profile)
		}
	}
}
