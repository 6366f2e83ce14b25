package ast

import (
	"fmt"
	"strings"

	"github.com/volley-arrow/volley/internal/native"
)

// An Agg is like an Expr, for a call of an aggregate.
type Agg struct {
	call Call
	name string
}

// A Call is an aggregate as it was written.
type Call struct {
	Op       string // "" in the zero Agg
	Args     []*Node
	Fraction *float64 // of a quantile
	Distinct bool
	Where    []*Node
	Native   *native.Aggregate // a user's; Op is then its stored name
}

// NewAgg returns an aggregate.
func NewAgg(call Call, name string) Agg { return Agg{call, name} }

// Call returns the call.
func (a Agg) Call() Call { return a.call }

// Name returns the name that the user gave, if any.
func (a Agg) Name() string { return a.name }

// String returns the call as SQL might have it.
func (c Call) String() string {
	var args []string
	for _, arg := range c.Args {
		args = append(args, arg.String())
	}
	if len(args) == 0 {
		args = append(args, "*")
	}
	if c.Fraction != nil {
		args = append(args, fmt.Sprint(*c.Fraction))
	}
	if c.Distinct {
		args[0] = "distinct " + args[0]
	}
	name := c.Op
	if c.Native != nil {
		name = c.Native.Name
	}
	text := name + "(" + strings.Join(args, ", ") + ")"
	switch len(c.Where) {
	case 0:
		return text
	case 1:
		return text + " filter (where " + c.Where[0].String() + ")"
	}
	return text + " filter (where " + (&Node{Op: "and", Args: c.Where}).String() + ")"
}
