//go:build duckdb_arrow

package main

import (
	"fmt"
	"strings"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// h2oSuite asks the ten group-by and five join questions of the db-benchmark, by H2O.ai, of 10 million
// rows. The tables have that benchmark's columns and numbers of keys, from hashes, with text as plain strings.
func h2oSuite(scale float64) suite {
	rows := int(10e6 * scale)
	draw := func(seed, values int) string {
		return fmt.Sprintf("(hash(i, %d) %% %d + 1)::INTEGER", seed, max(values, 1))
	}
	value := func(seed int) string { return fmt.Sprintf("(hash(i, %d) %% 100000000)::DOUBLE / 1e6", seed) }
	// A tenth of each side's keys are not in the other.
	small, medium := max(rows/1e6, 10), max(rows/1e3, 10)
	shuffled := func(count, shift int) string {
		return fmt.Sprintf("((i * 7919 + 13) %% %d + 1 + %d)::INTEGER", count, shift)
	}
	labelled := func(keys, value string, count int) string {
		return fmt.Sprintf("SELECT * EXCLUDE (i), 'id' || COLUMNS('id(.)') AS 'text\\1', %s FROM (SELECT i, %s FROM range(%d) t(i))", value, keys, count)
	}
	s := suite{tables: map[string]string{
		"g": fmt.Sprintf(`SELECT printf('id%%03d', %s) id1, printf('id%%03d', %s) id2, printf('id%%010d', %s) id3,
			%s id4, %s id5, %s id6, %s v1, %s v2, %s v3 FROM range(%d) t(i)`,
			draw(1, 100), draw(2, 100), draw(3, rows/100), draw(4, 100), draw(5, 100), draw(6, rows/100), draw(7, 5), draw(8, 15), value(9), rows),
		"x":      labelled(draw(1, small)+" id1, "+draw(2, medium)+" id2, "+shuffled(rows, 0)+" id3", value(3)+" v1", rows),
		"small":  labelled(shuffled(small, small/10)+" id1", value(4)+" v2", small),
		"medium": labelled(draw(5, small)+" id1, "+shuffled(medium, medium/10)+" id2", value(6)+" v2", medium),
		"big":    labelled(draw(7, small)+" id1, "+draw(8, medium)+" id2, "+shuffled(rows, rows/10)+" id3", value(9)+" v2", rows),
	}}
	const summary = "SELECT count(*), max(COLUMNS(*)) FROM (%s)"
	group := func(sql string, plan func(g volley.Plan) volley.Plan) {
		s.workloads = append(s.workloads, workload{
			name: fmt.Sprintf("group_%02d", len(s.workloads)+1), target: 1, sql: sql, summary: summary,
			plan: func(b *bench) volley.Plan { return plan(b.from("g")) },
		})
	}
	by := func(aggs string, keys []string, calls ...expr.Agg) {
		group(fmt.Sprintf("SELECT %s, %s FROM g GROUP BY ALL", strings.Join(keys, ", "), aggs), func(g volley.Plan) volley.Plan { return g.GroupBy(keys).Agg(calls...) })
	}
	by("sum(v1)", []string{"id1"}, expr.Sum("v1"))
	by("sum(v1)", []string{"id1", "id2"}, expr.Sum("v1"))
	by("sum(v1), avg(v3)", []string{"id3"}, expr.Sum("v1"), expr.Avg("v3"))
	by("avg(v1), avg(v2), avg(v3)", []string{"id4"}, expr.Avg("v1"), expr.Avg("v2"), expr.Avg("v3"))
	by("sum(v1), sum(v2), sum(v3)", []string{"id6"}, expr.Sum("v1"), expr.Sum("v2"), expr.Sum("v3"))
	by("median(v3), stddev(v3)", []string{"id4", "id5"}, expr.Median("v3"), expr.StdDev("v3"))
	group("SELECT id3, max(v1) - min(v2) FROM g GROUP BY 1", func(g volley.Plan) volley.Plan {
		return g.GroupBy("id3").Agg(expr.Max("v1").As("a"), expr.Min("v2").As("b")).Select("id3", col("a").Sub(col("b")))
	})
	group("SELECT id6, unnest(max(v3, 2)) FROM g GROUP BY 1", func(g volley.Plan) volley.Plan {
		return g.Select("id6", "v3").TopN(volley.TopN{N: 2, Per: []string{"id6"}, By: []expr.SortKey{expr.Desc("v3")}})
	})
	group("SELECT id2, id4, 1 + pow(corr(v1, v2), 2) FROM g GROUP BY ALL", func(g volley.Plan) volley.Plan {
		return g.GroupBy("id2", "id4").Agg(expr.Corr("v1", "v2").As("r")).Select("id2", "id4", col("r").Pow(2).Add(1))
	})
	by("sum(v3), count(*)", []string{"id1", "id2", "id3", "id4", "id5", "id6"}, expr.Sum("v3"), expr.CountAll())

	for i, q := range []struct {
		right, key string
		kind       volley.JoinKind
	}{{"small", "id1", volley.Inner}, {"medium", "id2", volley.Inner}, {"medium", "id2", volley.Left}, {"medium", "text2", volley.Inner}, {"big", "id3", volley.Inner}} {
		s.workloads = append(s.workloads, workload{
			name: fmt.Sprint("join_", i+1), target: 1, summary: summary,
			sql: fmt.Sprintf("SELECT x.*, y.* EXCLUDE (%[3]s) FROM x %[1]v JOIN %[2]s y ON x.%[3]s = y.%[3]s", q.kind, q.right, q.key),
			plan: func(b *bench) volley.Plan {
				right := b.from(q.right)
				for _, field := range b.table(q.right).schema.Fields() {
					right = right.Rename(field.Name, "y_"+field.Name)
				}
				return b.from("x").Join(right, q.kind, volley.On(q.key, "y_"+q.key)).Drop("y_" + q.key)
			},
		})
	}
	return s
}
