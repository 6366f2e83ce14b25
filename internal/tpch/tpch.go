// Package tpch holds the TPC-H queries as plans, written with the public API alone, for the tests
// and the benchmarks. They have the parameters of the specification's validation run.
package tpch

import (
	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// Tables returns the plan that reads a table.
type Tables func(name string) volley.Plan

// Queries holds the plans by their numbers.
var Queries = map[int]func(Tables) volley.Plan{1: q1, 5: q5, 6: q6}

var (
	col     = expr.Col
	revenue = col("l_extendedprice").Mul(expr.Lit(1).Sub(col("l_discount")))
)

// during is true from one day up to, but not on, another.
func during(column, from, to string) expr.Expr {
	return col(column).Ge(expr.Date(from)).And(col(column).Lt(expr.Date(to)))
}

func q1(t Tables) volley.Plan {
	return t("lineitem").Filter(col("l_shipdate").Le(expr.Date("1998-09-02"))).
		GroupBy("l_returnflag", "l_linestatus").
		Agg(expr.Sum("l_quantity").As("sum_qty"),
			expr.Sum("l_extendedprice").As("sum_base_price"),
			expr.Sum(revenue).As("sum_disc_price"),
			expr.Sum(revenue.Mul(expr.Lit(1).Add(col("l_tax")))).As("sum_charge"),
			expr.Avg("l_quantity").As("avg_qty"),
			expr.Avg("l_extendedprice").As("avg_price"),
			expr.Avg("l_discount").As("avg_disc"),
			expr.CountAll().As("count_order"))
}

func q5(t Tables) volley.Plan {
	nations := t("nation").Join(t("region").Filter(col("r_name").Eq("ASIA")), volley.Inner, volley.On("n_regionkey", "r_regionkey"))
	customers := t("customer").Join(nations, volley.Inner, volley.On("c_nationkey", "n_nationkey"))
	orders := t("orders").Filter(during("o_orderdate", "1994-01-01", "1995-01-01")).
		Join(customers, volley.Inner, volley.On("o_custkey", "c_custkey"))
	return t("lineitem").Join(orders, volley.Inner, volley.On("l_orderkey", "o_orderkey")).
		Join(t("supplier"), volley.Inner, volley.On("l_suppkey", "s_suppkey"), volley.On("c_nationkey", "s_nationkey")).
		GroupBy("n_name").Agg(expr.Sum(revenue).As("revenue"))
}

func q6(t Tables) volley.Plan {
	return t("lineitem").
		Filter(during("l_shipdate", "1994-01-01", "1995-01-01"), col("l_discount").Between(0.05, 0.07), col("l_quantity").Lt(24)).
		Agg(expr.Sum(col("l_extendedprice").Mul(col("l_discount"))).As("revenue"))
}
