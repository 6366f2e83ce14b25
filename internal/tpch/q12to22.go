package tpch

import (
	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

func q12(t Tables) volley.Plan {
	high := col("o_orderpriority").In("1-URGENT", "2-HIGH")
	return t("lineitem").
		Filter(col("l_shipmode").In("MAIL", "SHIP"), col("l_commitdate").Lt(col("l_receiptdate")), col("l_shipdate").Lt(col("l_commitdate")),
			during("l_receiptdate", "1994-01-01", "1995-01-01")).
		Join(t("orders"), inner, on("l_orderkey", "o_orderkey")).
		GroupBy("l_shipmode").
		Agg(expr.Sum(expr.When(high, 1).Else(0)).As("high_line_count"), expr.Sum(expr.When(high.Not(), 1).Else(0)).As("low_line_count")).
		Sort(asc("l_shipmode"))
}

func q13(t Tables) volley.Plan {
	return t("customer").
		Join(t("orders"), volley.Left, on("c_custkey", "o_custkey"), volley.Where(col("o_comment").Like("%special%requests%").Not())).
		GroupBy("c_custkey").Agg(expr.Count("o_orderkey").As("c_count")).
		GroupBy("c_count").Agg(expr.CountAll().As("custdist")).Sort(desc("custdist"), desc("c_count"))
}

func q14(t Tables) volley.Plan {
	return t("lineitem").Filter(during("l_shipdate", "1995-09-01", "1995-10-01")).Join(t("part"), inner, on("l_partkey", "p_partkey")).
		Agg(expr.Sum(expr.When(col("p_type").Like("PROMO%"), revenue).Else(0)).As("promo"), expr.Sum(revenue).As("all")).
		Select(col("promo").Mul(100).Div(col("all")).As("promo_revenue"))
}

func q15(t Tables) volley.Plan {
	revenues := t("lineitem").Filter(during("l_shipdate", "1996-01-01", "1996-04-01")).
		GroupBy("l_suppkey").Agg(expr.Sum(revenue).As("total_revenue")).Shared()
	best := revenues.Join(revenues.Agg(expr.Max("total_revenue").As("most")), semi, on("total_revenue", "most"))
	return t("supplier").Join(best, inner, on("s_suppkey", "l_suppkey"), volley.BuildRight()).
		Select("s_suppkey", "s_name", "s_address", "s_phone", "total_revenue").Sort(asc("s_suppkey"))
}

func q16(t Tables) volley.Plan {
	parts := t("part").Filter(col("p_brand").Ne("Brand#45"), col("p_type").Like("MEDIUM POLISHED%").Not(), col("p_size").In(49, 14, 23, 45, 19, 3, 36, 9))
	return t("partsupp").Join(parts, inner, on("ps_partkey", "p_partkey")).
		Join(t("supplier").Filter(col("s_comment").Like("%Customer%Complaints%")), volley.NotIn, on("ps_suppkey", "s_suppkey")).
		GroupBy("p_brand", "p_type", "p_size").Agg(expr.CountDistinct("ps_suppkey").As("supplier_cnt")).
		Sort(desc("supplier_cnt"), asc("p_brand"), asc("p_type"), asc("p_size"))
}

func q17(t Tables) volley.Plan {
	lines := t("lineitem").
		Join(t("part").Filter(col("p_brand").Eq("Brand#23"), col("p_container").Eq("MED BOX")), inner, on("l_partkey", "p_partkey")).Shared()
	return lines.Join(lines.GroupBy("l_partkey").Agg(expr.Avg("l_quantity").As("usual")), inner, volley.Using("l_partkey")).
		Filter(col("l_quantity").Lt(col("usual").Mul(0.2))).
		Agg(expr.Sum("l_extendedprice").As("total")).Select(col("total").Div(7).As("avg_yearly"))
}

func q18(t Tables) volley.Plan {
	large := t("lineitem").GroupBy("l_orderkey").Agg(expr.Sum("l_quantity").As("quantity")).Filter(col("quantity").Gt(300))
	orders := t("orders").Join(large, semi, on("o_orderkey", "l_orderkey")).
		Join(t("customer"), inner, on("o_custkey", "c_custkey"), volley.BuildLeft())
	return t("lineitem").Join(orders, inner, on("l_orderkey", "o_orderkey")).
		GroupBy("c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice").Agg(expr.Sum("l_quantity")).
		Sort(desc("o_totalprice"), asc("o_orderdate")).Limit(100)
}

func q19(t Tables) volley.Plan {
	sold := func(brand string, quantity, size int, containers ...string) expr.Expr {
		return col("p_brand").Eq(brand).And(col("p_container").In(containers)).And(col("p_size").Between(1, size)).
			And(col("l_quantity").Between(quantity, quantity+10))
	}
	return t("lineitem").Filter(col("l_shipmode").In("AIR", "AIR REG"), col("l_shipinstruct").Eq("DELIVER IN PERSON")).
		Join(t("part"), inner, on("l_partkey", "p_partkey"), volley.BuildRight()).
		Filter(sold("Brand#12", 1, 5, "SM CASE", "SM BOX", "SM PACK", "SM PKG").
			Or(sold("Brand#23", 10, 10, "MED BAG", "MED BOX", "MED PKG", "MED PACK")).
			Or(sold("Brand#34", 20, 15, "LG CASE", "LG BOX", "LG PACK", "LG PKG"))).
		Agg(expr.Sum(revenue).As("revenue"))
}

func q20(t Tables) volley.Plan {
	offers := t("partsupp").Join(t("part").Filter(col("p_name").Like("forest%")), semi, on("ps_partkey", "p_partkey")).
		Join(t.suppliersOf("CANADA"), semi, on("ps_suppkey", "s_suppkey"))
	shipped := t("lineitem").Filter(during("l_shipdate", "1994-01-01", "1995-01-01")).
		GroupBy("l_partkey", "l_suppkey").Agg(expr.Sum("l_quantity").As("shipped"))
	ample := offers.Join(shipped, inner, on("ps_partkey", "l_partkey"), on("ps_suppkey", "l_suppkey"), volley.BuildLeft()).
		Filter(col("ps_availqty").Gt(col("shipped").Mul(0.5)))
	return t("supplier").Join(ample, semi, on("s_suppkey", "ps_suppkey"), volley.BuildRight()).Select("s_name", "s_address").Sort(asc("s_name"))
}

func q21(t Tables) volley.Plan {
	late := t("lineitem").Filter(col("l_receiptdate").Gt(col("l_commitdate")))
	ofOthers := func(p, lines volley.Plan, kind volley.JoinKind) volley.Plan {
		return p.Join(lines.Select("l_orderkey", col("l_suppkey").As("other")), kind,
			volley.Using("l_orderkey"), volley.Where(col("other").Ne(col("l_suppkey"))), volley.BuildLeft())
	}
	waited := late.Join(t.suppliersOf("SAUDI ARABIA"), inner, on("l_suppkey", "s_suppkey")).
		Join(t("orders").Filter(col("o_orderstatus").Eq("F")), semi, on("l_orderkey", "o_orderkey"), volley.BuildLeft())
	return ofOthers(ofOthers(waited, late, volley.Anti), t("lineitem"), semi).
		GroupBy("s_name").Agg(expr.CountAll().As("numwait")).Sort(desc("numwait"), asc("s_name")).Limit(100)
}

func q22(t Tables) volley.Plan {
	customers := t("customer").With(col("c_phone").Substr(1, 2).As("cntrycode")).
		Filter(col("cntrycode").In("13", "31", "23", "29", "30", "18", "17")).Shared()
	usual := customers.Filter(col("c_acctbal").Gt(0)).Agg(expr.Avg("c_acctbal").As("usual"))
	return customers.Join(usual, semi, volley.Where(col("c_acctbal").Gt(col("usual")))).
		Join(t("orders"), volley.Anti, on("c_custkey", "o_custkey")).
		GroupBy("cntrycode").Agg(expr.CountAll().As("numcust"), expr.Sum("c_acctbal").As("totacctbal")).Sort(asc("cntrycode"))
}
