package expr

import "github.com/volley-arrow/volley/internal/ast"

// An Agg computes one value for each group, ignoring NULLs. Over no rows,
// counts are 0 and the rest are NULL. It is immutable.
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

// CountAll counts rows.
func CountAll() Agg { return aggregate("count") }

// Count counts the values that are not NULL.
func Count(v any) Agg { return aggregate("count", v) }

// CountDistinct counts the different values that are not NULL.
func CountDistinct(v any) Agg { return Count(v).Distinct() }

// Sum adds numbers up. Integers give int64, or uint64 if unsigned, decimals give 38 digits,
// and floats give float64. An exact sum fails only if its final total does not fit.
func Sum(v any) Agg { return aggregate("sum", v) }

// Avg is the mean of numbers, as a float64.
func Avg(v any) Agg { return aggregate("avg", v) }

// Min is the least value.
func Min(v any) Agg { return aggregate("min", v) }

// Max is the greatest value.
func Max(v any) Agg { return aggregate("max", v) }

// Distinct lets equal values count once in each group.
func (a Agg) Distinct() Agg { return a.with(func(c *ast.Call) { c.Distinct = true }) }

// As names the result, which is otherwise named by its text, such as sum(price).
func (a Agg) As(name string) Agg { return Agg(ast.NewAgg(ast.Agg(a).Call(), name)) }

// String returns the aggregate's text.
func (a Agg) String() string { return ast.Agg(a).Call().String() }
