// Package tpch holds the TPC-H queries as plans, written with the public API alone, for the tests
// and the benchmarks. They have the parameters of the specification's validation run.
//
// Joins run in the order written, so the order here is chosen by hand, as is the join that stands
// for each subquery. The conditions are those of the specification.
package tpch

import (
	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// Tables returns the plan that reads a table.
type Tables func(name string) volley.Plan

// Queries holds the plans by their numbers.
var Queries = map[int]func(Tables) volley.Plan{
	1: q1, 2: q2, 3: q3, 4: q4, 5: q5, 6: q6, 7: q7, 8: q8, 9: q9, 10: q10, 11: q11,
	12: q12, 13: q13, 14: q14, 15: q15, 16: q16, 17: q17, 18: q18, 19: q19, 20: q20, 21: q21, 22: q22,
}

const inner, semi = volley.Inner, volley.Semi

var (
	col, on, asc, desc = expr.Col, volley.On, expr.Asc, expr.Desc

	revenue = col("l_extendedprice").Mul(expr.Lit(1).Sub(col("l_discount")))
)

// during is true from one day up to, but not on, another.
func during(column, from, to string) expr.Expr {
	return col(column).Ge(expr.Date(from)).And(col(column).Lt(expr.Date(to)))
}

func (t Tables) nationsOf(region string) volley.Plan {
	return t("nation").Join(t("region").Filter(col("r_name").Eq(region)), inner, on("n_regionkey", "r_regionkey"))
}

func (t Tables) suppliersOf(nation string) volley.Plan {
	return t("supplier").Join(t("nation").Filter(col("n_name").Eq(nation)), inner, on("s_nationkey", "n_nationkey"))
}
