// Package aggregate holds the aggregate functions and their states.
//
// A state is a few words of fixed size. A group's states lie side by side in one row of
// [States], so that they cost one cache miss. Aggregates that need the same state of the same
// argument, such as its sum and its mean, share it.
//
// A function is a name in the table of functions, an [Accumulator] and a way to finish.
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
}

// A Call is an aggregate with its types resolved.
type Call struct {
	Text  string
	Type  arrow.DataType
	Args  []*eval.Expr
	State Accumulator
	// Finish sets out to the results of n groups, starting at from.
	Finish func(out *batch.Vector, s Column, from, n int) error
}

var functions = map[string]func(c *Call, op string) error{
	"count": bindCount, "sum": bindSum, "avg": bindSum, "min": bindExtreme, "max": bindExtreme,
}

// Bind resolves an aggregate over the given columns.
func Bind(binder *eval.Binder, written ast.Call, scope *eval.Scope) (c *Call, err error) {
	args := make([]*eval.Expr, len(written.Args))
	for i, arg := range written.Args {
		if args[i], err = binder.Bind(arg, scope); err != nil {
			return nil, err
		}
	}
	return resolve(written, args)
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
		return nil, errors.New("an aggregate is the zero Agg")
	}
	c := &Call{Text: ast.Printable(written.String()), Args: args}
	err := functions[written.Op](c, written.Op)
	if err == nil && written.Distinct {
		err = bindDistinct(c)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Text, err)
	}
	return c, nil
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

func marked(rows kernels.Mask, n int) uint64 {
	if rows == nil {
		return uint64(n)
	}
	return uint64(rows.Count())
}
