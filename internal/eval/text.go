package eval

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// A row gives a function of text its arguments, none of them NULL.
type row struct {
	args  []*batch.Vector
	at    int
	runes bool // they are strings rather than binary values
}

func (r *row) text(arg int) []byte { return r.args[arg].At(min(r.at, r.args[arg].Len-1)) }

func (r *row) integer(arg int) int64 { return r.args[arg].WordAt(min(r.at, r.args[arg].Len-1)) }

// resultText returns the type of what is cut or built from the arguments: a string, unless one of them is binary.
func resultText(args []*Expr) arrow.DataType {
	first := args[0].Type
	if first.ID() == arrow.FIXED_SIZE_BINARY ||
		isString(first) && slices.ContainsFunc(args, func(e *Expr) bool { return familyOf(e.Type) == text && !isString(e.Type) }) {
		return binaryType
	}
	return first
}

// onRows declares a function that gives text, by a kernel that goes through the rows.
func onRows(loop func(c *call, r *row) error, parameters []parameter) binding {
	return func(op string, args []*Expr) (*Expr, error) {
		if err := accept(args, parameters...); err != nil {
			return nil, err
		}
		t := resultText(args)
		return (&Expr{Type: t, op: op, args: args, scalars: true, slow: true, newKernel: func() kernel {
			r := &row{runes: isString(t)}
			return func(c *call) error {
				r.args = c.inputs
				return loop(c, r)
			}
		}}).seal(), nil
	}
}

// slicing declares a function that gives a part of its first argument, s, which is not copied.
func slicing(cut cutter, parameters ...parameter) binding { return onRows(cut.run, parameters) }

type cutter func(s []byte, r *row) (from, to int)

func (cut cutter) run(c *call, r *row) error {
	v := c.inputs[0]
	c.out.MakeRanges(c.n, v.Data)
	for i, start := range v.Starts[:c.n] {
		var from, to int
		if r.at = i; c.counts(i) {
			from, to = cut(v.Data[start:v.Ends[i]], r)
		}
		c.out.Starts[i], c.out.Ends[i] = start+uint32(from), start+uint32(to)
	}
	return nil
}

// building declares a function that appends its result to out.Data, having made room for it with Grow.
func building(build builder, parameters ...parameter) binding { return onRows(build.run, parameters) }

type builder func(out *batch.Vector, r *row) ([]byte, error)

func (build builder) run(c *call, r *row) error {
	c.out.StartText(c.n)
	for r.at = range c.counting(c.mask()).Marked() {
		data, err := build(c.out, r)
		if err != nil {
			return err
		}
		c.out.EndText(r.at, data)
	}
	return nil
}
