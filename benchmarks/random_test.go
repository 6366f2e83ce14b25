//go:build duckdb_arrow

package main

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/kernels"
)

var (
	firstSeed = flag.Uint64("first", 0, "the first seed")
	seeds     = flag.Uint64("seeds", 100, "how many seeds to try")
)

// landmarks are texts of profiles. Each must turn up, or the plans have stopped reaching that operator.
var landmarks = []string{"GroupJoin", "not fused", "Join", "Shared", "TopN", "Sort", "Union", "state of", "partitions of groups"}

// TestRandomPlans builds each plan both for Volley and as SQL. DuckDB runs it a step at a time, on its own
// tables, and Volley runs it whole, in several configurations. No plan can overflow or divide by zero.
//
//	go test -C benchmarks -tags duckdb_arrow -first 0 -seeds 10000
func TestRandomPlans(t *testing.T) {
	defer kernels.Use(kernels.Current())
	d, err := openDuck(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	defer d.close() //nolint:errcheck // it holds nothing that lasts
	seen := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, duck: d, seed: seed}
		g.exec("DROP SCHEMA IF EXISTS steps CASCADE; CREATE SCHEMA steps; USE steps")
		whole := g.relation(1 + g.IntN(4))
		for variant := range uint64(3) {
			profile, err := g.try(whole, variant)
			if err != nil {
				g.report(variant)
				break
			}
			for _, landmark := range landmarks {
				seen[landmark] += strings.Count(profile.String(), landmark)
			}
		}
		g.exec("USE main")
		if g.release(); g.refused {
			seen["refused"]++
		}
	}
	if t.Log(seen); seen["refused"] > 1+int(*seeds)/50 {
		t.Errorf("DuckDB refused a step in %d plans", seen["refused"])
	}
	for _, landmark := range landmarks {
		if seen[landmark] == 0 && *seeds >= 100 {
			t.Errorf("no plan had %q", landmark)
		}
	}
}

// report fails the test, with the first step that goes wrong.
func (g *generator) report(variant uint64) {
	var script []string
	for _, step := range g.steps {
		script = append(script, step.sql)
		if profile, err := g.try(step, variant); err != nil {
			g.t.Errorf("seed %d: %v\n%s\n%s", g.seed, err, profile, strings.Join(script, ";\n"))
			return
		}
	}
	g.t.Errorf("seed %d failed once, and not when it was tried again", g.seed)
}

// try runs a plan in one configuration, of which the first is the default, and compares its rows with DuckDB's.
func (g *generator) try(r relation, variant uint64) (profile volley.Profile, err error) {
	workers, batchRows, without, isa := 2, 0, volley.Shortcut(0), slices.Max(kernels.Supported())
	var spillAfter int64
	if random := rand.New(rand.NewPCG(g.seed, variant)); variant > 0 {
		workers, batchRows, isa = pick(random, 1, 2, 5), pick(random, 1, 3, 16, 130, 0), pick(random, kernels.Supported()...)
		spillAfter = pick[int64](random, 0, 0, 1, 5000, 100_000)
		without = pick(random, 0, volley.AllShortcuts, volley.Shortcut(random.Uint32()&random.Uint32())&volley.AllShortcuts)
	}
	kernels.Use(isa)
	engine, names := volley.New(volley.Config{Workers: workers}), namesOf(r.columns)
	var ours []resultRow
	opts := []volley.Option{volley.BatchRows(batchRows), volley.Without(without), volley.SpillAfter(spillAfter), volley.ProfileTo(&profile)}
	for record, failure := range engine.Run(g.t.Context(), r.plan.Select(names), opts...) {
		if err = errors.Join(err, failure); failure == nil {
			ours, err = append(ours, rowsOf(record, r.columns)...), errors.Join(err, array.ValidateRecordFull(record))
		}
	}
	if err = errors.Join(err, engine.Close()); err == nil {
		var theirs []resultRow
		for _, record := range g.export("SELECT " + strings.Join(names, ", ") + " FROM " + r.name).batches {
			theirs = append(theirs, rowsOf(record, r.columns)...)
		}
		err = sameRows(ours, theirs, r)
	}
	if err != nil {
		err = fmt.Errorf("%d workers, batches of %d, %v, without %b, spilling after %d: %w", workers, batchRows, isa, without, spillAfter, err)
	}
	return profile, err
}
