package eval

import (
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A comparison is a test for equality or for less, perhaps with its operands swapped or its result inverted.
type comparison struct{ equal, swap, invert bool }

var comparisons = map[string]comparison{
	"=": {equal: true}, "<>": {equal: true, invert: true},
	"<": {}, ">": {swap: true}, ">=": {invert: true}, "<=": {swap: true, invert: true},
}

func bindComparison(op string, args []*Expr) (*Expr, error) {
	a, b, err := Comparable(args[0], args[1])
	if err != nil {
		return nil, err
	}
	slow := batch.KindOf(a.Type) == batch.Bytes || IsFloat(a.Type) && !a.constant && !b.constant
	return (&Expr{Type: boolType, op: op, args: []*Expr{a, b}, kernel: comparisons[op].run, slow: slow}).seal(), nil
}

func (k comparison) run(c *call) error {
	a, b, out := c.inputs[0], c.inputs[1], c.out.MakeBits(c.n)
	if k.swap {
		a, b = b, a
	}
	switch {
	case b.Const && oneWord(a, b):
		word := wordOf(b)
		if k.equal {
			batch.InRange(out, a, word, word)
		} else {
			batch.InRange(out, a, word, math.MaxInt64)
			out.Not(c.n)
		}
	case a.Const && oneWord(a, b):
		word := wordOf(a)
		if k.equal {
			batch.InRange(out, b, word, word)
		} else {
			batch.InRange(out, b, math.MinInt64, word)
			out.Not(c.n)
		}
	case k.equal:
		batch.Equal(out, a, b)
	default:
		batch.Less(out, a, b)
	}
	if k.invert {
		out.Not(c.n)
	}
	return nil
}

func oneWord(a, b *batch.Vector) bool { return a.Kind.OneWord() && b.Kind.OneWord() }

// wordOf returns the word of a constant, without encoding each of its rows.
func wordOf(constant *batch.Vector) int64 {
	switch constant.Kind {
	case batch.Int32:
		return int64(batch.Values[int32](constant)[0])
	case batch.Float64:
		return kernels.FloatWord(batch.Values[float64](constant)[0])
	}
	return constant.Word(0)[0]
}

func bindBetween(_ string, args []*Expr) (*Expr, error) {
	above, err := bindComparison(">=", []*Expr{args[0], args[1]})
	if err != nil {
		return nil, err
	}
	below, err := bindComparison("<=", []*Expr{args[0], args[2]})
	if err != nil {
		return nil, err
	}
	return bindConnective("and", []*Expr{above, below})
}
