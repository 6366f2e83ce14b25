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
	return (&Expr{Type: boolType, op: op, args: []*Expr{a, b}, kernel: comparisons[op].run, slow: slow, scalars: true}).seal(), nil
}

func (k comparison) run(c *call) error {
	k.mark(c, c.out.MakeBits(c.n), c.inputs[0], c.inputs[1])
	return nil
}

func (k comparison) mark(c *call, out kernels.Mask, a, b *batch.Vector) {
	if a.Const && !b.Const {
		a, b, k.swap = b, a, !k.swap
	}
	switch {
	case b.Const && oneWord(a, b):
		lo, hi := k.bounds(b.WordAt(0))
		batch.InRange(out, a, lo, hi)
		k.invert = k.invert && k.equal
	case b.Const && a.Kind == batch.Bytes && k.equal:
		out.Fill(a.Len)
		c.texts(a).KeepEqual(out, b.At(0))
	case b.Const && a.Kind == batch.Bytes: // a > b is not a <= b
		c.texts(a).Less(out, b.At(0), k.swap)
		k.invert = k.invert != k.swap
	case b.Const:
		k.markWide(out, a.Int128s(), b.Int128s()[0])
	case k.equal:
		batch.Equal(out, a, b)
	case k.swap:
		c.comparer.Less(out, b, a)
	default:
		c.comparer.Less(out, a, b)
	}
	if k.invert {
		out.Not(a.Len)
	}
}

func (k comparison) markWide(out kernels.Mask, values []kernels.Int128, constant kernels.Int128) {
	order := -1
	if k.equal {
		order = 0
	} else if k.swap {
		order = 1
	}
	clear(out)
	for i, value := range values {
		if value.Compare(constant) == order {
			out.Set(i)
		}
	}
}

// bounds returns the words that compare so with a constant, or for <> those that do not.
func (k comparison) bounds(word int64) (lo, hi int64) {
	switch {
	case k.equal:
		return word, word
	case k.swap && k.invert:
		return math.MinInt64, word
	case k.invert:
		return word, math.MaxInt64
	case k.swap && word < math.MaxInt64:
		return word + 1, math.MaxInt64
	case !k.swap && word > math.MinInt64:
		return math.MinInt64, word - 1
	}
	return 1, 0
}

func oneWord(a, b *batch.Vector) bool { return a.Kind.OneWord() && b.Kind.OneWord() }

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
