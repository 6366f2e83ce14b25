package expr

import (
	"slices"

	"github.com/volley-arrow/volley/internal/ast"
)

// An Agg computes one value for each group, ignoring the rows in which an argument is NULL.
// Over no rows, counts are 0 and the rest are NULL. It is immutable.
type Agg ast.Agg

func aggregate(op string, args ...any) Agg {
	c := ast.Call{Op: op}
	for _, arg := range args {
		c.Args = append(c.Args, column(arg).node())
	}
	return Agg(ast.NewAgg(c, ""))
}

// with returns a with a change to its call.
func (a Agg) with(change func(*ast.Call)) Agg {
	c := ast.Agg(a).Call()
	change(&c)
	return Agg(ast.NewAgg(c, ast.Agg(a).Name()))
}

func quantile(op string, v any, fraction float64) Agg {
	return aggregate(op, v).with(func(c *ast.Call) { c.Fraction = &fraction })
}

// CountAll counts rows.
func CountAll() Agg { return aggregate("count") }

// Count counts the values that are not NULL.
func Count(v any) Agg { return aggregate("count", v) }

// CountDistinct counts the different values that are not NULL.
func CountDistinct(v any) Agg { return Count(v).Distinct() }

// ApproxCountDistinct estimates [CountDistinct], with a standard error of 1.6%, in at most 8 KiB
// for each group. Up to 384 it is all but exact. The same values always give the same estimate.
func ApproxCountDistinct(v any) Agg { return aggregate("approx_count_distinct", v) }

// Sum adds numbers up. Integers give int64, or uint64 if unsigned, decimals give 38 digits,
// and floats give float64. An exact sum fails only if its final total does not fit.
func Sum(v any) Agg { return aggregate("sum", v) }

// SumDistinct is the [Sum] of the different values.
func SumDistinct(v any) Agg { return Sum(v).Distinct() }

// Avg is the mean of numbers, as a float64.
func Avg(v any) Agg { return aggregate("avg", v) }

// AvgDistinct is the [Avg] of the different values.
func AvgDistinct(v any) Agg { return Avg(v).Distinct() }

// Min is the least value.
func Min(v any) Agg { return aggregate("min", v) }

// Max is the greatest value.
func Max(v any) Agg { return aggregate("max", v) }

// AnyValue is one of the values that are not NULL. They may have any type.
func AnyValue(v any) Agg { return aggregate("any_value", v) }

// ArgMin is v, of any type, in one of the rows in which by is least.
func ArgMin(v, by any) Agg { return aggregate("arg_min", v, by) }

// ArgMax is v, of any type, in one of the rows in which by is greatest.
func ArgMax(v, by any) Agg { return aggregate("arg_max", v, by) }

// BoolAnd is whether every value is true.
func BoolAnd(v any) Agg { return aggregate("bool_and", v) }

// BoolOr is whether any value is true.
func BoolOr(v any) Agg { return aggregate("bool_or", v) }

// Variance is the sample variance of numbers, which is NULL for fewer than two.
// Like StdDev, Covariance and Corr it is computed in float64, and is NaN if a value is not finite.
func Variance(v any) Agg { return aggregate("var_samp", v) }

// VariancePop is the population variance.
func VariancePop(v any) Agg { return aggregate("var_pop", v) }

// StdDev is the square root of [Variance].
func StdDev(v any) Agg { return aggregate("stddev_samp", v) }

// StdDevPop is the square root of [VariancePop].
func StdDevPop(v any) Agg { return aggregate("stddev_pop", v) }

// Covariance is the sample covariance, which is NULL for fewer than two rows.
func Covariance(x, y any) Agg { return aggregate("covar_samp", x, y) }

// CovariancePop is the population covariance.
func CovariancePop(x, y any) Agg { return aggregate("covar_pop", x, y) }

// Corr is Pearson's correlation coefficient. It is NULL if x or y does not vary.
func Corr(x, y any) Agg { return aggregate("corr", x, y) }

// Median is the [Quantile] at 0.5.
func Median(v any) Agg { return aggregate("median", v) }

// Quantile is the value at the position fraction*(n-1) among n sorted values, interpolated linearly
// between its neighbours. Numbers give float64. Timestamps, times and durations keep their type.
// Other types have nothing in between, and give [QuantileDisc]. It keeps every value, and spills if need be.
func Quantile(v any, fraction float64) Agg { return quantile("quantile", v, fraction) }

// QuantileDisc is the least value that has at least the fraction of all values at or below it.
// It keeps every value, and spills if need be.
func QuantileDisc(v any, fraction float64) Agg { return quantile("quantile_disc", v, fraction) }

// ApproxQuantile is the [QuantileDisc] of numbers, as a float64 that is rounded to 7 significant bits,
// and so is within 0.8% of it. Its memory follows the range of the values, not their number.
func ApproxQuantile(v any, fraction float64) Agg { return quantile("approx_quantile", v, fraction) }

// Distinct lets equal arguments count once in each group.
func (a Agg) Distinct() Agg { return a.with(func(c *ast.Call) { c.Distinct = true }) }

// Where keeps only the rows for which a condition is true, as SQL's FILTER does. The arguments
// cannot fail in other rows, and nor can the condition of a further Where.
func (a Agg) Where(condition Expr) Agg {
	return a.with(func(c *ast.Call) { c.Where = append(slices.Clip(c.Where), condition.node()) })
}

// As names the result, which is otherwise named by its text, such as sum(price).
func (a Agg) As(name string) Agg { return Agg(ast.NewAgg(ast.Agg(a).Call(), name)) }

// String returns the aggregate's text.
func (a Agg) String() string { return ast.Agg(a).Call().String() }
