//go:build duckdb_arrow

package main

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

var col = expr.Col

// coreSuite is a star schema of 20 million sales, with the workloads that have targets.
func coreSuite(scale float64) suite {
	items, sales := int(2e6*scale), int(20e6*scale)
	revenue := col("qty").Mul(col("price"))
	return suite{
		tables: map[string]string{
			"items":  fmt.Sprintf("SELECT (hash(i, 1) >> 2)::BIGINT AS item_id, (hash(i, 2) %% 1000)::INTEGER AS category FROM range(%d) t(i)", items),
			"stores": "SELECT i::INTEGER AS store_id, (hash(i, 3) % 10)::INTEGER AS region FROM range(1000) t(i)",
			"runs": fmt.Sprintf(`SELECT (hash(i, 10) %% 16)::INTEGER AS sender, i * 3 AS ts,
				(hash(i, 11) >> 2)::BIGINT AS id, (hash(i, 12) %% 1000)::DOUBLE AS value
				FROM range(%d) t(i) ORDER BY sender, ts`, sales),
			"parts": fmt.Sprintf(`SELECT p::INTEGER AS part, i AS k, (p * 10 + hash(i, p) %% 15)::BIGINT AS version,
				(hash(i, p, 13) %% 1000)::DOUBLE AS value
				FROM range(4) a(p), range(%d) b(i) WHERE hash(i, p, 14) %% 2 = 0 ORDER BY part, k`, sales/2),
			"tiny": "SELECT i AS a, i % 10 AS g FROM range(1000) t(i)",
			"sales": fmt.Sprintf(`SELECT i AS sale_id,
				(hash((hash(i, 4) %% %d)::BIGINT, 1) >> 2)::BIGINT AS item_id,
				(hash(i, 5) %% 1000)::INTEGER AS store_id,
				(hash(i, 6) %% 100000)::BIGINT AS user_id,
				(hash(i, 7) %% 50 + 1)::INTEGER AS qty,
				(hash(i, 8) %% 10000000)::DOUBLE / 100 AS price,
				'note-' || (hash(i, 9) %% 100000000000)::VARCHAR AS note
				FROM range(%d) t(i)`, items, sales),
		},
		workloads: append([]workload{{
			name: "filter", target: 3,
			sql: "SELECT sum(qty * price) FROM sales WHERE store_id < 500 AND qty BETWEEN 10 AND 20 AND price < 50000",
			plan: func(b *bench) volley.Plan {
				return b.from("sales").Filter(col("store_id").Lt(500), col("qty").Between(10, 20), col("price").Lt(50000)).Agg(expr.Sum(revenue))
			},
		}, {
			name: "like", target: 3,
			sql: "SELECT count(*) FROM sales WHERE note LIKE '%1234%'",
			plan: func(b *bench) volley.Plan {
				return b.from("sales").Filter(col("note").Like("%1234%")).Agg(expr.CountAll())
			},
		}, {
			name: "star", target: 5,
			sql: `SELECT store_id, sum(qty * price), max(note) FROM sales JOIN items USING (item_id) JOIN stores USING (store_id)
				WHERE category = 7 AND region < 5 GROUP BY 1`,
			plan: func(b *bench) volley.Plan {
				return b.from("sales").
					Join(b.from("items"), volley.Inner, volley.Using("item_id")).
					Join(b.from("stores"), volley.Inner, volley.Using("store_id")).
					Filter(col("category").Eq(7), col("region").Lt(5)).
					GroupBy("store_id").Agg(expr.Sum(revenue), expr.Max("note"))
			},
		}, {
			name: "join", target: 2.5,
			sql: "SELECT sum(category * qty) FROM sales JOIN items USING (item_id)",
			plan: func(b *bench) volley.Plan {
				return b.from("sales").Join(b.from("items"), volley.Inner, volley.Using("item_id")).Agg(expr.Sum(col("category").Mul(col("qty"))))
			},
		}, {
			name: "groupjoin", target: 5, summary: "SELECT count(*), sum(n), sum(p) FROM (%s)",
			sql: "SELECT i.item_id, count(s.item_id) n, sum(price) p FROM items i LEFT JOIN sales s USING (item_id) GROUP BY 1",
			plan: func(b *bench) volley.Plan {
				return b.from("items").Join(b.from("sales").Rename("item_id", "sold"), volley.Left, volley.On("item_id", "sold")).
					GroupBy("item_id").Agg(expr.Count("sold"), expr.Sum("price"))
			},
		}, {
			name: "agg100k", target: 2,
			sql: "SELECT user_id, sum(price) p FROM sales GROUP BY 1", summary: "SELECT count(*), sum(p) FROM (%s)",
			plan: func(b *bench) volley.Plan { return b.from("sales").GroupBy("user_id").Agg(expr.Sum("price")) },
		}, {
			name: "agg2m", target: 2,
			sql: "SELECT item_id, sum(price) p FROM sales GROUP BY 1", summary: "SELECT count(*), sum(p) FROM (%s)",
			plan: func(b *bench) volley.Plan { return b.from("sales").GroupBy("item_id").Agg(expr.Sum("price")) },
		}, {
			name: "aggstr", target: 2.5,
			sql: "SELECT note[1:10] prefix, count(*) n FROM sales GROUP BY 1", summary: "SELECT count(*), sum(n) FROM (%s)",
			plan: func(b *bench) volley.Plan {
				return b.from("sales").GroupBy(col("note").Substr(1, 10)).Agg(expr.CountAll())
			},
		}, {
			name: "small", target: 20, prepared: 1000,
			sql: "SELECT g, sum(a) FROM tiny WHERE a > $1 GROUP BY g", args: []any{5}, opts: []volley.Option{volley.Bind("least", 5)},
			plan: func(b *bench) volley.Plan {
				return b.from("tiny").Filter(col("a").Gt(expr.Param("least", arrow.PrimitiveTypes.Int64))).GroupBy("g").Agg(expr.Sum("a"))
			},
		}}, orderWorkloads(scale)...),
	}
}

// coreWorkload returns the core suite's workload of a name.
func coreWorkload(scale float64, name string) workload {
	all := coreSuite(scale).workloads
	return all[slices.IndexFunc(all, func(w workload) bool { return w.name == name })]
}
