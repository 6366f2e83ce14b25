// Package expr builds the expressions, aggregates and sort keys of a plan.
//
//	revenue := expr.Col("qty").Mul(expr.Col("price"))
//	sales.Filter(expr.Col("note").Like("%gift%")).GroupBy("store").Agg(expr.Sum(revenue).As("total")).Sort(expr.Desc("total"))
//
// An [Expr] starts with [Col], [Lit], [Param] or [When], and the scalar functions are its methods. An [Agg] starts
// with a function such as [Sum], and a [SortKey] with [Asc] or [Desc]. [Func1] and [Agg1] make your own of Go functions.
//
// Building one cannot fail: names and types are checked when the plan is prepared. Where an
// operand has the type any, it is an [Expr] or a Go value as for [Lit], and a string is a literal.
// In the argument of an aggregate or a sort key, a string names a column. A slice that is given
// for ...any is spread, except a []byte.
//
// # Values
//
//   - NULL follows SQL's three-valued logic. A function is NULL where an argument is, unless it says otherwise.
//   - Integers, decimals and times of different widths, scales and units compare exactly.
//   - -0.0 equals 0.0, and NaN equals NaN and is above every number. Roots, powers, logarithms and the functions
//     of angles compute in float64 and follow IEEE 754, so they give NaN or an infinity rather than an error.
//   - The functions of text take strings, in which positions count code points, and binary values, in which they count bytes.
//   - A timestamp is read on the clock of its zone. The parts of dates and times are int64.
//
// The errors named here, such as ErrOverflow, are those of package volley.
package expr
