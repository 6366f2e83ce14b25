//go:build duckdb_arrow

package main

import (
	"fmt"
	"strings"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// joinTables are 10 million facts whose keys repeat, and dimensions that have half of those keys and as many others.
func joinTables(scale float64) map[string]string {
	rows, keys := int(10e6*scale), int(1e6*scale)
	key := func(n string) string { return fmt.Sprintf("(hash((%s)::BIGINT, 1) >> 2)::BIGINT", n) }
	dimension := func(n string, rows int) string {
		return fmt.Sprintf("SELECT %s AS j, (hash(i, 3) %% 1000)::BIGINT AS w, 'name-' || i AS name FROM range(%d) t(i)", key(n), rows)
	}
	return map[string]string{
		"facts": fmt.Sprintf("SELECT %s AS k, (hash(i, 2) %% 1000)::BIGINT AS v, (hash(i, 4) %% 1000)::INTEGER AS g FROM range(%d) t(i)",
			key(fmt.Sprint("hash(i, 1) % ", keys)), rows),
		"large":    dimension(fmt.Sprint("i + ", keys/2), keys),
		"repeated": dimension(fmt.Sprint("i // 4 + ", keys*7/8), keys),
		"distant":  dimension(fmt.Sprint("i + ", keys-10), keys),
		"few":      "SELECT i::INTEGER AS j, i * 7 % 1000 AS w, 'name-' || i AS name FROM range(1000) t(i)",
		"bands":    "SELECT i * 50 AS lo, i * 50 + 50 AS hi FROM range(20) t(i)",
	}
}

// joinsSuite has every kind of join, with the large side on the left and on the right.
func joinsSuite(scale float64) suite {
	s, on := suite{tables: joinTables(scale)}, volley.On("k", "j")
	add := func(name, sql string, plan func(b *bench) volley.Plan) {
		s.workloads = append(s.workloads, workload{name: name, target: 1, sql: sql, plan: plan})
	}
	for _, kind := range []volley.JoinKind{volley.Inner, volley.Left, volley.Right, volley.Full} {
		for _, right := range []string{"large", "repeated"} {
			add(fmt.Sprint(kind, "_", right), fmt.Sprintf("SELECT sum(v), sum(w) FROM facts %v JOIN %s ON k = j", kind, right), func(b *bench) volley.Plan {
				return b.from("facts").Join(b.from(right), kind, on).Agg(expr.Sum("v"), expr.Sum("w"))
			})
		}
	}
	for _, test := range []struct {
		name, sql string
		kind      volley.JoinKind
		where     volley.JoinOption
	}{
		{name: "semi", kind: volley.Semi, sql: "EXISTS (FROM %[1]s WHERE k = j)"},
		{name: "anti", kind: volley.Anti, sql: "NOT EXISTS (FROM %[1]s WHERE k = j)"},
		{name: "anti_where", kind: volley.Anti, sql: "NOT EXISTS (FROM %[1]s WHERE k = j AND v < w)", where: volley.Where(col("v").Lt(col("w")))},
		{name: "not_in", kind: volley.NotIn, sql: "%[2]s NOT IN (SELECT %[3]s FROM %[1]s)"},
	} {
		add(test.name+"_of_facts", "SELECT sum(v) FROM facts WHERE "+fmt.Sprintf(test.sql, "large", "k", "j"), func(b *bench) volley.Plan {
			return b.from("facts").Join(b.from("large"), test.kind, on, test.where).Agg(expr.Sum("v"))
		})
		add(test.name+"_in_facts", "SELECT sum(w) FROM large WHERE "+fmt.Sprintf(test.sql, "facts", "j", "k"), func(b *bench) volley.Plan {
			return b.from("large").Join(b.from("facts"), test.kind, volley.On("j", "k"), test.where).Agg(expr.Sum("w"))
		})
	}
	add("mark", "SELECT sum(v) FROM facts WHERE v < 100 OR k IN (SELECT j FROM large)", func(b *bench) volley.Plan {
		return b.from("facts").Join(b.from("large"), volley.In, on, volley.Mark("found")).Filter(col("v").Lt(100).Or(col("found"))).Agg(expr.Sum("v"))
	})
	add("cross", "SELECT sum(v * lo) FROM facts, bands", func(b *bench) volley.Plan {
		return b.from("facts").Join(b.from("bands"), volley.Cross).Agg(expr.Sum(col("v").Mul(col("lo"))))
	})
	add("bands", "SELECT lo, count(*) FROM facts JOIN bands ON v >= lo AND v < hi GROUP BY 1", func(b *bench) volley.Plan {
		return b.from("facts").Join(b.from("bands"), volley.Inner, volley.Where(col("v").Ge(col("lo")).And(col("v").Lt(col("hi"))))).
			GroupBy("lo").Agg(expr.CountAll())
	})
	return s
}

// fusedSuite times group-joins beside the same plans unfused.
func fusedSuite(scale float64) suite {
	s := suite{tables: joinTables(scale)}
	add := func(name string, kind volley.JoinKind, key, right string, by ...string) {
		s.workloads = append(s.workloads, workload{
			name: name, target: 1, against: []volley.Option{volley.Without(volley.GroupJoin)},
			sql: fmt.Sprintf("SELECT %s, count(*), sum(v), sum(w) FROM facts %v JOIN %s ON %s = j GROUP BY ALL", strings.Join(by, ", "), kind, right, key),
			plan: func(b *bench) volley.Plan {
				return b.from("facts").Join(b.from(right), kind, volley.On(key, "j")).GroupBy(by).Agg(expr.CountAll(), expr.Sum("v"), expr.Sum("w"))
			},
		})
	}
	add("inner", volley.Inner, "k", "large", "k")
	add("left", volley.Left, "k", "large", "k")
	add("right", volley.Right, "k", "large", "j")
	add("full", volley.Full, "k", "large", "k")
	add("repeated", volley.Inner, "k", "repeated", "k")
	add("further_key", volley.Inner, "k", "large", "k", "name")
	add("further_key_repeated", volley.Inner, "k", "repeated", "k", "w")
	add("selective", volley.Inner, "k", "distant", "k")
	add("few_keys", volley.Inner, "g", "few", "g")
	return s
}
