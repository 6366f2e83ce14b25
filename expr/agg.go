package expr

import "github.com/volley-arrow/volley/internal/ast"

// An Agg computes one value for each group, ignoring NULLs. Over no rows,
// counts are 0 and the rest are NULL. It is immutable.
type Agg ast.Agg

func aggregate(op string, args ...any) Agg {
	for i, arg := range args {
		args[i] = column(arg)
	}
	return Agg(ast.NewAgg(call(op, args...).node(), ""))
}

// CountAll counts rows.
func CountAll() Agg { return aggregate("count") }

// Count counts the values that are not NULL.
func Count(v any) Agg { return aggregate("count", v) }

// Sum adds numbers up. Integers give int64, or uint64 if unsigned, decimals give 38 digits,
// and floats give float64. An exact sum fails only if its final total does not fit.
func Sum(v any) Agg { return aggregate("sum", v) }

// Avg is the mean of numbers, as a float64.
func Avg(v any) Agg { return aggregate("avg", v) }

// Min is the least value.
func Min(v any) Agg { return aggregate("min", v) }

// Max is the greatest value.
func Max(v any) Agg { return aggregate("max", v) }

// As names the result, which is otherwise named by its text, such as sum(price).
func (a Agg) As(name string) Agg { return Agg(ast.NewAgg(ast.Agg(a).Call(), name)) }

// String returns the aggregate's text.
func (a Agg) String() string { return ast.Agg(a).Call().String() }
