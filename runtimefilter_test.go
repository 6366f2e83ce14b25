package volley_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func TestFilterWaitsForEveryBuildWorker(t *testing.T) {
	pad := strings.Repeat(", null", 11)
	build := fromBatches(tt.Batch(tt.JSON("k", tt.Int64, "20"+pad)), tt.Batch(tt.JSON("k", tt.Int64, "880"+pad)))
	want(t, from(tt.JSON("k", tt.Int64, "20, 450, 880")).Join(build, volley.Inner, volley.Using("k"), volley.BuildRight()), "20; 880")
}

func TestFilterKeepsNullsThatAreEqual(t *testing.T) {
	probe := from(tt.JSON("k", tt.Int64, "null, null, 3, 4"), tt.JSON("s", tt.String, "'x', 'y', 'y', 'y'")).Filter(col("s").Ne("x"))
	build := from(tt.JSON("k", tt.Int64, "null, 3"))
	want(t, probe.Join(build, volley.Inner, volley.Using("k"), volley.NullsEqual(), volley.BuildRight()), "NULL y; 3 y")
	want(t, probe.Join(build, volley.Inner, volley.Using("k"), volley.BuildRight()), "3 y")
}

func TestFilterDoesNotWrapWideKeys(t *testing.T) {
	narrow, wide := from(tt.JSON("k", tt.Int16, "-3, 4464, 12")), from(tt.JSON("k", tt.Int64, "-3, 70000"))
	for _, side := range []volley.JoinOption{volley.BuildLeft(), volley.BuildRight()} {
		want(t, narrow.Join(wide, volley.Inner, volley.Using("k"), side), "-3")
	}
}

const factRows = 400_000

var facts = func() volley.Plan {
	codes := strings.TrimSuffix(strings.Repeat("0, 1, 2, 3, ", factRows/4), ", ")
	return from(
		tt.Ints("dense", factRows, func(row int) int { return row * 7 % 1000 }),
		tt.Ints("sparse", factRows, func(row int) int { return row * 7 % 1000 * 1_000_000_007 }),
		tt.Ints("ten", factRows, func(row int) int { return row / 1000 % 10 }),
		tt.Ints("rising", factRows, rowNumber),
		tt.Dictionary(tt.JSON("name", tt.String, "'a', 'b', 'c', 'd'"), codes))
}()

// keys returns a table of the multiples of a step.
func keys(name string, count, step int) volley.Plan {
	return from(tt.Ints(name, count, func(row int) int { return row * step }))
}

func TestRuntimeFiltersRejectInTheScan(t *testing.T) {
	on := func(p, build volley.Plan, opts ...volley.JoinOption) volley.Plan {
		return p.Join(build, volley.Inner, append(opts, volley.BuildRight())...)
	}
	pairs := from(tt.JSON("a", tt.Int64, "1, 2"), tt.JSON("b", tt.Int64, "3, 4"))
	for name, c := range map[string]struct {
		plan       volley.Plan
		test, form string
		rows       int
	}{
		"dense":      {on(facts, keys("k", 10, 100), volley.On("dense", "k")), "on dense", "bitmap", 4000},
		"sparse":     {on(facts, keys("k", 10, 100*1_000_000_007), volley.On("sparse", "k")), "on sparse", "bloom", 4000},
		"composite":  {on(facts, pairs, volley.On("dense", "a"), volley.On("ten", "b")), "on dense, ten", "bloom", 80},
		"expression": {on(facts, keys("k", 10, 100), volley.On(col("dense").Add(1), "k")), "on dense + 1", "bitmap", 3600},
		"dictionary": {on(facts, from(tt.JSON("k", tt.String, "'c', 'z'")), volley.On("name", "k")), "on name", "bloom", 100_000},
		"through a projection": {
			on(facts.Select(col("dense").Mul(2).As("twice")), keys("k", 10, 100), volley.On("twice", "k")), "on dense * 2", "bitmap", 4000},
		"through a join": {
			on(on(facts, keys("j", 10, 1), volley.On("ten", "j")), keys("k", 10, 100), volley.On("dense", "k")), "on dense", "bitmap", 4000},
		"across a join's keys": {
			on(on(facts, keys("j", 1000, 1), volley.On("dense", "j")), keys("k", 10, 100), volley.On("j", "k")), "on dense", "bitmap", 4000},
		"through an aggregation": {
			on(facts.GroupBy("dense").Agg(expr.CountAll()), keys("k", 10, 100), volley.On("dense", "k")), "on dense", "bitmap", 4000},
	} {
		t.Run(name, func(t *testing.T) {
			p := c.plan.Agg(expr.CountAll())
			got, profile := profiled(t, p)
			wanted, plain := profiled(t, p, volley.Without(volley.RuntimeFilters))
			scan := operators(profile.Root, "Scan")[0]
			if got[0] != wanted[0] || scan.Rows < int64(c.rows) || scan.Rows > int64(c.rows+factRows/100) || operators(plain.Root, "Scan")[0].Rows != factRows {
				t.Fatalf("got %v and without filters %v, from\n%v", got, wanted, profile)
			}
			if text := fmt.Sprintf("runtime filter %s  [%s, rejected", c.test, c.form); !strings.Contains(profile.String(), text) {
				t.Errorf("the profile lacks %q:\n%v", text, profile)
			}
		})
	}
}

func TestUselessFilterIsDroppedAndNeverBuilt(t *testing.T) {
	_, profile := profiled(t, facts.Join(keys("dense", 1000, 1), volley.Inner, volley.Using("dense")).Agg(expr.CountAll()), volley.Workers(1))
	if f := operators(profile.Root, "Scan")[0].Filters[0]; f.Form != "table" || f.Tested > factRows/30 || f.Tested+f.Skipped != factRows {
		t.Errorf("got %+v", f)
	}
}

func TestDroppedFilterIsSampledAgain(t *testing.T) {
	const useless = factRows / 4
	lines, profile := profiled(t, facts.Join(keys("rising", useless, 1), volley.Inner, volley.Using("rising")).Agg(expr.CountAll()), volley.Workers(1))
	if f := operators(profile.Root, "Scan")[0].Filters[0]; lines[0] != fmt.Sprint(useless) || f.Skipped < useless/2 || f.Rejected < factRows/2 {
		t.Errorf("got %v and %+v", lines, f)
	}
}

func TestSelectiveTestGoesFirst(t *testing.T) {
	p := facts.Filter(col("rising").Ge(0), col("dense").Eq(7)).Agg(expr.CountAll())
	_, adaptive := profiled(t, p)
	_, written := profiled(t, p, volley.Without(volley.AdaptiveFilters))
	tested := func(p volley.Profile) int64 { return operators(p.Root, "Scan")[0].Filters[0].Tested }
	if tested(adaptive) > factRows/10 || tested(written) != factRows {
		t.Errorf("the useless test saw %d rows, and %d in the written order", tested(adaptive), tested(written))
	}
}

func TestEmptyBuildSideReadsNothing(t *testing.T) {
	lines, profile := profiled(t, facts.Join(keys("dense", 5, 1).Filter(col("dense").Lt(0)), volley.Inner, volley.Using("dense")))
	if len(lines) != 0 || profile.RowsScanned != 5 {
		t.Errorf("got %v from\n%v", lines, profile)
	}
}
