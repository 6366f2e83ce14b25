package eval

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/x448/float16"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/kernels"
)

func bindCast(n *ast.Node, args []*Expr) (*Expr, error) {
	if n.Type == nil {
		return nil, errors.New("the type is nil")
	}
	e, err := conversion(storage(args[0].Type), batch.ValueType(n.Type), args[0].Type)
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

// storage returns the type that an extension holds its values in, and any other type as it is.
func storage(t arrow.DataType) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return storage(extension.StorageType())
	}
	return t
}

// checkTarget refuses a type that Arrow does not allow.
func checkTarget(t arrow.DataType) error {
	bad := false
	switch t := t.(type) {
	case arrow.DecimalType:
		digits := map[arrow.Type]int32{arrow.DECIMAL32: 9, arrow.DECIMAL64: 18, arrow.DECIMAL128: MaxDigits}[t.ID()]
		bad = t.GetPrecision() < 1 || t.GetPrecision() > digits || t.GetScale() > MaxDigits || t.GetScale() < -MaxDigits
	case *arrow.FixedSizeBinaryType:
		bad = t.ByteWidth < 0
	case *arrow.Time32Type:
		bad = t.Unit != arrow.Second && t.Unit != arrow.Millisecond
	case *arrow.Time64Type:
		bad = t.Unit != arrow.Microsecond && t.Unit != arrow.Nanosecond
	}
	if bad {
		return fmt.Errorf("nothing can be cast to %s", t)
	}
	return nil
}

// conversion returns the unsealed cast from a type, which is stored as from.
func conversion(from, to, declared arrow.DataType) (*Expr, error) {
	if batch.SameType(declared, to) || batch.SameType(from, storage(to)) {
		return &Expr{kernel: passOn}, nil
	}
	if err := checkTarget(to); err != nil {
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
	return &Expr{slow: true, CanFail: !isTime && !(least && greatest), newKernel: func() kernel {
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

func toFloats(from, to arrow.DataType) *Expr {
	scale, bits := Scale(from), bitWidth(to)
	narrows := IsFloat(from) && bitWidth(from) > bits || IsExact(from) && precision(from)-scale > map[int]int{16: 4, 32: 38, 64: 308}[bits]
	return &Expr{CanFail: narrows, slow: bits < 64, kernel: func(c *call) error {
		v := c.inputs[0]
		if v.Kind == batch.Bool {
			v = c.spare()
			v.SetIntegers(batch.Int64, c.inputs[0].Word(0))
		}
		floatsOf(c.floats(bits), v, scale)
		c.settleFloats(bits)
		return nil
	}}
}

// floats returns room for results in float64, which settleFloats then rounds to so many bits.
func (c *call) floats(bits int) []float64 {
	if bits == 64 {
		return batch.Make[float64](c.out, batch.Float64, c.n)
	}
	return batch.View[float64](batch.Scratch(c.arena, &c.more, c.n))
}

func (c *call) settleFloats(bits int) {
	if bits == 64 {
		return
	}
	out := batch.Make[float32](c.out, batch.Float32, c.n)
	for i, f := range batch.View[float64](c.more) {
		if out[i] = float32(f); bits == 16 {
			out[i] = float16.Fromfloat32(out[i]).Float32()
		}
		if math.Abs(float64(out[i])) > math.MaxFloat32 && !math.IsInf(f, 0) {
			c.reject(i, errCastRange)
		}
	}
}

// fromFloats rounds floats to an exact type: to a decimal by their shortest digits, as a literal is read.
func fromFloats(to arrow.DataType) *Expr {
	kind, scale, decimal := batch.KindOf(to), Scale(to), isDecimal(to)
	lo, hi := Limits(to)
	return &Expr{CanFail: true, slow: true, kernel: func(c *call) error {
		floats, bits := c.inputs[0].Float64s(), 8*c.inputs[0].Kind.Width()
		// A product is good enough unless it is this near to a tie, for its size.
		power, doubt := math.Pow10(scale), 0x1p-50
		if !decimal {
			doubt = 0
		} else if bits == 32 {
			doubt = 0x1p-22
		}
		out := c.wide()
		for i, f := range floats {
			x := f * power
			rounded := math.Round(x)
			var err error
			if size := math.Abs(x); size < 0x1p62 && (doubt == 0 || 0.5-math.Abs(x-rounded) > doubt*size) {
				out[i] = kernels.Wide(int64(rounded))
			} else if digits := [32]byte{}; decimal {
				out[i], err = parseScaled(strconv.AppendFloat(digits[:0], f, 'e', -1, bits), scale)
			} else {
				out[i], err = parseScaled(strconv.AppendFloat(digits[:0], f, 'e', 20, 64), 0)
			}
			if err != nil || !within(out[i], lo, hi) {
				c.reject(i, errCastRange)
			}
		}
		c.settleWide(kind)
		return nil
	}}
}
