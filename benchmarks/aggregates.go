//go:build duckdb_arrow

package main

import (
	"fmt"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// aggregateCalls are the aggregates that are timed. Where the engines may differ, only the groups' keys
// are compared here. TestRandomPlans checks those values.
var aggregateCalls = []struct {
	name, sql string
	aggs      []expr.Agg
	estimate  bool
}{
	{name: "min_decimal", sql: "min(cost)", aggs: []expr.Agg{expr.Min("cost")}},
	{name: "max_text", sql: "max(note)", aggs: []expr.Agg{expr.Max("note")}},
	{name: "bool_or", sql: "bool_or(flag)", aggs: []expr.Agg{expr.BoolOr("flag")}},
	{name: "any_value", sql: "any_value(note)", aggs: []expr.Agg{expr.AnyValue("note")}, estimate: true},
	{name: "arg_max", sql: "arg_max(note, score)", aggs: []expr.Agg{expr.ArgMax("note", "score")}},
	{name: "where", sql: "sum(price) FILTER (qty < 20)", aggs: []expr.Agg{expr.Sum("price").Where(col("qty").Lt(20))}},
	{name: "stddev", sql: "stddev(price)", aggs: []expr.Agg{expr.StdDev("price")}},
	{name: "covar", sql: "covar_samp(price, price + qty)", aggs: []expr.Agg{expr.Covariance("price", col("price").Add(col("qty")))}},
	{name: "distinct", sql: "count(DISTINCT visitor)", aggs: []expr.Agg{expr.CountDistinct("visitor")}},
	{name: "mixed", sql: "count(DISTINCT visitor), sum(qty)", aggs: []expr.Agg{expr.CountDistinct("visitor"), expr.Sum("qty")}},
	{name: "median", sql: "median(price)", aggs: []expr.Agg{expr.Median("price")}},
	{name: "approx_p99", sql: "approx_quantile(price, 0.99)", aggs: []expr.Agg{expr.ApproxQuantile("price", 0.99)}, estimate: true},
	{name: "approx_count", sql: "approx_count_distinct(visitor)", aggs: []expr.Agg{expr.ApproxCountDistinct("visitor")}, estimate: true},
}

// aggregatesSuite computes each aggregate over 10 million rows, for all of them and in few to many groups.
func aggregatesSuite(scale float64) suite {
	rows := int(10e6 * scale)
	s := suite{tables: map[string]string{"events": fmt.Sprintf(`SELECT
		(hash(i, 1) %% 20)::INTEGER AS k20, (hash(i, 2) %% 100000)::INTEGER AS k100k, (hash(hash(i, 3) %% %[2]d) >> 2)::BIGINT AS k2m,
		(hash(hash(i, 4) %% %[2]d) >> 2)::BIGINT AS visitor, (hash(i, 5) >> 2)::BIGINT AS score, (hash(i, 6) %% 50)::INTEGER AS qty,
		(hash(i, 7) %% 10000000)::DOUBLE / 100 AS price, ((hash(i, 8) %% 10000000) / 100)::DECIMAL(15, 2) AS cost,
		hash(i, 9) %% 100 = 0 AS flag, 'note-' || (hash(i, 10) %% 100000000000)::VARCHAR AS note
		FROM range(%[1]d) t(i)`, rows, rows/5)}}
	for _, call := range aggregateCalls {
		for _, key := range []string{"all", "k20", "k100k", "k2m"} {
			w, keys := workload{name: call.name + "/" + key, summary: "SELECT count(COLUMNS(*)) FROM (%s)"}, []string{key}
			if w.sql = fmt.Sprintf("SELECT %s, %s FROM events GROUP BY 1", key, call.sql); call.estimate {
				w.compared = key
			}
			if key == "all" {
				if keys, w.sql = nil, "SELECT "+call.sql+" FROM events"; call.estimate {
					w.compared = "COLUMNS(*) IS NULL"
				}
			}
			w.plan = func(b *bench) volley.Plan { return b.from("events").GroupBy(keys).Agg(call.aggs...) }
			s.workloads = append(s.workloads, w)
		}
	}
	return s
}
