package aggregate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/eval"
)

// A Call is an aggregate with its types resolved.
type Call struct {
	Text  string // for plans and errors
	Type  arrow.DataType
	Args  []*eval.Expr
	State Accumulator
	// Finish sets out to the results of n groups, starting at from. It may run concurrently on other groups.
	Finish func(out *batch.Vector, s Column, from, n int) error
	// Quantile is the fraction of an exact quantile, whose result needs only the values around that rank.
	Quantile float64
	// Stores says that the result is the state itself.
	Stores bool

	written ast.Call
	types   []arrow.DataType // of the arguments as written
}

// functions has, for each name, what checks a call's arguments and sets its Type, State and Finish.
var functions = map[string]func(c *Call, op string) error{
	"count": bindCount, "sum": bindSum, "avg": bindSum,
	"min": bindExtreme, "max": bindExtreme, "bool_and": bindBoolean, "bool_or": bindBoolean,
	"any_value": bindAnyValue, "arg_min": bindArgExtreme, "arg_max": bindArgExtreme,
	"var_samp": bindMoments, "var_pop": bindMoments, "stddev_samp": bindMoments, "stddev_pop": bindMoments,
	"covar_samp": bindMoments, "covar_pop": bindMoments, "corr": bindMoments,
	"median": bindQuantile, "quantile": bindQuantile, "quantile_disc": bindQuantile,
	"approx_quantile": bindApproxQuantile, "approx_count_distinct": bindApproxCount,
}

// mostArgs is the most arguments that a function has.
const mostArgs = 2

var errZeroAgg = errors.New("an aggregate is the zero Agg")

// Bind resolves an aggregate over the given columns.
func Bind(binder *eval.Binder, written ast.Call, scope *eval.Scope) (c *Call, err error) {
	args := make([]*eval.Expr, len(written.Args))
	for i, arg := range written.Args {
		if args[i], err = binder.Bind(arg, scope); err != nil {
			return nil, err
		}
	}
	if c, err = resolve(written, args); err != nil || len(written.Where) == 0 {
		return c, err
	}
	conditions := make([]*eval.Expr, len(written.Where))
	for i, condition := range written.Where {
		if conditions[i], err = binder.Condition(condition, scope); err != nil {
			return nil, err
		}
	}
	c.restrict(eval.InTurn(conditions))
	return c, nil
}

// Of returns the call of a function, such as "count" or "min", on expressions that are bound.
func Of(op string, args ...*eval.Expr) (*Call, error) {
	written := ast.Call{Op: op}
	for _, arg := range args {
		written.Args = append(written.Args, &ast.Node{Op: ast.Column, Text: arg.String()})
	}
	return resolve(written, slices.Clone(args))
}

func resolve(written ast.Call, args []*eval.Expr) (*Call, error) {
	if written.Op == "" {
		return nil, errZeroAgg
	}
	c := &Call{Text: ast.Printable(written.String()), Args: args, written: written}
	for _, arg := range args {
		c.types = append(c.types, arg.Type)
	}
	bind := functions[written.Op]
	if written.Native != nil {
		bind = bindNative
	}
	err := bind(c, written.Op)
	if err == nil && written.Distinct {
		err = bindDistinct(c)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Text, err)
	}
	return c, nil
}

// restrict leaves out the rows for which a condition is not true, by making the last argument NULL
// in them. No argument fails there.
func (c *Call) restrict(condition *eval.Expr) {
	if len(c.Args) == 0 {
		c.Args = []*eval.Expr{condition}
	}
	for i, arg := range c.Args {
		if arg.CanFail || i == len(c.Args)-1 {
			c.Args[i] = eval.OnlyIf(condition, arg)
		}
	}
}

// asFloats converts the arguments, which must be numbers, to float64. That is the result's type too.
func (c *Call) asFloats(op string) error {
	c.Type = arrow.PrimitiveTypes.Float64
	for i, arg := range c.Args {
		if !eval.IsExact(arg.Type) && !eval.IsFloat(arg.Type) && arg.Type.ID() != arrow.NULL {
			return fmt.Errorf("%s needs numbers, not %s", op, arg.Type)
		}
		c.Args[i] = eval.Widen(arg, c.Type)
	}
	return nil
}
