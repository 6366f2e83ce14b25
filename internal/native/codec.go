package native

import (
	"fmt"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/govalue"
)

// A Type is the type of a parameter or a result.
type Type struct {
	Arrow    arrow.DataType // what its values are in a vector; nil for a decimal that has not been declared
	Adopts   bool           // an argument that is a timestamp keeps its own unit and zone
	Nullable bool

	goType reflect.Type // without Null around it
	usable bool
}

// A Codec is a Go type, and the way between its values and vectors.
type Codec[T any] struct {
	Type
	open func(arrow.DataType) port[T]
}

// A port moves the values of one worker. The slices that it returns are valid until its next call.
type port[T any] interface {
	// read returns the next n rows of a flat vector. What it gives for a NULL is arbitrary.
	read(v *batch.Vector, from, n int) []T
	// start gives a vector n rows, which are then set in order, by filling in room and passing it to commit.
	start(out *batch.Vector, n int)
	room(out *batch.Vector, from, n int) []T
	// commit objects to no row that is NULL in out.
	commit(out *batch.Vector, from int, values []T) error
}

var (
	counted = map[reflect.Type]arrow.DataType{
		reflect.TypeFor[time.Duration](): arrow.FixedWidthTypes.Duration_ns,
		reflect.TypeFor[arrow.Date32]():  arrow.FixedWidthTypes.Date32,
	}

	timeType, decimalType = reflect.TypeFor[time.Time](), reflect.TypeFor[decimal128.Num]()
)

// CodecOf returns the codec of a type. If it has none, the signature that uses it says so.
func CodecOf[T any]() Codec[T] {
	t := reflect.TypeFor[T]()
	c := Codec[T]{Type{goType: t, usable: true}, func(t arrow.DataType) port[T] { return numbers[T]{batch.KindOf(t)} }}
	switch kind := t.Kind(); {
	case counted[t] != nil:
		c.Arrow = counted[t]
	case t == timeType:
		c.Arrow, c.Adopts, c.open = arrow.FixedWidthTypes.Timestamp_us, true, retyping[T](newTimes)
	case t == decimalType:
		c.open = retyping[T](newDecimals)
	case NumberType(t) != nil:
		c.Arrow = NumberType(t)
	case kind == reflect.Bool:
		c.Arrow, c.open = arrow.FixedWidthTypes.Boolean, retyping[T](newBools)
	case kind == reflect.String:
		c.Arrow, c.open = arrow.BinaryTypes.String, retyping[T](newStrings)
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		c.Arrow, c.open = arrow.BinaryTypes.Binary, retyping[T](newBinaries)
	default:
		c.usable = false
	}
	return c
}

// declare settles the Arrow type, given the one that the user chose, or nil, and the name of the option for that.
func (t *Type) declare(chosen arrow.DataType, option string) error {
	switch {
	case !t.usable:
		return fmt.Errorf("the Go type %s is not supported: use an integer, a float, bool, string, []byte, "+
			"time.Time, time.Duration, arrow.Date32 or decimal128.Num, or expr.Null of one", t.goType)
	case chosen == nil && t.Arrow == nil:
		return fmt.Errorf("a %s has no scale of its own: give its type with expr.%s", t.goType, option)
	case chosen == nil:
		return nil
	case !t.holds(chosen):
		return fmt.Errorf("expr.%s: the Go type %s does not hold the values of %s", option, t.goType, chosen)
	}
	t.Arrow, t.Adopts = chosen, false
	return nil
}

func (t *Type) holds(chosen arrow.DataType) bool {
	switch id := chosen.ID(); {
	case t.goType == decimalType:
		return id == arrow.DECIMAL128
	case t.goType == timeType:
		return id == arrow.TIMESTAMP
	case t.Arrow.ID() == arrow.INT64 && (id == arrow.TIMESTAMP || id == arrow.DURATION):
		return true
	}
	return batch.SameType(t.Arrow, chosen)
}

// retyped is the port of a type whose underlying type is U.
type retyped[T, U any] struct{ port[U] }

func retyping[T, U any](open func(arrow.DataType) port[U]) func(arrow.DataType) port[T] {
	return func(t arrow.DataType) port[T] { return retyped[T, U]{open(t)} }
}

func (p retyped[T, U]) read(v *batch.Vector, from, n int) []T {
	return govalue.Retype[T](p.port.read(v, from, n))
}

func (p retyped[T, U]) room(out *batch.Vector, from, n int) []T {
	return govalue.Retype[T](p.port.room(out, from, n))
}

func (p retyped[T, U]) commit(out *batch.Vector, from int, values []T) error {
	return p.port.commit(out, from, govalue.Retype[U](values))
}
