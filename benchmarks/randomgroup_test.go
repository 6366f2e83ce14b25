//go:build duckdb_arrow

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/volley-arrow/volley/expr"
)

// An aggregate is one for both engines. Its SQL has a verb for DISTINCT, and then one for a FILTER.
type aggregate struct {
	expr.Agg
	sql string
	traits
}

func newAggregate(a expr.Agg, function string, t traits, args ...string) aggregate {
	return aggregate{a, function + "(%s" + strings.ReplaceAll(strings.Join(args, ", "), "%", "%%") + ")%s", t}
}

// aggregate returns one whose result does not depend on the order of the rows. The keys are columns too.
func (g *generator) aggregate(columns, keys []term) aggregate {
	x, fraction := g.term(columns, g.IntN(2), flatKinds...), pick(g.Rand, 0, 0.1, 0.25, 0.5, 0.9, 1)
	switch g.IntN(16) {
	case 0:
		return aggregate{expr.CountAll(), "count(*)%[2]s", aCount}
	case 1:
		return newAggregate(expr.Count(x.Expr), "count", aCount, x.sql)
	case 2:
		a := newAggregate(expr.ApproxCountDistinct(x.Expr), "count", traits{kind: integer, tolerance: 0.08}, "DISTINCT "+x.sql)
		a.sql = strings.Replace(a.sql, "%s", "%.0s", 1)
		return a
	case 3, 4:
		return pick(g.Rand, newAggregate(expr.Min(x.Expr), "min", x.traits, x.sql), newAggregate(expr.Max(x.Expr), "max", x.traits, x.sql))
	case 5:
		b := g.condition(columns)
		return pick(g.Rand, newAggregate(expr.BoolAnd(b.Expr), "bool_and", aBoolean, b.sql), newAggregate(expr.BoolOr(b.Expr), "bool_or", aBoolean, b.sql))
	case 6: // rows that tie agree in the value
		v := g.term([]term{x}, 1, flatKinds...)
		return pick(g.Rand, newAggregate(expr.ArgMin(v.Expr, x.Expr), "arg_min", v.traits, v.sql, x.sql), newAggregate(expr.ArgMax(v.Expr, x.Expr), "arg_max", v.traits, v.sql, x.sql))
	case 7:
		v := g.term(keys, g.IntN(2), flatKinds...)
		return newAggregate(expr.AnyValue(v.Expr), "any_value", v.traits, v.sql)
	case 8:
		return newAggregate(expr.QuantileDisc(x.Expr, fraction), "quantile_disc", x.traits, x.sql, fmt.Sprint(fraction))
	}
	return g.statistic(g.term(columns, g.IntN(2), numberKinds...), g.term(columns, 0, numberKinds...), fraction)
}

func (g *generator) statistic(x, y term, fraction float64) aggregate {
	total, asFloat := x.traits, x.sql+"::DOUBLE"
	if total.digits += 5; x.kind == float {
		total = anEstimate
	}
	switch small := x.digits <= 6 && y.digits <= 6; {
	case x.digits > mostDigits-5 && x.digits < unbounded || x.kind == float && x.digits > 6 && x.name == "":
		return newAggregate(expr.Count(x.Expr), "count", aCount, x.sql)
	case !small || g.oneIn(2): // DuckDB refuses moments that are not finite
		return pick(g.Rand, newAggregate(expr.Sum(x.Expr), "sum", total, x.sql), newAggregate(expr.Avg(x.Expr), "avg", anEstimate, x.sql))
	}
	correlation := newAggregate(expr.Corr(x.Expr, y.Expr), "corr", anEstimate, x.sql, y.sql)
	correlation.sql = "nullif(" + correlation.sql + ", 'NaN')"
	return pick(g.Rand, correlation,
		newAggregate(expr.Variance(x.Expr), "var_samp", anEstimate, x.sql), newAggregate(expr.VariancePop(x.Expr), "var_pop", anEstimate, x.sql),
		newAggregate(expr.StdDev(x.Expr), "stddev_samp", anEstimate, x.sql), newAggregate(expr.StdDevPop(x.Expr), "stddev_pop", anEstimate, x.sql),
		newAggregate(expr.Covariance(x.Expr, y.Expr), "covar_samp", anEstimate, x.sql, y.sql), newAggregate(expr.CovariancePop(x.Expr, y.Expr), "covar_pop", anEstimate, x.sql, y.sql),
		newAggregate(expr.Median(x.Expr), "median", anEstimate, asFloat), newAggregate(expr.Quantile(x.Expr, fraction), "quantile_cont", anEstimate, asFloat, fmt.Sprint(fraction)),
		newAggregate(expr.ApproxQuantile(x.Expr, fraction), "quantile_disc", traits{kind: float, tolerance: 0.008}, asFloat, fmt.Sprint(fraction)))
}

func (g *generator) group(r relation) relation {
	if g.oneIn(8) {
		columns := comparableOf(r.columns)
		return g.step(r.plan.Select(namesOf(columns)).Distinct(), columns, "SELECT DISTINCT %s FROM %s", strings.Join(namesOf(columns), ", "), r.name)
	}
	var keys []term
	for range pick(g.Rand, 0, 1, 1, 1, 2, 3) {
		keys = append(keys, g.term(r.columns, g.IntN(2)*g.IntN(2), flatKinds...))
	}
	return g.groupBy(r, keys, r.columns)
}

// groupBy aggregates, at once or through stored states. Each aggregate reads one of the lists of columns.
func (g *generator) groupBy(r relation, keys []term, sides ...[]term) relation {
	columns, exprs, selected := g.named(keys)
	names := namesOf(columns)
	var aggs []expr.Agg
	for range 1 + g.IntN(4) {
		side, distinct, filter := pick(g.Rand, sides...), "", ""
		a := g.aggregate(side, keys)
		if g.oneIn(4) && !strings.HasPrefix(a.sql, "count(*)") {
			a.Agg, distinct = a.Distinct(), "DISTINCT "
		}
		if g.oneIn(4) {
			condition := g.condition(side)
			a.Agg, filter = a.Where(condition.Expr), " FILTER ("+condition.sql+")"
		}
		c := columnNamed(g.name("c"), a.traits)
		aggs, columns = append(aggs, a.As(c.name)), append(columns, c)
		selected = append(selected, newTerm(c.Expr, fmt.Sprintf(a.sql, distinct, filter), a.traits).sql+" AS "+c.name)
	}
	plan := r.plan.GroupBy(exprs).Agg(aggs...)
	if g.oneIn(4) {
		shard := g.term(r.columns, 0, flatKinds...).As("shard")
		plan = r.plan.GroupBy(exprs, shard).Partial(aggs...).GroupBy(names, "shard").Combine(aggs...).GroupBy(names).Final(aggs...)
	}
	return g.step(plan, columns, "SELECT %s FROM %s GROUP BY (%s)", strings.Join(selected, ", "), r.name, strings.Join(names, ", "))
}

func comparableOf(columns []term) []term {
	return slices.DeleteFunc(slices.Clone(columns), func(c term) bool { return !c.comparable() })
}
