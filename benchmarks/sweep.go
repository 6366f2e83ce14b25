//go:build duckdb_arrow

package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/volley-arrow/volley"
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

// uselessSuite times joins in which every row has a match, with their runtime filters and without.
func uselessSuite(scale float64) suite {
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
