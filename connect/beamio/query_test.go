package beamio

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window/trigger"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

var by = []expr.SortKey{expr.Desc("v"), expr.Asc("k")}

// randomPlan gives the columns k and v, and never has a choice between rows that differ.
func randomPlan(r *rand.Rand, table tables, depth int) volley.Plan {
	if depth == 0 {
		return table([]string{"a", "b", "small a", "small b", "a", "empty"}[r.IntN(6)])
	}
	p := randomPlan(r, table, depth-1)
	switch r.IntN(12) {
	case 0:
		return p.Filter(col("v").Gt(r.IntN(20)))
	case 1:
		return p.GroupBy(col("k").Mod(5).As("k")).Agg([]expr.Agg{expr.Sum("v"), expr.CountDistinct("v"), expr.QuantileDisc("v", 0.5)}[r.IntN(3)].As("v"))
	case 2:
		return p.Agg(expr.CountAll().As("k"), expr.Max("v").As("v"))
	case 3:
		sum := expr.Sum("v").As("v")
		return p.GroupBy("k").Partial(sum).GroupBy("k").Combine(sum).GroupBy("k").Final(sum)
	case 4:
		return p.Distinct()
	case 5:
		top := volley.TopN{N: r.Int64N(4), Per: []string{"k"}[:r.IntN(2)], By: by, Rank: volley.RankFunc(r.IntN(3)), As: "rank"}
		return p.TopN(top).Select("k", col("v").Add(col("rank")).As("v"))
	case 6:
		return p.Sort(by...).Offset(r.Int64N(3)).With(col("v").Add(1).As("v")).Limit(r.Int64N(30))
	case 7:
		return p.Sort(by...).Filter(col("k").Ne(2)).Limit(9)
	case 8:
		return volley.Union(p, randomPlan(r, table, r.IntN(depth)).Select("v", "k"))
	case 9:
		p = p.Shared()
		return volley.Union(p.Select("k", col("k").As("v")), p.Distinct())
	}
	other := randomPlan(r, table, r.IntN(depth)).Rename("v", "w")
	if r.IntN(4) == 0 {
		other = Small(other)
	}
	kind := []volley.JoinKind{volley.Inner, volley.Left, volley.Right, volley.Full, volley.Semi, volley.Anti, volley.NotIn}[r.IntN(7)]
	if p = p.Join(other, kind, volley.Using("k")); slices.Contains([]volley.JoinKind{volley.Inner, volley.Left, volley.Right, volley.Full}, kind) {
		return p.Select("k", expr.Coalesce(col("w"), col("v")).As("v"))
	}
	return p
}

func TestRandomPlans(t *testing.T) {
	useEngine(t, volley.Config{})
	for seed := range uint64(*seeds) {
		trial := newTrial(t)
		trial.create("a", 25, tt.Ints("k", 60, func(i int) int { return scramble(i, 1) % 12 }), tt.Ints("v", 60, func(i int) int { return scramble(i, 2) % 20 }))
		trial.create("b", 3, tt.JSON("k", tt.Int64, "1, null, 3, 3, 40, 7, null"), tt.JSON("v", tt.Int64, "5, 6, null, 19, 8, 8, null"))
		trial.create("empty", 1, tt.JSON("k", tt.Int64, ""), tt.JSON("v", tt.Int64, ""))
		q := query(func(table tables) volley.Plan {
			return randomPlan(rand.New(rand.NewPCG(seed, 0)), table, 2+int(seed%3))
		})
		trial.compare(fmt.Sprint("seed ", seed), q.Shards(1+int(seed%5)).ElementBytes(100<<(seed%8)))
		trial.run()
	}
}

func TestNothing(t *testing.T) {
	useEngine(t, volley.Config{})
	trial := newTrial(t)
	none := tt.JSON("k", tt.Int64, "")
	trial.create("no elements", 1, none)
	trial.create("some", 1, tt.JSON("k", tt.Int64, "1, 2"))
	trial.read("no row groups", Parquet{Path: writeParquet(t, t.TempDir()+"/empty", 10, none)})
	trial.tables["no records"] = must(Create(t.Context(), trial.scope, tt.Batch(none).Schema()))
	for _, name := range []string{"no elements", "no row groups", "no records"} {
		total := query(func(table tables) volley.Plan { return table(name).Distinct().Agg(expr.CountAll(), expr.Sum("k")) })
		trial.expect(name, must(total.Apply(trial.scope, trial.tables)), "0 NULL")
	}
	trial.expect("a full join", must(joining("no elements", "some", volley.Full, volley.Using("k")).Apply(trial.scope, trial.tables)), "1", "2")
	trial.expect("a left join", must(joining("some", "small no row groups", volley.Left, volley.Using("k")).Apply(trial.scope, trial.tables)), "1", "2")
	trial.expect("no columns", must(query(func(table tables) volley.Plan {
		return table("some").Join(table("some").Drop("k"), volley.Cross).Limit(3).Agg(expr.CountAll())
	}).Apply(trial.scope, trial.tables)), "3")
	trial.run()
}

func TestParametersAndChainedQueries(t *testing.T) {
	useEngine(t, volley.Config{})
	trial := newTrial(t)
	trial.create("t", 2, tt.JSON("k", tt.Int64, "1, 1, 2, 2, 3"), tt.JSON("v", tt.Int64, "1, 2, 3, 4, 5"))
	sums := query(func(table tables) volley.Plan {
		return table("t").Filter(col("v").Gt(expr.Param("least", tt.Int64))).GroupBy("k").Agg(expr.Sum("v").As("v")).
			With(expr.Coalesce(expr.Param("absent", tt.Int64), col("k")).As("k"))
	})
	first := must(sums.Bind("least", 1).Bind("absent", nil).Apply(trial.scope, trial.tables))
	trial.expect("first", first, "1 2", "2 7", "3 5")
	again := must(FromCollection(trial.scope, first.Schema(), first.Collection()))
	trial.expect("second", must(sums.Bind("least", 4).Bind("absent", 9).Apply(trial.scope, Tables{"t": again})), "9 7", "9 5")
	trial.run()
}

// stamp puts an element at the second of its first value.
func stamp(b Batch) (beam.EventTime, Batch) {
	var second int64
	must(fmt.Sscan(tt.Lines(must(b.Record()))[0], &second))
	return beam.EventTime(1000 * second), b
}

func TestWindows(t *testing.T) {
	useEngine(t, volley.Config{})
	trial := newTrial(t)
	trial.create("sales", 1, tt.JSON("at", tt.Int64, "1, 2, 3, 11, 12, 21"), tt.JSON("k", tt.Int64, "1, 1, 2, 1, 2, 1"))
	trial.create("prices", 1, tt.JSON("since", tt.Int64, "0, 0, 10"), tt.JSON("k", tt.Int64, "1, 2, 1"), tt.JSON("price", tt.Int64, "5, 7, 100"))
	trial.create("names", 9, tt.JSON("k", tt.Int64, "1, 2"), tt.JSON("name", tt.String, "'one', 'two'"))
	for _, name := range []string{"sales", "prices"} {
		stamped := beam.ParDo(trial.scope, stamp, trial.tables[name].Collection())
		trial.add(name, must(FromCollection(trial.scope, trial.tables[name].Schema(), beam.WindowInto(trial.scope, window.NewFixedWindows(10*time.Second), stamped))), nil)
	}
	for _, prices := range []string{"prices", "small prices"} {
		q := query(func(table tables) volley.Plan {
			return table("sales").Join(table(prices), volley.Inner, volley.Using("k")).Join(table("small names"), volley.Inner, volley.Using("k")).
				Agg(expr.CountAll(), expr.Sum("price"), expr.Max("name"))
		})
		trial.expect(prices, must(q.Apply(trial.scope, trial.tables)), "at 0: 3 17 two", "at 10: 1 100 one", "at 20: 0 NULL NULL")
	}
	if built := trial.run()["side_inputs_built"]; built != 2+3 {
		t.Errorf("%d side inputs were built, for the names of two queries and the prices of three windows", built)
	}
}

func TestErrorsSurfaceWhenThePipelineIsBuilt(t *testing.T) {
	trial := newTrial(t)
	record := tt.Batch(tt.JSON("k", tt.Int64, "1"), tt.JSON("v", tt.String, "'x'"))
	trial.tables["t"] = must(Create(t.Context(), trial.scope, record.Schema(), record))
	rows := trial.tables["t"].Collection()
	trial.tables["hourly"] = must(FromCollection(trial.scope, record.Schema(), beam.WindowInto(trial.scope, window.NewFixedWindows(time.Hour), rows)))
	on := func(write func(volley.Plan) volley.Plan) Query {
		return query(func(table tables) volley.Plan { return write(table("t")) })
	}
	plain, bound := on(volley.Plan.Distinct), on(func(p volley.Plan) volley.Plan { return p.Filter(col("k").Eq(expr.Param("p", tt.Int16))) })
	wantError := func(err error, part string) {
		t.Helper()
		if wantText(t, err, part); !errors.Is(err, volley.ErrInvalidPlan) {
			t.Errorf("%v is not ErrInvalidPlan", err)
		}
	}
	for part, q := range map[string]Query{
		`"kk"`:                     on(func(p volley.Plan) volley.Plan { return p.Distinct().Select("kk") }),
		"cannot be compared":       joining("t", "t", volley.Semi, volley.On("k", "v")),
		`no table "u"`:             joining("t", "u", volley.Cross),
		"window":                   joining("t", "hourly", volley.Semi, volley.Using("k")),
		"not one of the query's":   on(func(volley.Plan) volley.Plan { return volley.From(scan.Batches(record.Schema(), nil)) }),
		"Merge and Latest":         on(func(p volley.Plan) volley.Plan { return volley.Merge([]volley.Plan{p}, by...) }),
		"sort after Shared":        on(func(p volley.Plan) volley.Plan { return p.Sort(by...).Shared().Limit(1) }),
		"more than 1000 stages":    on(func(p volley.Plan) volley.Plan { return volley.Union(slices.Repeat([]volley.Plan{p}, maxStages+1)...) }),
		"out of luck":              on(func(volley.Plan) volley.Plan { panic("out of luck") }),
		"not registered":           {},
		"Shards(0)":                plain.Shards(0),
		"ElementBytes(-1)":         plain.ElementBytes(-1),
		`no parameter "p"`:         plain.Bind("p", 1),
		`"p" has no value`:         bound,
		"70000":                    bound.Bind("p", 70000),
		"cannot be sent to worker": bound.Bind("p", func() {}),
	} {
		_, err := q.Apply(trial.scope, trial.tables)
		wantError(err, part)
	}
	_, err := plain.Apply(trial.scope, Tables{"t": {}})
	wantError(err, "zero Table")
	_, err = FromCollection(trial.scope, record.Schema(), beam.Create(trial.scope, 1))
	wantError(err, "not a collection of beamio.Batch")
	_, err = FromCollection(trial.scope, record.Schema(), beam.WindowInto(trial.scope, window.NewFixedWindows(time.Hour), rows, beam.Trigger(trigger.AfterCount(1))))
	wantError(err, "trigger")
	_, err = FromCollection(trial.scope, nil, rows)
	wantError(err, "no schema")
}

func TestErrorsFailThePipeline(t *testing.T) {
	useEngine(t, volley.Config{MemoryLimit: 4 << 20})
	calls := 0
	for part, write := range map[string]PlanFunc{
		"stage 2: ":                 func(table tables) volley.Plan { return table("t").Distinct().Select(expr.Lit(1).IntDiv(col("k"))) },
		"another plan":              func(table tables) volley.Plan { calls++; return table("t").Limit(int64(calls)) },
		"does not match the schema": func(table tables) volley.Plan { return table("mistaken") },
		"is too large": func(table tables) volley.Plan {
			return table("t").Join(table("small large"), volley.Semi, volley.Using("k"))
		},
	} {
		trial := newTrial(t)
		trial.create("t", 1, tt.JSON("k", tt.Int64, "0"))
		trial.read("large", Parquet{Path: writeParquet(t, t.TempDir()+"/large", 20_000, tt.Ints("k", 600_000, func(i int) int { return i / 2 }))})
		trial.tables["mistaken"] = must(FromCollection(trial.scope, tt.Batch(tt.JSON("k", tt.String, "")).Schema(), trial.tables["t"].Collection()))
		trial.expect(part, must(query(write).Apply(trial.scope, trial.tables)))
		_, err := trial.execute()
		wantText(t, err, "beamio: query", part)
	}
}
