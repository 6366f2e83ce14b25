//go:build duckdb_arrow

package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/scan"
)

// A generator makes one random plan.
type generator struct {
	*rand.Rand
	t    *testing.T
	duck *duck
	seed uint64

	names   int
	refused bool
	steps   []relation
	held    []arrow.RecordBatch
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) exec(sql string) {
	if _, err := g.duck.conn.ExecContext(g.t.Context(), sql); err != nil {
		g.t.Fatalf("seed %d: %s: %v", g.seed, sql, err)
	}
}

func (g *generator) export(sql string) table {
	t, err := g.duck.export(g.t.Context(), sql)
	if g.held = append(g.held, t.batches...); err != nil {
		g.t.Fatalf("seed %d: %s: %v", g.seed, sql, err)
	}
	return t
}

func (g *generator) release() {
	for _, record := range g.held {
		record.Release()
	}
}

// A relation is a plan, and the table in which DuckDB has its rows.
type relation struct {
	plan    volley.Plan
	columns []term
	ordered bool // by all its exact columns

	name, sql string
	rows      int
}

// mostRows keeps the plans quick. A step that would give more is not used, and neither is one that DuckDB fails in.
const mostRows = 20_000

// step has DuckDB run a query that gives the same rows as a plan.
func (g *generator) step(plan volley.Plan, columns []term, query string, args ...any) relation {
	r := relation{plan: plan, columns: columns, name: g.name("t")}
	r.sql = fmt.Sprintf("CREATE TABLE %s AS FROM (%s) LIMIT %d", r.name, fmt.Sprintf(query, args...), mostRows+1)
	if count, err := g.duck.rows(g.t.Context(), r.sql); err == nil {
		r.rows = int(count[0][0].(int64))
	} else {
		g.t.Logf("seed %d: DuckDB refuses %s: %v", g.seed, r.sql, err)
		r.rows, g.refused = mostRows+1, true
	}
	g.steps = append(g.steps, r)
	return r
}

// columnForms make the values of a column from n, which is from 0 to 9,999.
var columnForms = []struct {
	traits
	sql string
}{
	{traits{kind: integer, digits: 5}, "(n - 2)::INTEGER"},
	{traits{kind: integer, digits: 5}, "(n - 2)::BIGINT"},
	{traits{kind: integer, digits: 3}, "(n % 250 - 2 - n % 250 // 125 * 250)::TINYINT"},
	{traits{kind: integer, digits: 5}, "(n - 2)::SMALLINT"},
	{traits{kind: integer, digits: 5}, "n::USMALLINT"},
	{traits{kind: integer, digits: 5}, "n::UBIGINT"},
	{traits{kind: integer, digits: 18}, "(hash(n) % 999999999999999999)::BIGINT * (1 - n % 2 * 2)"},
	{traits{kind: decimal, digits: 5, scale: 2}, "((n - 2) * 0.25)::DECIMAL(9, 2)"},
	{traits{kind: decimal, digits: 5, scale: 1}, "((n - 2) * 0.5)::DECIMAL(38, 1)"},
	{traits{kind: decimal, digits: 18, scale: 3}, "((n - 2) * 99999999999999.125::DECIMAL(24, 3))::DECIMAL(24, 3)"},
	{traits{kind: float, digits: 5}, "((n - 2) / 4)::DOUBLE"},
	{traits{kind: float, digits: 5}, "((n - 2) / 2)::FLOAT"},
	{traits{kind: float, digits: unbounded}, "coalesce(['NaN', '0', '-0.0', '1', 'Infinity', '-Infinity', '-NaN'][n + 1]::DOUBLE, n / 8)"},
	{traits{kind: text}, "n::VARCHAR"},
	{traits{kind: text}, "['', 'a', 'Ab', ' ab ', 'é', 'a%b_', 'ÖL,a', '日本a'][n % 8 + 1] || repeat('ab', n // 8 % 7)"},
	{traits{kind: text}, "'a prefix that takes up more than three words, ' || n"},
	{traits{kind: boolean}, "n % 2 = 0"},
	{traits{kind: date}, "DATE '1999-12-29' + (n * (1 + n % 3 // 2 * 6) * (1 - n % 2 * 2))::INTEGER"},
	{traits{kind: timestamp}, "TIMESTAMP '1999-12-29' + to_microseconds(n * [86400000000, -123456789012, 999999][n % 3 + 1])"},
	{traits{kind: list}, "range(n % 4)"},
}

// table has duplicates and NULLs. Volley reads it as DuckDB exports it, cut into more batches.
func (g *generator) table() relation {
	rows := pick(g.Rand, 0, 1, 10, 10, 40, 40, 40, 150, 150, 700, 700, 5000)
	var columns []term
	var values []string
	for i := range 3 + g.IntN(4) {
		form := pick(g.Rand, columnForms...)
		if i == 0 { // so that any two tables can be joined
			form = pick(g.Rand, columnForms[:6]...)
		}
		different := pick(g.Rand, 2, 5, 5, 8, 30, 400, 10_000)
		n := pick(g.Rand, "hash(i, %[1]d) %% %[2]d", "hash(i, %[1]d) %% %[2]d", "hash(i, %[1]d) %% %[2]d", "i * %[2]d // %[3]d", "i")
		if n != "i" {
			n = fmt.Sprintf(n, g.IntN(1000), different, rows)
		}
		c := columnNamed(g.name("c"), form.traits)
		value := letterN.ReplaceAllString(form.sql, "("+n+")::BIGINT")
		columns = append(columns, c)
		values = append(values, fmt.Sprintf("CASE WHEN hash(i, %d) %% 100 >= %d THEN %s END AS %s", 1000+g.IntN(1000), pick(g.Rand, 0, 0, 0, 0, 3, 3, 30, 30, 90), value, c.name))
	}
	r := g.step(volley.Plan{}, columns, "SELECT %s FROM range(%d) t(i)", strings.Join(values, ", "), rows)
	exported, size := g.export("FROM "+r.name), int64(pick(g.Rand, 1+rows/7, 1+rows/2, 2048))
	var batches []arrow.RecordBatch
	for _, record := range exported.batches {
		for from := int64(0); from < record.NumRows(); from += size {
			batches = append(batches, record.NewSlice(from, min(from+size, record.NumRows())))
		}
	}
	g.held = append(g.held, batches...)
	r.plan = volley.From(scan.Batches(exported.schema, batches, scan.Named(r.name)))
	g.steps[len(g.steps)-1] = r
	return r
}

var letterN = regexp.MustCompile(`\bn\b`)
