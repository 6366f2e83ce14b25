//go:build duckdb_arrow

package main

import (
	"fmt"
	"strings"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// keyShapes are ways to make a key from n, a number below the count of distinct keys.
var keyShapes = []struct{ name, sql string }{
	{"dense", "n::INTEGER"},
	{"sparse", "(hash(n, 1) >> 2)::BIGINT"},
	{"strided", "n::BIGINT << 32"},
	{"float", "n / 8"},
	{"decimal", "(n * 1.25)::DECIMAL(18, 2)"},
	{"nulls", "CASE WHEN n % 10 <> 0 THEN (hash(n, 1) >> 2)::BIGINT END"},
	{"short", "'k' || n"},
	{"long", "md5(n::VARCHAR)"},
}

// shapesSuite varies the keys of a join and an aggregation over 10 million rows, one thing at a time.
func shapesSuite(scale float64) suite {
	s, rows := suite{tables: map[string]string{}, transient: true}, int(10e6*scale)
	add := func(name string, keys int, pick, key string, names ...string) {
		facts, dimension := "facts_"+name, "dimension_"+name
		s.tables[facts] = fmt.Sprintf("SELECT %s, (hash(i, 2) %% 1000)::BIGINT AS v FROM (SELECT i, (%s)::BIGINT AS n FROM range(%d) t(i))", key, pick, rows)
		s.tables[dimension] = fmt.Sprintf("SELECT %s, (hash(n, 3) %% 1000)::INTEGER AS w FROM range(%d) t(n)", key, keys)
		list := strings.Join(names, ", ")
		s.workloads = append(s.workloads, workload{
			name: "group_" + name, target: 1, summary: "SELECT count(*), sum(s), sum(c) FROM (%s)",
			sql:  fmt.Sprintf("SELECT %s, sum(v) s, count(*) c FROM %s GROUP BY ALL", list, facts),
			plan: func(b *bench) volley.Plan { return b.from(facts).GroupBy(names).Agg(expr.Sum("v"), expr.CountAll()) },
		}, workload{
			name: "join_" + name, target: 1,
			sql: fmt.Sprintf("SELECT sum(v * w) FROM %s JOIN %s USING (%s)", facts, dimension, list),
			plan: func(b *bench) volley.Plan {
				return b.from(facts).Join(b.from(dimension), volley.Inner, volley.Using(names...)).Agg(expr.Sum(col("v").Mul(col("w"))))
			},
		})
	}
	for _, size := range []struct {
		name string
		keys int
	}{{"100", 100}, {"50k", 50_000}, {"1m", int(1e6 * scale)}} {
		uniform := fmt.Sprint("hash(i, 1) % ", size.keys)
		for _, shape := range keyShapes {
			add(shape.name+"_"+size.name, size.keys, uniform, shape.sql+" AS k", "k")
		}
		sparse := keyShapes[1].sql + " AS k"
		add("composite_"+size.name, size.keys, uniform, sparse+", 'k' || n % 7 AS j", "k", "j")
		add("skewed_"+size.name, size.keys, fmt.Sprintf("floor(pow(%d, hash(i, 1) %% 1000000 / 1e6)) - 1", size.keys), sparse, "k")
		add("sorted_"+size.name, size.keys, fmt.Sprintf("i * %d // %d", size.keys, rows), "n * 4 AS k", "k")
	}
	add("unique", rows, "i", keyShapes[1].sql+" AS k", "k")
	return s
}
