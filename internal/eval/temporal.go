package eval

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// This file holds the arithmetic of dates, times and durations.

// unitOf returns the unit of a type, in which a date counts as microseconds.
func unitOf(t arrow.DataType) arrow.TimeUnit {
	if t, ok := t.(arrow.TemporalWithUnit); ok {
		return t.TimeUnit()
	}
	return arrow.Microsecond
}

// finerUnit returns the unit of a result: the finer of the operands', where a literal has the coarsest that holds it.
func finerUnit(a, b *Expr) (unit arrow.TimeUnit) {
	for _, e := range [2]*Expr{a, b} {
		own := unitOf(e.Type)
		for e.adapts() && own > arrow.Second {
			if _, ok := e.value.as(inUnit(e.Type, own-1)); !ok {
				break
			}
			own--
		}
		unit = max(unit, own)
	}
	return unit
}

// inUnit returns the timestamp type, or for what is no instant the duration type, that has the given unit.
func inUnit(t arrow.DataType, unit arrow.TimeUnit) arrow.DataType {
	if timestamp, ok := t.(*arrow.TimestampType); ok {
		return &arrow.TimestampType{Unit: unit, TimeZone: timestamp.TimeZone}
	} else if isDate(t) {
		return &arrow.TimestampType{Unit: unit}
	}
	return &arrow.DurationType{Unit: unit}
}

func bindTemporal(op string, a, b *Expr) (*Expr, error) {
	unknown := fmt.Errorf("there is no %s %s %s", a.Type, op, b.Type)
	if f := familyOf(b.Type); op == "+" && (f == instant || f == timeOfDay) || op == "*" && f == duration {
		a, b = b, a
	}
	additive := op == "+" || op == "-"
	if a = orNullOf(a, b.Type); additive {
		b = orNullOf(b, inUnit(arrow.Null, unitOf(a.Type)))
	}
	b = orNullOf(b, int64Type)
	ticks := func(t arrow.DataType, a, b *Expr) (*Expr, error) {
		k := operators[op]
		return (&Expr{Type: t, op: op, args: []*Expr{a, b}, CanFail: true, slow: k.divides, kernel: integerKernel(k, t, checked)}).seal(), nil
	}
	date32 := func(e *Expr) *Expr {
		e, _ = convertTo("cast", e, arrow.FixedWidthTypes.Date32) // from a date
		return e
	}
	switch left, right := familyOf(a.Type), familyOf(b.Type); {
	case left == instant && isInterval(b.Type) && additive:
		return addInterval(op, a, b)
	case isDate(a.Type) && arrow.IsInteger(b.Type.ID()) && additive:
		return ticks(arrow.FixedWidthTypes.Date32, date32(a), b)
	case isDate(a.Type) && isDate(b.Type) && op == "-":
		return ticks(int64Type, date32(a), date32(b))
	case left == duration && arrow.IsInteger(b.Type.ID()) && (op == "*" || op == "//"):
		return ticks(a.Type, a, b)
	case left == timeOfDay && right == duration && additive:
		return aroundTheClock(op, a, b), nil
	case left == instant && right == duration && additive, left == right && left != other && op == "-", left == duration && right == duration && op != "*":
		unit := finerUnit(a, b)
		a, b = Widen(a, inUnit(a.Type, unit)), Widen(b, inUnit(b.Type, unit))
		switch {
		case op == "/":
			return inFloats(op, a, b), nil
		case op == "//":
			return ticks(int64Type, a, b)
		case left == right:
			return ticks(&arrow.DurationType{Unit: unit}, a, b)
		}
		return ticks(a.Type, a, b)
	}
	return nil, unknown
}

// aroundTheClock moves a time of day by a duration, past midnight if need be.
func aroundTheClock(op string, a, b *Expr) *Expr {
	var t arrow.DataType = &arrow.Time64Type{Unit: finerUnit(a, b)}
	if unitOf(t) < arrow.Microsecond {
		t = &arrow.Time32Type{Unit: unitOf(t)}
	}
	kind, own, theirs, result, sign := batch.KindOf(t), int64(tick(a.Type)), int64(tick(b.Type)), int64(tick(t)), signOf(op)
	return (&Expr{Type: t, op: op, args: []*Expr{a, b}, slow: true, kernel: func(c *call) error {
		out, lengths := batch.Scratch(c.arena, &c.integers, c.n), c.inputs[1].Word(0)
		for i, ticks := range c.inputs[0].Word(0) {
			_, nanos := carry(0, ticks*own+sign*(lengths[i]%(day/theirs))*theirs)
			out[i] = nanos / result
		}
		c.out.SetIntegers(kind, out)
		return nil
	}}).seal()
}

func signOf(op string) int64 {
	if op == "-" {
		return -1
	}
	return 1
}
