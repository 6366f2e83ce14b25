package eval

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// unify converts expressions to one type. Literals take that of the others, where that loses nothing.
func unify(args []*Expr) ([]*Expr, error) {
	if len(args) == 0 {
		return nil, errors.New("it needs at least one argument")
	}
	// The firmest types lead: of what is no literal, else of decimals and times.
	firmness := func(e *Expr) int {
		switch f := familyOf(e.Type); {
		case !e.adapts() && f != null:
			return 2
		case isDecimal(e.Type) || f == instant:
			return 1
		}
		return 0
	}
	t := arrow.Null
	unified := slices.Clone(args)
	for firm := 2; firm >= 0; firm-- {
		lead := t
		for i, e := range args {
			if firmness(e) != firm {
				continue
			}
			if lead.ID() != arrow.NULL {
				unified[i] = adapt(e, lead)
			}
			own := unified[i].Type
			if own.ID() != arrow.NULL && t.ID() != arrow.NULL && !batch.SameType(own, t) && !related(own, t) {
				return nil, fmt.Errorf("%s and %s have no common type", t, own)
			}
			t = Common(t, own)
		}
	}
	for i, e := range unified {
		unified[i] = Widen(e, t)
	}
	return unified, nil
}

// related reports whether two different types can be compared.
func related(a, b arrow.DataType) bool {
	return isNumber(a) && isNumber(b) || familyOf(a) == familyOf(b) && familyOf(a) != other
}

// Common returns a type for the values of two that can be compared.
func Common(a, b arrow.DataType) arrow.DataType {
	switch {
	case batch.SameType(a, b) || b.ID() == arrow.NULL:
		return a
	case a.ID() == arrow.NULL:
		return b
	case IsFloat(a) || IsFloat(b):
		return float64Type
	case familyOf(a) == text:
		if isString(a) && isString(b) {
			return stringType
		}
		return binaryType
	case isDate(a) && !isDate(b): // a date64 has finer steps than seconds, but only days for values
		return b
	case isDate(b) && !isDate(a):
		return a
	case !IsExact(a):
		if tick(b) < tick(a) {
			return b
		}
		return a
	case !isDecimal(a) && !isDecimal(b):
		holds := func(t, narrower arrow.DataType) bool {
			lo, hi := Limits(t)
			least, greatest := Limits(narrower)
			return within(least, lo, hi) && within(greatest, lo, hi)
		}
		for _, t := range []arrow.DataType{a, b, arrow.PrimitiveTypes.Int16, arrow.PrimitiveTypes.Int32, int64Type} {
			if holds(t, a) && holds(t, b) {
				return t
			}
		}
	}
	scale := max(Scale(a), Scale(b))
	return DecimalType(max(precision(a)-Scale(a), precision(b)-Scale(b))+scale, scale)
}
