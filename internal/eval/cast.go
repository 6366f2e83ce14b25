package eval

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
)

func bindCast(n *ast.Node, args []*Expr) (*Expr, error) {
	if n.Type == nil {
		return nil, errors.New("the type is nil")
	}
	e, err := castBetween(args[0].Type, batch.ValueType(n.Type))
	if err != nil {
		return nil, err
	}
	e.Type, e.op, e.form, e.args = batch.ValueType(n.Type), n.Op, n, args
	if e.detail = e.Type.String(); n.Op == "cast" {
		return e.seal(), nil
	}
	strict, newStrict := e.kernel, e.newKernel
	e.CanFail, e.kernel, e.newKernel = false, nil, func() kernel {
		convert := strict
		if convert == nil {
			convert = newStrict()
		}
		return func(c *call) error {
			c.lenient = true
			return convert(c)
		}
	}
	return e.seal(), nil
}

// convertTo is a cast, or a try_cast, that the text does not show.
func convertTo(op string, e *Expr, t arrow.DataType) (*Expr, error) {
	if batch.SameType(e.Type, t) {
		return e, nil
	}
	converted, err := bindCast(&ast.Node{Op: op, Type: t}, []*Expr{e})
	if err != nil {
		return nil, err
	}
	converted.op, converted.detail = "", op+converted.detail
	return fold(converted.seal()), nil
}

// castBetween returns the unsealed cast from one type to another.
func castBetween(declared, to arrow.DataType) (*Expr, error) {
	from := batch.StorageType(declared)
	if batch.SameType(declared, to) || batch.SameType(from, batch.StorageType(to)) {
		return &Expr{kernel: passOn}, nil
	}
	if err := checkType(to); err != nil {
		return nil, err
	}
	counted := func(t arrow.DataType) bool { // its values are numbers of some step
		f := familyOf(t)
		return f == instant || f == timeOfDay || f == duration || t.ID() == arrow.INTERVAL_MONTHS
	}
	switch a, b := familyOf(from), familyOf(to); {
	case a == null:
		return &Expr{seesNulls: true, kernel: func(c *call) error {
			c.out.MakeNulls(batch.KindOf(to), c.n)
			return nil
		}}, nil
	case a == text && b == text:
		return betweenTexts(from, to), nil
	case a == text && b != other && b != null:
		return fromText(to)
	case a != other && isString(to):
		return toText(from)
	case a == boolean && b == exact:
		up, down := ratio(int64Type, to)
		e := newScaling(to, down, up, halfAway, errCastRange)
		_, fits := e.wide(one)
		return &Expr{kernel: e.run, CanFail: !fits}, nil
	case (a == boolean || isNumber(from)) && b == float:
		return toFloats(from, to), nil
	case isNumber(from) && b == boolean:
		return &Expr{kernel: func(c *call) error {
			markZeros(c.out.MakeBits(c.n), c.inputs[0]).Not(c.n)
			return nil
		}}, nil
	case a == float && b == exact:
		return fromFloats(to), nil
	case a == instant && (b == instant || b == timeOfDay) && (from.ID() != arrow.TIMESTAMP || to.ID() != arrow.TIMESTAMP):
		return byLocalTime(from, to)
	case a == b && (a == exact || a == duration):
		return scaled(from, to, halfAway, errCastRange), nil
	case a == b && a != other:
		return scaled(from, to, downward, errCastRange), nil
	case arrow.IsInteger(from.ID()) && counted(to) && to.ID() != arrow.DATE64 || counted(from) && arrow.IsInteger(to.ID()):
		return newScaling(to, one, one, halfAway, errCastRange).from(from), nil
	}
	return nil, fmt.Errorf("%s cannot be cast to %s", declared, to)
}

// byLocalTime casts between a date and a timestamp, or to a time of day, in the timestamp's zone.
func byLocalTime(from, to arrow.DataType) (*Expr, error) {
	source, err := newClock(from)
	if err != nil {
		return nil, err
	}
	target, err := newClock(to)
	kind, isTime := batch.KindOf(to), familyOf(to) == timeOfDay
	_, least := target.ticks(source.lo/source.perDay.By-2, 0)
	_, greatest := target.ticks(source.hi/source.perDay.By+2, 0)
	return &Expr{slow: true, CanFail: !isTime && (!least || !greatest), newKernel: func() kernel {
		source, target := source, target
		return func(c *call) error {
			days, out := source.splitAll(c)
			for i, nanos := range out {
				var fits bool
				if isTime {
					out[i] = nanos / target.tick
				} else if out[i], fits = target.join(days[i], 0); !fits {
					c.reject(i, errCastRange)
				}
			}
			c.out.SetIntegers(kind, out)
			return nil
		}
	}}, err
}
