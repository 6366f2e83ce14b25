//go:build duckdb_arrow

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// A keyType is a way to make a key k from n, a number below the count of distinct keys.
type keyType struct {
	sql    string
	middle any // about half of 50,000 keys are below it
}

var (
	sparseKey = keyType{"(hash(n, 1) >> 2)::BIGINT", int64(1) << 61}
	denseKey  = keyType{"n::INTEGER", 25_000}
	shortKey  = keyType{"'k' || n", "k3"}
	longKey   = keyType{"md5(n::VARCHAR)", "8"}
)

// A shape is the input of the sweep's operators. The zero value is the base, which every other differs from in one thing:
// two million rows in batches of 2,048, each with one of 50,000 sparse int64 keys at random and one further column.
type shape struct {
	name       string
	rows, keys int
	key        keyType
	second     string  // a further key, j
	pick       string  // n, from the row's number i, the count of KEYS and that of ROWS
	columns    int     // beside the key
	kept       float64 // the share of the rows that pass a filter before the operator
	matching   float64 // the share of the keys that a join finds
	layout     layout
}

var sweepShapes = []shape{
	{name: "base"},
	{name: "dense int32", key: denseKey},
	{name: "strided", key: keyType{"n::BIGINT << 32", int64(25_000) << 32}},
	{name: "float", key: keyType{"n / 8", 3125.0}},
	{name: "decimal", key: keyType{"(n * 1.25)::DECIMAL(18, 2)", 31_250}},
	{name: "short string", key: shortKey},
	{name: "long string", key: longKey},
	{name: "short view", key: shortKey, layout: asViews},
	{name: "long view", key: longKey, layout: asViews},
	{name: "dictionary", key: longKey, layout: asDictionary},
	{name: "composite", second: "'k' || n % 7"},
	{name: "10 keys", keys: 10},
	{name: "1,000 keys", keys: 1000},
	{name: "1M keys", keys: 1e6},
	{name: "10M keys", keys: 10e6, rows: 10e6, pick: "i"},
	{name: "NULL keys", key: keyType{"CASE WHEN n % 10 <> 0 THEN " + sparseKey.sql + " END", sparseKey.middle}},
	{name: "skewed", keys: 1e6, pick: "floor(pow(KEYS, hash(i, 1) % 1000000 / 1e6)) - 1"},
	{name: "sorted", key: keyType{"n * 4", 100_000}, pick: "i * KEYS // ROWS"},
	{name: "reversed", key: keyType{"n * 4", 100_000}, pick: "(ROWS - 1 - i) * KEYS // ROWS"},
	{name: "1% kept", kept: 0.01},
	{name: "50% kept", kept: 0.5},
	{name: "1% matching", matching: 0.01},
	{name: "10 columns", columns: 10},
	{name: "100 columns", columns: 100, rows: 300_000},
	{name: "batches of 64", layout: inBatchesOf(64)},
	{name: "batches of 1M", layout: inBatchesOf(1 << 20)},
}

// sweepSuite runs each operator on each shape.
func sweepSuite(scale float64) suite {
	s := suiteOf(sweepShapes, scale)
	for i := range s.workloads {
		s.workloads[i].rows = 0
	}
	return s
}

// sizesSuite runs some operators on the base shape, with one key for each 40 rows, from 1,000 rows to 100 million.
func sizesSuite(scale float64) suite {
	s := suiteOf([]shape{
		{name: "1,000 rows", rows: 1e3, keys: 25}, {name: "30,000 rows", rows: 3e4, keys: 750}, {name: "1M rows", rows: 1e6, keys: 25e3},
		{name: "10M rows", rows: 1e7, keys: 25e4}, {name: "100M rows", rows: 1e8, keys: 25e5},
	}, scale)
	s.workloads = slices.DeleteFunc(s.workloads, func(w workload) bool {
		return !slices.Contains([]string{"filter", "group", "join", "groupjoin", "sort", "topn"}, w.column())
	})
	return s
}

func suiteOf(shapes []shape, scale float64) suite {
	s := suite{tables: map[string]string{}, layouts: map[string]layout{}, transient: true}
	for i, c := range shapes {
		c.rows, c.keys = max(int(float64(cmp.Or(c.rows, 2e6))*scale), 1000), cmp.Or(c.keys, 50_000)
		c.keys, c.key, c.columns = min(c.keys, c.rows), cmp.Or(c.key, sparseKey), max(c.columns, 1)
		for name, query := range c.tables() {
			s.tables[fmt.Sprint(name, i)], s.layouts[fmt.Sprint(name, i)] = query, c.layout
		}
		for _, w := range c.workloads(fmt.Sprint("facts", i), fmt.Sprint("dimension", i), fmt.Sprint("parts", i)) {
			w.name, w.rows = c.name+"/"+w.name, c.rows
			s.workloads = append(s.workloads, w)
		}
	}
	return s
}

func (c shape) keyNames() []string {
	if c.second != "" {
		return []string{"k", "j"}
	}
	return []string{"k"}
}

// valueNames are those of the columns beside the key, of which the first is v.
func (c shape) valueNames() []string {
	names := []string{"v"}
	for i := 1; i < c.columns; i++ {
		names = append(names, fmt.Sprint("v", i))
	}
	return names
}

// tables are the facts, a dimension with each key once, and the facts again as four sorted parts.
func (c shape) tables() map[string]string {
	key, values := c.key.sql+" AS k", ""
	if c.second != "" {
		key += ", " + c.second + " AS j"
	}
	for i, name := range c.valueNames() {
		values += fmt.Sprintf(", (hash(i, %d) %% 1000000000)::BIGINT AS %s", i+2, name)
	}
	pick := strings.NewReplacer("KEYS", fmt.Sprint(c.keys), "ROWS", fmt.Sprint(c.rows)).Replace(cmp.Or(c.pick, "hash(i, 1) % KEYS"))
	facts := fmt.Sprintf("%s%s FROM (SELECT i, (%s)::BIGINT AS n FROM range(%d) t(i))", key, values, pick, c.rows)
	return map[string]string{
		"facts":     "SELECT " + facts,
		"dimension": fmt.Sprintf("SELECT %s, (hash(n, 3) %% 1000)::INTEGER AS w FROM range(%d) t(n)", key, int(float64(c.keys)*cmp.Or(c.matching, 1))),
		"parts":     fmt.Sprintf("SELECT (hash(i, 0) %% 4)::INTEGER AS part, %s ORDER BY part, %s", facts, strings.Join(c.keyNames(), ", ")),
	}
}

func (c shape) workloads(facts, dimension, parts string) []workload {
	keys, values, using := c.keyNames(), c.valueNames(), volley.Using(c.keyNames()...)
	var ascending []expr.SortKey
	for _, key := range keys {
		ascending = append(ascending, asc(key))
	}
	var sums []expr.Agg
	for _, value := range values {
		sums = append(sums, expr.Sum(value))
	}
	var filter []expr.Expr
	where := ""
	if bound := int(c.kept * 1e9); bound > 0 {
		filter, where = []expr.Expr{col("v").Lt(bound)}, fmt.Sprint(" WHERE v < ", bound)
	}
	from := func(b *bench) volley.Plan { return b.from(facts).Filter(filter...) }
	sorted := func(b *bench) []volley.Plan {
		plans := b.split(parts, "part", 4, ascending...)
		for i := range plans {
			plans[i] = plans[i].Filter(filter...).Drop("part")
		}
		return plans
	}
	sql := strings.NewReplacer("KEYS", strings.Join(keys, ", "), "SUMS", "sum(COLUMNS('^v'))", "DIMENSION", dimension,
		"FACTS", "(FROM "+facts+where+")", "PARTS", "(SELECT * EXCLUDE part FROM "+parts+where+")",
		"MIDDLE", strings.ReplaceAll(fmt.Sprintf("%#v", c.key.middle), `"`, "'")).Replace
	const summary = "SELECT count(*), max(COLUMNS(*)) FROM (%s)"
	return []workload{{
		name: "filter", sql: sql("SELECT SUMS FROM FACTS WHERE k < MIDDLE"),
		plan: func(b *bench) volley.Plan { return from(b).Filter(col("k").Lt(c.key.middle)).Agg(sums...) },
	}, {
		name: "group", sql: sql("SELECT KEYS, count(*), SUMS FROM FACTS GROUP BY KEYS"), summary: summary,
		plan: func(b *bench) volley.Plan {
			return from(b).GroupBy(keys).Agg(append([]expr.Agg{expr.CountAll()}, sums...)...)
		},
	}, {
		name: "distinct", sql: sql("SELECT DISTINCT KEYS FROM FACTS"), summary: summary,
		plan: func(b *bench) volley.Plan { return from(b).Select(keys).Distinct() },
	}, {
		name: "join", sql: sql("SELECT SUMS, sum(w) FROM FACTS JOIN DIMENSION USING (KEYS)"),
		plan: func(b *bench) volley.Plan {
			return from(b).Join(b.from(dimension), volley.Inner, using).Agg(append(slices.Clip(sums), expr.Sum("w"))...)
		},
	}, {
		name: "anti", sql: sql("SELECT count(*), SUMS FROM FACTS ANTI JOIN (FROM DIMENSION WHERE w < 500) USING (KEYS)"),
		plan: func(b *bench) volley.Plan {
			return from(b).Join(b.from(dimension).Filter(col("w").Lt(500)), volley.Anti, using).Agg(append([]expr.Agg{expr.CountAll()}, sums...)...)
		},
	}, {
		name: "groupjoin", sql: sql("SELECT KEYS, SUMS FROM DIMENSION LEFT JOIN FACTS USING (KEYS) GROUP BY KEYS"), summary: summary,
		plan: func(b *bench) volley.Plan {
			return b.from(dimension).Join(from(b), volley.Left, using).GroupBy(keys).Agg(sums...)
		},
	}, {
		name: "sort", sql: sql("FROM FACTS ORDER BY KEYS"), sortedBy: sql("KEYS"), summary: whole("max(COLUMNS(*))"),
		plan: func(b *bench) volley.Plan { return from(b).Sort(ascending...) },
	}, {
		name: "topn", sql: sql("FROM FACTS ORDER BY KEYS, v LIMIT 100"), sortedBy: sql("KEYS, v"), compared: sql("KEYS, v"),
		plan: func(b *bench) volley.Plan {
			return from(b).Sort(append(slices.Clip(ascending), asc("v"))...).Limit(100)
		},
	}, {
		name: "top3", sql: sql("FROM FACTS QUALIFY row_number() OVER (PARTITION BY KEYS ORDER BY v DESC) <= 3"), compared: sql("KEYS, v"), summary: summary,
		plan: func(b *bench) volley.Plan {
			return from(b).TopN(volley.TopN{N: 3, Per: keys, By: []expr.SortKey{desc("v")}})
		},
	}, {
		name: "merge", sql: sql("FROM PARTS ORDER BY KEYS"), sortedBy: sql("KEYS"), summary: whole("max(COLUMNS(*))"),
		plan: func(b *bench) volley.Plan { return volley.Merge(sorted(b), ascending...) },
	}, {
		name: "latest", sql: sql("SELECT KEYS, arg_max(COLUMNS('^v'), v) FROM PARTS GROUP BY KEYS"), sortedBy: sql("KEYS"), compared: sql("KEYS, v"), summary: summary,
		plan: func(b *bench) volley.Plan {
			return volley.Latest(sorted(b), volley.LatestBy{Key: ascending, Version: "v"})
		},
	}}
}

// uselessFiltersSuite times joins in which every row has a match, with their runtime filters and without.
func uselessFiltersSuite(scale float64) suite {
	s := suiteOf(slices.DeleteFunc(slices.Clone(sweepShapes), func(c shape) bool {
		return !slices.Contains([]string{"base", "dense int32", "long string", "composite", "1M keys"}, c.name)
	}), 5*scale)
	s.workloads = slices.DeleteFunc(s.workloads, func(w workload) bool { return w.column() != "join" })
	for i, w := range s.workloads {
		w.name, w.rows, w.target, w.against = w.row(), 0, 0.97, []volley.Option{volley.Without(volley.RuntimeFilters)}
		s.workloads[i] = w
	}
	return s
}
