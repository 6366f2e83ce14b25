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
