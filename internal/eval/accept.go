package eval

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
)

// A parameter is what a function takes in one place.
type parameter struct {
	wants   string
	convert func(*Expr) *Expr // to what the function computes on; nil if the type will not do
}

var (
	aText = parameter{"a string", func(e *Expr) *Expr {
		e = orNullOf(e, stringType)
		return only(familyOf(e.Type) == text, e)
	}}
	anInteger = parameter{"an integer", func(e *Expr) *Expr {
		if e = adapt(e, int64Type); e.Type.ID() == arrow.UINT64 {
			return Widen(e, int64Type)
		}
		return only(arrow.IsInteger(e.Type.ID()), e)
	}}
	aNumber = parameter{"a number", func(e *Expr) *Expr {
		e = orNullOf(e, int64Type)
		return only(isNumber(e.Type), e)
	}}
	aFloat = parameter{"a number", func(e *Expr) *Expr {
		if e = aNumber.convert(e); e == nil {
			return nil
		}
		return toFloat(e)
	}}
	someBits = parameter{"an integer", func(e *Expr) *Expr {
		e = orNullOf(e, int64Type)
		return only(arrow.IsInteger(e.Type.ID()), e)
	}}
	aTime = parameter{"a timestamp, a date or a time of day", func(e *Expr) *Expr {
		e = orNullOf(e, arrow.FixedWidthTypes.Date32)
		return only(familyOf(e.Type) == instant || familyOf(e.Type) == timeOfDay, e)
	}}
	anInstant = parameter{"a date or a timestamp", func(e *Expr) *Expr {
		e = orNullOf(e, arrow.FixedWidthTypes.Date32)
		return only(familyOf(e.Type) == instant, e)
	}}
)

func only(suits bool, e *Expr) *Expr {
	if !suits {
		return nil
	}
	return e
}

// orNullOf gives e the type t if it has none.
func orNullOf(e *Expr, t arrow.DataType) *Expr {
	if e.Type.ID() == arrow.NULL {
		return nullOf(t, e)
	}
	return e
}

// accept converts each argument for its parameter. The last parameter is also for any further ones.
func accept(args []*Expr, parameters ...parameter) error {
	for i, arg := range args {
		p := parameters[min(i, len(parameters)-1)]
		if args[i] = p.convert(arg); args[i] == nil {
			return fmt.Errorf("%s has the type %s, and must be %s", arg, arg.Type, p.wants)
		}
	}
	return nil
}
