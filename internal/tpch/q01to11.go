package tpch

import (
	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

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
			expr.CountAll().As("count_order")).
		Sort(asc("l_returnflag"), asc("l_linestatus"))
}

func q2(t Tables) volley.Plan {
	suppliers := t("supplier").Join(t.nationsOf("EUROPE"), inner, on("s_nationkey", "n_nationkey"))
	offers := t("partsupp").
		Join(t("part").Filter(col("p_size").Eq(15), col("p_type").Like("%BRASS")), inner, on("ps_partkey", "p_partkey")).
		Join(suppliers, inner, on("ps_suppkey", "s_suppkey")).Shared()
	cheapest := offers.GroupBy("p_partkey").Agg(expr.Min("ps_supplycost").As("ps_supplycost"))
	return offers.Join(cheapest, semi, volley.Using("p_partkey", "ps_supplycost")).
		Select("s_acctbal", "s_name", "n_name", "p_partkey", "p_mfgr", "s_address", "s_phone", "s_comment").
		Sort(desc("s_acctbal"), asc("n_name"), asc("s_name"), asc("p_partkey")).Limit(100)
}

func q3(t Tables) volley.Plan {
	day := expr.Date("1995-03-15")
	orders := t("orders").Filter(col("o_orderdate").Lt(day)).
		Join(t("customer").Filter(col("c_mktsegment").Eq("BUILDING")), inner, on("o_custkey", "c_custkey"))
	return t("lineitem").Filter(col("l_shipdate").Gt(day)).Join(orders, inner, on("l_orderkey", "o_orderkey")).
		GroupBy("l_orderkey", "o_orderdate", "o_shippriority").Agg(expr.Sum(revenue).As("revenue")).
		Select("l_orderkey", "revenue", "o_orderdate", "o_shippriority").
		Sort(desc("revenue"), asc("o_orderdate")).Limit(10)
}

func q4(t Tables) volley.Plan {
	return t("orders").Filter(during("o_orderdate", "1993-07-01", "1993-10-01")).
		Join(t("lineitem").Filter(col("l_commitdate").Lt(col("l_receiptdate"))), semi, on("o_orderkey", "l_orderkey")).
		GroupBy("o_orderpriority").Agg(expr.CountAll().As("order_count")).Sort(asc("o_orderpriority"))
}

func q5(t Tables) volley.Plan {
	customers := t("customer").Join(t.nationsOf("ASIA"), inner, on("c_nationkey", "n_nationkey"))
	orders := t("orders").Filter(during("o_orderdate", "1994-01-01", "1995-01-01")).Join(customers, inner, on("o_custkey", "c_custkey"))
	return t("lineitem").Join(orders, inner, on("l_orderkey", "o_orderkey")).
		Join(t("supplier"), inner, on("l_suppkey", "s_suppkey"), on("c_nationkey", "s_nationkey")).
		GroupBy("n_name").Agg(expr.Sum(revenue).As("revenue")).Sort(desc("revenue"))
}

func q6(t Tables) volley.Plan {
	return t("lineitem").
		Filter(during("l_shipdate", "1994-01-01", "1995-01-01"), col("l_discount").Between(0.05, 0.07), col("l_quantity").Lt(24)).
		Agg(expr.Sum(col("l_extendedprice").Mul(col("l_discount"))).As("revenue"))
}

func q7(t Tables) volley.Plan {
	withNation := func(table, key, name string) volley.Plan {
		return t(table).Join(t("nation").Select(col("n_nationkey").As(key), col("n_name").As(name)), inner, volley.Using(key))
	}
	ships := func(from, to string) expr.Expr { return col("supp_nation").Eq(from).And(col("cust_nation").Eq(to)) }
	orders := t("orders").Join(withNation("customer", "c_nationkey", "cust_nation"), inner, on("o_custkey", "c_custkey"))
	return t("lineitem").Filter(col("l_shipdate").Between(expr.Date("1995-01-01"), expr.Date("1996-12-31"))).
		Join(withNation("supplier", "s_nationkey", "supp_nation"), inner, on("l_suppkey", "s_suppkey")).
		Join(orders, inner, on("l_orderkey", "o_orderkey")).
		Filter(ships("FRANCE", "GERMANY").Or(ships("GERMANY", "FRANCE"))).
		GroupBy("supp_nation", "cust_nation", col("l_shipdate").Year().As("l_year")).Agg(expr.Sum(revenue).As("revenue")).
		Sort(asc("supp_nation"), asc("cust_nation"), asc("l_year"))
}

func q8(t Tables) volley.Plan {
	customers := t("customer").Join(t.nationsOf("AMERICA"), semi, on("c_nationkey", "n_nationkey"))
	suppliers := t("supplier").Join(t("nation"), inner, on("s_nationkey", "n_nationkey"))
	return t("lineitem").Join(t("part").Filter(col("p_type").Eq("ECONOMY ANODIZED STEEL")), inner, on("l_partkey", "p_partkey")).
		Join(t("orders").Filter(col("o_orderdate").Between(expr.Date("1995-01-01"), expr.Date("1996-12-31"))), inner, on("l_orderkey", "o_orderkey")).
		Join(customers, inner, on("o_custkey", "c_custkey")).
		Join(suppliers, inner, on("l_suppkey", "s_suppkey")).
		GroupBy(col("o_orderdate").Year().As("o_year")).
		Agg(expr.Sum(expr.When(col("n_name").Eq("BRAZIL"), revenue).Else(0)).As("brazil"), expr.Sum(revenue).As("all")).
		Select("o_year", col("brazil").Div(col("all")).As("mkt_share")).Sort(asc("o_year"))
}

func q9(t Tables) volley.Plan {
	offers := t("partsupp").Join(t("part").Filter(col("p_name").Like("%green%")), inner, on("ps_partkey", "p_partkey")).
		Join(t("supplier"), inner, on("ps_suppkey", "s_suppkey")).
		Join(t("nation"), inner, on("s_nationkey", "n_nationkey"))
	return t("lineitem").Join(offers, inner, on("l_partkey", "ps_partkey"), on("l_suppkey", "ps_suppkey")).
		With(revenue.Sub(col("ps_supplycost").Mul(col("l_quantity"))).As("amount")).
		Join(t("orders"), inner, on("l_orderkey", "o_orderkey")).
		GroupBy(col("n_name").As("nation"), col("o_orderdate").Year().As("o_year")).Agg(expr.Sum("amount").As("sum_profit")).
		Sort(asc("nation"), desc("o_year"))
}

func q10(t Tables) volley.Plan {
	customers := t("customer").Join(t("nation"), inner, on("c_nationkey", "n_nationkey"))
	return t("lineitem").Filter(col("l_returnflag").Eq("R")).
		Join(t("orders").Filter(during("o_orderdate", "1993-10-01", "1994-01-01")), inner, on("l_orderkey", "o_orderkey")).
		Join(customers, inner, on("o_custkey", "c_custkey"), volley.BuildRight()).
		GroupBy("c_custkey", "c_name", "c_acctbal", "c_phone", "n_name", "c_address", "c_comment").Agg(expr.Sum(revenue).As("revenue")).
		Select("c_custkey", "c_name", "revenue", "c_acctbal", "n_name", "c_address", "c_phone", "c_comment").
		Sort(desc("revenue")).Limit(20)
}

func q11(t Tables) volley.Plan {
	values := t("partsupp").Join(t.suppliersOf("GERMANY"), inner, on("ps_suppkey", "s_suppkey")).
		GroupBy("ps_partkey").Agg(expr.Sum(col("ps_supplycost").Mul(col("ps_availqty"))).As("value")).Shared()
	least := values.Agg(expr.Sum("value").As("total")).Select(col("total").Mul(0.0001).As("least"))
	return values.Join(least, semi, volley.Where(col("value").Gt(col("least")))).Sort(desc("value"))
}
