package volley_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// pairs returns a table of two int64 columns.
func pairs(key, keys, value, values string) volley.Plan {
	return from(tt.JSON(key, tt.Int64, keys), tt.JSON(value, tt.Int64, values))
}

func listed(name, values string) volley.Plan { return from(tt.JSON(name, tt.Int64, values)) }

// eitherSide calls check with each side built.
func eitherSide(check func(side volley.JoinOption)) {
	check(volley.BuildLeft())
	check(volley.BuildRight())
}

func TestEveryKindOfJoin(t *testing.T) {
	left, right := pairs("k", "1, 1, 2, null", "v", "10, 11, 20, 30"), pairs("k", "1, 1, 3, null", "w", "5, 6, 7, 8")
	const matched = "1 10 5; 1 10 6; 1 11 5; 1 11 6"
	for kind, rows := range map[volley.JoinKind]string{
		volley.Inner: matched,
		volley.Left:  matched + "; 2 20 NULL; NULL 30 NULL",
		volley.Right: matched + "; 3 NULL 7; NULL NULL 8",
		volley.Full:  matched + "; 2 20 NULL; NULL 30 NULL; 3 NULL 7; NULL NULL 8",
		volley.Semi:  "1 10; 1 11",
		volley.In:    "1 10; 1 11",
		volley.Anti:  "2 20; NULL 30",
		volley.NotIn: "",
	} {
		eitherSide(func(side volley.JoinOption) { want(t, left.Join(right, kind, volley.Using("k"), side), rows) })
	}
}

func TestNotIn(t *testing.T) {
	eitherSide(func(side volley.JoinOption) {
		notIn := func(left, right string) volley.Plan {
			return listed("k", left).Join(listed("k", right), volley.NotIn, volley.Using("k"), side)
		}
		want(t, notIn("51, 52", "52, null"), "")
		want(t, notIn("51, 52", "52, 53"), "51")
		want(t, notIn("null", "99"), "")
		want(t, notIn("null", ""), "NULL")

		// Each row has its own list, of the right rows of its group.
		left, right := pairs("k", "1, 1, null, null, 5", "g", "1, 2, 2, 3, 2"), pairs("k", "null, 5", "h", "1, 2")
		want(t, left.Join(right, volley.NotIn, volley.Using("k"), volley.Where(col("g").Eq(col("h"))), side), "1 2; NULL 3")
	})
}

func TestMarks(t *testing.T) {
	left := listed("k", "1, 2, null")
	eitherSide(func(side volley.JoinOption) {
		marked := func(kind volley.JoinKind, right string) volley.Plan {
			return left.Join(listed("k", right), kind, volley.Using("k"), volley.Mark("m"), side)
		}
		want(t, marked(volley.Semi, "1, 1, null"), "1 true; 2 false; NULL false")
		want(t, marked(volley.Anti, "1, 1, null"), "1 false; 2 true; NULL true")
		want(t, marked(volley.In, "1, 1, null"), "1 true; 2 NULL; NULL NULL")
		want(t, marked(volley.In, "1"), "1 true; 2 false; NULL NULL")
		want(t, marked(volley.NotIn, ""), "1 true; 2 true; NULL true")
		want(t, marked(volley.Semi, "1").Filter(col("m").Or(col("k").Eq(2))).Select("k"), "1; 2")
	})
}

func TestAntiJoinOnTwoColumns(t *testing.T) {
	left := from(tt.JSON("a", tt.Int64, "1, 1, 2, null"), tt.JSON("b", tt.String, "'x', 'y', 'x', 'x'"))
	right := from(tt.JSON("a", tt.Int64, "1, 2"), tt.JSON("b", tt.String, "'x', 'y'"))
	eitherSide(func(side volley.JoinOption) {
		want(t, left.Join(right, volley.Anti, volley.Using("a", "b"), side), "1 y; 2 x; NULL x")
	})
}

func TestFilterOnTheKeyOfARightJoin(t *testing.T) {
	eitherSide(func(side volley.JoinOption) {
		p := listed("a", "1").Join(listed("b", "1, 2, 3, 4, 5"), volley.Right, volley.On("a", "b"), side)
		want(t, p.Join(listed("c", "5"), volley.Semi, volley.On("b", "c"), volley.BuildRight()), "NULL 5")
	})
}

func TestJoinsWithoutKeys(t *testing.T) {
	left, right := listed("a", "1, 2, 3"), listed("b", "2, 3")
	eitherSide(func(side volley.JoinOption) {
		want(t, left.Join(right, volley.Cross, side), "1 2; 1 3; 2 2; 2 3; 3 2; 3 3")
		want(t, left.Join(listed("b", ""), volley.Cross, side), "")
		want(t, left.Join(right, volley.Full, volley.Where(col("a").Gt(col("b"))), side), "3 2; 1 NULL; 2 NULL; NULL 3")
		want(t, left.Join(right, volley.Anti, volley.Where(col("a").Lt(col("b"))), side), "3")
	})
}

func TestEqualityServesAsAKey(t *testing.T) {
	const rows = 200_000 // every pair would take minutes
	left, right := keys("a", rows, 2), keys("b", rows, 3)
	for _, p := range []volley.Plan{
		left.Join(right, volley.Semi, volley.Where(col("b").Eq(col("a")).And(col("a").Ge(0)))),
		left.Join(right, volley.Cross).Filter(col("a").Eq(col("b"))),
	} {
		if got, profile := profiled(t, p.Agg(expr.CountAll())); got[0] != "66667" || !strings.Contains(profile.String(), "on a = b") {
			t.Errorf("got %v from\n%v", got, profile)
		}
	}
}

func TestExistenceStopsAtTheFirstMatch(t *testing.T) {
	left, right := keys("k", 1000, 0).With(col("k").As("a")), keys("k", 1_000_000, 0).With(col("k").As("b"))
	got, profile := profiled(t, left.Join(right, volley.Semi, volley.Using("k"), volley.Where(col("a").Le(col("b"))), volley.BuildRight()).Agg(expr.CountAll()))
	if tested := operators(profile.Root, "Join")[0].Filters[0].Tested; got[0] != "1000" || tested > 10_000_000 {
		t.Errorf("got %v from\n%v", got, profile)
	}
}

func TestFanOutInBoundedMemory(t *testing.T) {
	p := keys("k", 3000, 0).Join(keys("j", 3000, 0), volley.Full, volley.On("k", "j"))
	rows := int64(0)
	for record, err := range newEngine(t, volley.Config{MemoryLimit: 4 << 20}).Run(t.Context(), p) {
		if err != nil || record.NumRows() > 2048 {
			t.Fatal(record, err)
		}
		rows += record.NumRows()
	}
	if rows != 9_000_000 {
		t.Errorf("got %d rows", rows)
	}
}

func TestRuntimeFiltersOnlyWhereSound(t *testing.T) {
	few := keys("dense", 10, 100)
	for _, c := range []struct {
		kind        volley.JoinKind
		left, right bool // is filtered, when it is probed
	}{
		{volley.Inner, true, true}, {volley.Left, false, true}, {volley.Right, true, false}, {volley.Full, false, false},
		{volley.Semi, true, true}, {volley.Anti, false, true}, {volley.NotIn, false, false},
	} {
		for side, p := range []volley.Plan{
			facts.Join(few, c.kind, volley.Using("dense"), volley.BuildRight()), few.Join(facts, c.kind, volley.Using("dense"), volley.BuildLeft()),
		} {
			_, profile := profiled(t, p.Agg(expr.CountAll()))
			if filtered := operators(profile.Root, "Scan")[side].Rows < factRows/10; filtered != []bool{c.left, c.right}[side] {
				t.Errorf("%v, probing side %d:\n%v", c.kind, side, profile)
			}
		}
	}
}

func TestConditionsMoveToTheSideThatTheyRead(t *testing.T) {
	left, right := pairs("a", "1, 2, 3", "v", "1, 2, 3"), pairs("b", "1, 2, 3", "w", "1, 2, 3")
	either := col("v").Eq(1).And(col("w").Eq(1)).Or(col("v").Eq(2).And(col("w").Eq(3)))
	for name, c := range map[string]struct {
		plan    volley.Plan
		scanned string
	}{
		"implied by an or":     {left.Join(right, volley.Inner, volley.On("a", "b")).Filter(either), "2 2"},
		"of the padded side":   {left.Join(right, volley.Left, volley.On("a", "b"), volley.Where(col("w").Eq(1))), "3 1"},
		"of the kept side":     {left.Join(right, volley.Left, volley.On("a", "b"), volley.Where(col("v").Eq(1))), "3 3"},
		"after an outer join":  {left.Join(right, volley.Left, volley.On("a", "b")).Filter(col("w").IsNull()), "3 3"},
		"of both sides, whole": {left.Join(right, volley.Semi, volley.On("a", "b"), volley.Where(col("w").Eq(1).And(col("v").Lt(3)))), "2 1"},
	} {
		_, profile := profiled(t, c.plan, volley.Without(volley.RuntimeFilters))
		if scans := operators(profile.Root, "Scan"); fmt.Sprint(scans[0].Rows, scans[1].Rows) != c.scanned {
			t.Errorf("%s:\n%v", name, profile)
		}
	}
}

func TestInvalidJoins(t *testing.T) {
	p := pairs("k", "1", "v", "2")
	for text, invalid := range map[string]volley.Plan{
		"a cross join has no keys":     p.Join(p, volley.Cross, volley.Using("k")),
		"takes one key":                p.Join(p, volley.NotIn, volley.Using("k", "v")),
		"for every pair, use Cross":    p.Join(p, volley.Left),
		"Mark is for":                  p.Join(p, volley.Inner, volley.Using("k", "v"), volley.Mark("m")),
		`two columns are named "v"`:    p.Join(p, volley.Semi, volley.Using("k"), volley.Mark("v")),
		`both sides have a column "v"`: p.Join(p, volley.Semi, volley.Using("k"), volley.Where(col("v").Gt(0))),
	} {
		wantError(t, invalid, volley.ErrInvalidPlan, text)
	}
}
