package eval

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/kernels"
)

// This file holds the conversions that operands undergo without being asked.

// adapt gives e, if it is a literal, the type t where that loses nothing.
func adapt(e *Expr, t arrow.DataType) *Expr {
	if e.Type.ID() == arrow.NULL {
		return nullOf(t, e)
	}
	if !e.adapts() {
		return e
	}
	return literal(e.value.beside(t), e.leaf)
}

// adapts reports whether e is a literal as the user wrote it.
func (e *Expr) adapts() bool { return e.op == ast.Literal && !e.typed }

// nullOf gives a type to e, which has the type null.
func nullOf(t arrow.DataType, e *Expr) *Expr { return literal(scalar{typ: t, null: true}, e.syntax()) }

func asBool(e *Expr) (*Expr, error) {
	if e = adapt(e, boolType); familyOf(e.Type) != boolean {
		return nil, fmt.Errorf("%s has the type %s, and a condition must be boolean", e, e.Type)
	}
	return e, nil
}

// Comparable returns two expressions that compare, and hash, as a and b do. They cannot fail where those do not.
func Comparable(a, b *Expr) (*Expr, *Expr, error) {
	if a = adapt(a, b.Type); !a.adapts() || !batch.SameType(a.Type, b.Type) {
		b = adapt(b, a.Type)
	}
	left, right := familyOf(a.Type), familyOf(b.Type)
	switch {
	case batch.IsOpaque(a.Type) || batch.IsOpaque(b.Type):
	case left == other && batch.SameType(a.Type, b.Type):
		return a, b, nil
	case left == float && right == exact || left == exact && right == float:
		return toFloat(a), toFloat(b), nil
	case left != right || left == other:
	case left == exact || left == instant || left == timeOfDay || left == duration:
		up, down := ratio(a.Type, b.Type)
		mixed := (a.Type.ID() == arrow.UINT64) != (b.Type.ID() == arrow.UINT64)
		widen := func(e *Expr, factor kernels.Int128) *Expr {
			if factor == one && (!mixed || e.Type.ID() != arrow.UINT64) {
				return e
			}
			return rescale(e, DecimalType(MaxDigits, max(Scale(a.Type), Scale(b.Type))), factor, saturating)
		}
		return widen(a, up), widen(b, down), nil
	default:
		return a, b, nil
	}
	return nil, nil, fmt.Errorf("%s cannot be compared with %s", a.Type, b.Type)
}

// ratio returns what to multiply and divide a value of one type by, to have it in another of its family.
// One of the two is 1. A factor above 10^38 is given as the greatest Int128, which is as good.
func ratio(from, to arrow.DataType) (up, down kernels.Int128) {
	if familyOf(from) != exact {
		a, b := tick(from), tick(to)
		return kernels.Wide(max(a/b, 1)), kernels.Wide(max(b/a, 1))
	}
	return powerOfTen(Scale(to) - Scale(from)), powerOfTen(Scale(from) - Scale(to))
}

func powerOfTen(digits int) kernels.Int128 {
	if digits > MaxDigits {
		return kernels.MaxInt128
	}
	return powersOfTen[max(digits, 0)]
}

// rescale multiplies e by a positive factor, giving the type t.
func rescale(e *Expr, t arrow.DataType, factor kernels.Int128, policy excess) *Expr {
	multiply := integerKernel(operators["*"], t, policy)
	by := literal(scalar{typ: DecimalType(MaxDigits, 0), integer: factor}, nil)
	safe := policy == saturating || IsExact(t) && precision(e.Type)-Scale(e.Type) <= precision(t)-Scale(t)
	return (&Expr{Type: t, detail: fmt.Sprint("rescale", t, policy), args: []*Expr{e, by}, kernel: multiply, CanFail: !safe, ordered: true}).seal()
}

// Widen converts e to a type that [Common] gave for it.
func Widen(e *Expr, t arrow.DataType) *Expr {
	switch f := familyOf(t); {
	case batch.SameType(e.Type, t):
		return e
	case e.Type.ID() == arrow.NULL:
		return nullOf(t, e)
	case f == float:
		return toFloat64(e)
	case f == text:
		return (&Expr{Type: t, detail: t.String(), args: []*Expr{e}, kernel: passOn, ordered: true}).seal()
	}
	widened := scaled(e.Type, t, halfAway, errRange)
	widened.Type, widened.detail, widened.args, widened.ordered = t, fmt.Sprint("rescale", t), []*Expr{e}, true
	return fold(widened.seal())
}

// passOn is the kernel of a conversion that changes no value.
func passOn(c *call) error {
	c.out.Alias(c.inputs[0])
	return nil
}

// toFloat converts an integer or a decimal to float64, and leaves a float as it is.
func toFloat(e *Expr) *Expr {
	if IsFloat(e.Type) {
		return e
	}
	return toFloat64(e)
}

func toFloat64(e *Expr) *Expr {
	if e.Type.ID() == arrow.FLOAT64 {
		return e
	}
	scale := Scale(e.Type)
	return (&Expr{Type: float64Type, detail: "float", args: []*Expr{e}, ordered: true, kernel: func(c *call) error {
		floatsOf(batch.Make[float64](c.out, batch.Float64, c.n), c.inputs[0], scale)
		return nil
	}}).seal()
}

// floatsOf sets dst to the numbers of a flat vector, which have the given scale.
func floatsOf(dst []float64, v *batch.Vector, scale int) {
	if v.Kind == batch.Int128 {
		for i, value := range v.Int128s() {
			dst[i] = value.Float64()
		}
	} else {
		batch.Convert(dst, v)
	}
	switch power := math.Pow10(scale); {
	case scale > 0:
		for i, f := range dst {
			dst[i] = f / power
		}
	case scale < 0:
		for i, f := range dst {
			dst[i] = Unscale(f, scale)
		}
	}
}

// Unscale returns the value of a decimal's digits.
func Unscale(f float64, scale int) float64 {
	if scale < 0 {
		return f * math.Pow10(-scale)
	}
	return f / math.Pow10(scale)
}
