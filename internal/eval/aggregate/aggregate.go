// Package aggregate holds the aggregate functions and their states.
//
// A state is a few words of fixed size. A group's states lie side by side in one row of
// [States], so that they cost one cache miss. What does not fit in words is in a heap that the
// groups share. Aggregates that need the same state of the same argument, such as its sum and
// its mean, share it.
//
// A function is a name in the table of functions, an [Accumulator] and a way to finish.
// Distinct, Where, and the partial and final steps then work for it.
package aggregate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/kernels"
)

// An Accumulator defines a state. It is a comparable value, and holds nothing itself.
type Accumulator interface {
	// Empty returns the state of no rows.
	Empty() []uint64
	// Add adds row i of the arguments to the group ids[i]. Rows in which one is NULL have the id [Skip].
	Add(s Column, ids []int32, args []*batch.Vector) error
	// Fold adds to one state the n rows that the mask marks, or all if it is nil.
	// It reports false, having done nothing, if Add is as good.
	Fold(state []uint64, args []*batch.Vector, rows kernels.Mask, n int) bool
	// Merge adds the state of the group from[i] in src to that of ids[i] in dst.
	Merge(dst Column, ids []int32, src Column, from []int32) error
	// Repeat makes the state of the group from+i what it would be had each of its rows been added
	// times[i] times, which is once or more. It may run concurrently on other groups.
	Repeat(s Column, from int, times []int64) error

	// write writes one state in the stored form.
	write(w *writer, s Column, state []uint64)
	// read adds stored states to their groups. It trusts nothing in them.
	read(s Column, r *reader) error
}

// A Call is an aggregate with its types resolved.
type Call struct {
	Text  string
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

// setValid makes NULL those of n groups, starting at from, for which a word of the state is empty.
func setValid(out *batch.Vector, s Column, from, word int, empty uint64) {
	valid := out.MakeValid()
	clear(valid)
	for i := range out.Len {
		if s.Of(int32(from + i))[word] != empty {
			valid.Set(i)
		}
	}
	out.SettleValid()
}

// Parts that accumulators embed.
type (
	// scattered is an accumulator for which Add is as good as Fold.
	scattered struct{}
	// idempotent is an accumulator for which a row that comes again changes nothing.
	idempotent struct{}
)

func (scattered) Fold([]uint64, []*batch.Vector, kernels.Mask, int) bool { return false }

func (idempotent) Repeat(Column, int, []int64) error { return nil }

func (idempotent) ignoresRepeats() {}

func ignoresRepeats(a Accumulator) bool {
	_, ok := a.(interface{ ignoresRepeats() })
	return ok
}

// oneIf compiles to no branch.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
