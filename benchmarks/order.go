//go:build duckdb_arrow

package main

import (
	"fmt"
	"strings"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

var asc, desc = expr.Asc, expr.Desc

// whole is a summary that has DuckDB read every column. The offset stops it from dropping a sort.
func whole(sums string) string { return "SELECT " + sums + " FROM (%s OFFSET 1)" }

func orderWorkloads(scale float64) []workload {
	top3 := func(name, per string, target float64, opts ...volley.Option) workload {
		return workload{
			name: name, target: target, opts: opts, compared: per + ", price", summary: "SELECT count(*), sum(sale_id), sum(price) FROM (%s)",
			sql: fmt.Sprintf("SELECT %s, sale_id, price FROM sales QUALIFY row_number() OVER (PARTITION BY %[1]s ORDER BY price DESC) <= 3", per),
			plan: func(b *bench) volley.Plan {
				return b.from("sales").Select(per, "sale_id", "price").TopN(volley.TopN{N: 3, Per: []string{per}, By: []expr.SortKey{desc("price")}})
			},
		}
	}
	sort := func(name string, target float64, opts ...volley.Option) workload {
		return workload{
			name: name, target: target, opts: opts, sortedBy: "item_id",
			sql: "SELECT item_id, sale_id FROM sales ORDER BY item_id", summary: whole("sum(item_id), sum(sale_id)"),
			plan: func(b *bench) volley.Plan { return b.from("sales").Select("item_id", "sale_id").Sort(asc("item_id")) },
		}
	}
	const latestSQL = "SELECT k, arg_max(value, version * 4 + part) v FROM parts GROUP BY k"
	latest := func(b *bench) volley.Plan {
		return volley.Latest(b.split("parts", "part", 4, asc("k")), volley.LatestBy{Key: []expr.SortKey{asc("k")}, Version: "version"}).Select("k", "value")
	}
	const latestSummary = "SELECT count(*), sum(v) FROM (%s)"
	limit, notes := volley.MemoryLimit(64<<20), int(5e6*scale)
	return []workload{{
		name: "topn", target: 3, sortedBy: "price DESC, sale_id",
		sql: "SELECT sale_id, price, note FROM sales ORDER BY price DESC, sale_id LIMIT 100",
		plan: func(b *bench) volley.Plan {
			return b.from("sales").Select("sale_id", "price", "note").Sort(desc("price"), asc("sale_id")).Limit(100)
		},
	}, top3("top3", "user_id", 4), top3("top3wide", "item_id", 4), top3("top3wide_64mib", "item_id", 0, limit),
		sort("sort", 2.6), sort("sort_64mib", 0, limit), {
			name: "sortstr", target: 2, sortedBy: "note",
			sql: fmt.Sprintf("SELECT note FROM sales WHERE sale_id < %d ORDER BY note", notes), summary: whole("sum(strlen(note))"),
			plan: func(b *bench) volley.Plan {
				return b.from("sales").Filter(col("sale_id").Lt(notes)).Select("note").Sort(asc("note"))
			},
		}, {
			name: "merge", target: 5, sortedBy: "ts",
			sql: "SELECT ts, id, value FROM runs ORDER BY ts", summary: whole("sum(ts), sum(id), sum(value)"),
			plan: func(b *bench) volley.Plan {
				return volley.Merge(b.split("runs", "sender", 16, asc("ts")), asc("ts")).Drop("sender")
			},
		},
		{name: "latest", target: 6, sortedBy: "k", sql: latestSQL, summary: latestSummary, plan: latest},
		{name: "latest_reversed", sortedBy: "k DESC", sql: latestSQL, summary: latestSummary, plan: func(b *bench) volley.Plan { return latest(b).Sort(desc("k")) }},
		{
			name: "latest_tail", target: 1000, sortedBy: "k DESC", sql: latestSQL + " ORDER BY k DESC LIMIT 10",
			plan: func(b *bench) volley.Plan { return latest(b).Sort(desc("k")).Limit(10) },
		},
	}
}

// ordersSuite varies the input of sorts, TopNs and merges over 10 million rows.
func ordersSuite(scale float64) suite {
	s, rows := suite{tables: map[string]string{}, transient: true}, int(10e6*scale)
	add := func(w workload, columns, stored string, plan func(b *bench, table string) volley.Plan) {
		table := "rows_" + w.name
		s.tables[table] = fmt.Sprintf("SELECT %s, i AS v FROM range(%d) t(i) %s", columns, rows, stored)
		w.sql, w.plan = strings.ReplaceAll(w.sql, "TABLE", table), func(b *bench) volley.Plan { return plan(b, table) }
		s.workloads = append(s.workloads, w)
	}
	type keyed struct {
		name, columns string
		keys          []string
	}
	sortKeys := func(names []string) (keys []expr.SortKey) {
		for _, name := range names {
			keys = append(keys, asc(name))
		}
		return keys
	}
	k := []string{"k"}
	for _, c := range []keyed{
		{"sorted", "i AS k", k}, {"reversed", "-i AS k", k}, {"nearly_sorted", "i + (hash(i) % 1000)::BIGINT AS k", k},
		{"few_values", "(hash(i) % 10)::INTEGER AS k", k}, {"floats", "exp((hash(i) % 1000000) / 5e4) AS k", k},
		{"nulls", "CASE WHEN i % 5 > 0 THEN (hash(i) >> 2)::BIGINT END AS k", k},
		{"urls", "'https://example.org/items/' || md5(i::VARCHAR) AS k", k},
		{"composite", "'k' || hash(i, 1) % 1000 AS k, (hash(i, 2) % 1000000)::INTEGER AS j", []string{"k", "j"}},
	} {
		list := strings.Join(c.keys, ", ")
		add(workload{name: "sort_" + c.name, sql: "SELECT * FROM TABLE ORDER BY " + list, sortedBy: list, summary: whole("max(k), sum(v)")},
			c.columns, "", func(b *bench, table string) volley.Plan { return b.from(table).Sort(sortKeys(c.keys)...) })
	}

	for _, c := range []keyed{{"rising", "i AS k", k}, {"few_values", "(hash(i) % 10)::INTEGER AS k", k}, {"text", "md5(i::VARCHAR) AS k", k}} {
		add(workload{name: "topn_" + c.name, sql: "SELECT * FROM TABLE ORDER BY k DESC, v LIMIT 100", sortedBy: "k DESC, v"},
			c.columns, "", func(b *bench, table string) volley.Plan { return b.from(table).Sort(desc("k"), asc("v")).Limit(100) })
	}
	for _, partitions := range []int{10, 10_000} {
		add(workload{
			name: fmt.Sprint("top3_rising_", partitions), summary: "SELECT count(*), sum(v) FROM (%s)",
			sql: "SELECT * FROM TABLE QUALIFY row_number() OVER (PARTITION BY k ORDER BY v DESC) <= 3",
		}, fmt.Sprintf("(hash(i) %% %d)::INTEGER AS k", partitions), "", func(b *bench, table string) volley.Plan {
			return b.from(table).TopN(volley.TopN{N: 3, Per: k, By: []expr.SortKey{desc("v")}})
		})
	}

	merge := func(c keyed, inputs int) {
		list, keys := strings.Join(c.keys, ", "), sortKeys(c.keys)
		add(workload{name: fmt.Sprint("merge_", c.name, inputs), sql: "SELECT * EXCLUDE input FROM TABLE ORDER BY " + list, sortedBy: list, summary: whole("max(k), sum(v)")},
			fmt.Sprintf("(hash(i, 9) %% %d)::INTEGER AS input, %s", inputs, c.columns), "ORDER BY input, "+list,
			func(b *bench, table string) volley.Plan {
				return volley.Merge(b.split(table, "input", inputs, keys...), keys...).Drop("input")
			})
	}
	merge(keyed{"", "i * 3 AS k", k}, 2)
	merge(keyed{"", "i * 3 AS k", k}, 1000)
	merge(keyed{"text_", "'user-' || hash(i) % 100000000 AS k", k}, 16)
	merge(keyed{"composite_", "(hash(i, 1) % 1000)::INTEGER AS k, (hash(i, 2) >> 2)::BIGINT AS j", []string{"k", "j"}}, 16)

	for _, direction := range []string{"k", "k DESC"} {
		key := map[string]expr.SortKey{"k": asc("k"), "k DESC": desc("k")}[direction]
		add(workload{
			name: "latest_disjoint" + strings.ToLower(strings.ReplaceAll(direction[1:], " ", "_")), sortedBy: direction,
			sql: "SELECT k, arg_max(v, input) v FROM TABLE GROUP BY k", summary: "SELECT count(*), sum(v) FROM (%s)",
		}, fmt.Sprintf("(i * 4 // %d)::INTEGER AS input, i AS k", rows), "", func(b *bench, table string) volley.Plan {
			return volley.Latest(b.split(table, "input", 4, asc("k")), volley.LatestBy{Key: sortKeys(k)}).Drop("input").Sort(key)
		})
	}
	return s
}
