package eval

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/x448/float16"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/opaque"
	"github.com/volley-arrow/volley/kernels"
)

// A scalar is one value: a literal, or what a parameter is bound to.
type scalar struct {
	typ     arrow.DataType
	null    bool
	integer kernels.Int128 // also a boolean, a decimal's digits or a time's ticks
	float   float64
	text    string
}

func literal(value scalar, syntax *ast.Node) *Expr {
	detail := fmt.Sprint(value.typ, value.null, value.integer.Hi, value.integer.Lo, math.Float64bits(value.float), " ", value.text)
	return (&Expr{Type: value.typ, op: ast.Literal, detail: detail, value: value, leaf: syntax}).seal()
}

func scalarOf(n *ast.Node) (scalar, error) {
	switch n.Op {
	case ast.Literal:
		return goScalar(n.Value)
	case ast.Decimal:
		if value, ok := parseDecimal(n.Text); ok {
			return value, nil
		}
		return scalar{}, fmt.Errorf("%q is not a decimal of up to %d digits", n.Text, MaxDigits)
	case ast.Date:
		day, err := time.Parse(time.DateOnly, n.Text)
		if err != nil {
			return scalar{}, fmt.Errorf("%q is not a date such as 2006-01-02", n.Text)
		}
		return goScalar(arrow.Date32(day.Unix() / (24 * 60 * 60)))
	}
	return scalar{}, fmt.Errorf("%s is not a literal", ast.Printable(n.String()))
}

var goTypes = map[reflect.Kind]arrow.DataType{
	reflect.Int: int64Type, reflect.Int64: int64Type, reflect.Int32: arrow.PrimitiveTypes.Int32,
	reflect.Int16: arrow.PrimitiveTypes.Int16, reflect.Int8: arrow.PrimitiveTypes.Int8,
	reflect.Uint: uint64Type, reflect.Uint64: uint64Type, reflect.Uint32: arrow.PrimitiveTypes.Uint32,
	reflect.Uint16: arrow.PrimitiveTypes.Uint16, reflect.Uint8: arrow.PrimitiveTypes.Uint8,
	reflect.Float32: arrow.PrimitiveTypes.Float32, reflect.Float64: float64Type,
}

func goScalar(value any) (scalar, error) {
	switch v := value.(type) {
	case nil:
		return scalar{typ: arrow.Null, null: true}, nil
	case time.Time:
		return timeScalar(v)
	case time.Duration:
		return scalar{typ: arrow.FixedWidthTypes.Duration_ns, integer: kernels.Wide(v)}, nil
	case arrow.MonthDayNanoInterval:
		return scalar{typ: arrow.FixedWidthTypes.MonthDayNanoInterval, text: string(opaque.FixedRow(batch.View[byte]([]arrow.MonthDayNanoInterval{v})))}, nil
	case arrow.Date32:
		return scalar{typ: arrow.FixedWidthTypes.Date32, integer: kernels.Wide(v)}, nil
	case arrow.Date64:
		return scalar{typ: arrow.FixedWidthTypes.Date64, integer: kernels.Wide(v)}, nil
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Bool && v.Bool():
		return scalar{typ: boolType, integer: powersOfTen[0]}, nil
	case v.Kind() == reflect.Bool:
		return scalar{typ: boolType}, nil
	case v.Kind() == reflect.String && !utf8.ValidString(v.String()):
		return scalar{typ: arrow.BinaryTypes.Binary, text: v.String()}, nil
	case v.Kind() == reflect.String:
		return scalar{typ: arrow.BinaryTypes.String, text: v.String()}, nil
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return scalar{typ: arrow.BinaryTypes.Binary, text: string(v.Bytes())}, nil
	case goTypes[v.Kind()] == nil:
		return scalar{}, fmt.Errorf("a %T cannot be a value here", value)
	case v.CanInt():
		return scalar{typ: goTypes[v.Kind()], integer: kernels.Wide(v.Int())}, nil
	case v.CanUint():
		return scalar{typ: goTypes[v.Kind()], integer: kernels.Wide(v.Uint())}, nil
	default:
		return scalar{typ: goTypes[v.Kind()], float: v.Float()}, nil
	}
}

// timeScalar gives microseconds, or nanoseconds if the time needs them.
func timeScalar(t time.Time) (scalar, error) {
	nanos, _ := kernels.Product(t.Unix(), int64(time.Second)).Add(kernels.Wide(int64(t.Nanosecond())))
	exact := scalar{typ: arrow.FixedWidthTypes.Timestamp_ns, integer: nanos}
	for _, typ := range []arrow.DataType{arrow.FixedWidthTypes.Timestamp_us, exact.typ} {
		if value, ok := exact.as(typ); ok {
			return value, nil
		}
	}
	return scalar{}, fmt.Errorf("no timestamp type holds %v", t)
}

var decimalSyntax = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)$`)

func parseDecimal(digits string) (scalar, bool) {
	if len(digits) > 10*MaxDigits || !decimalSyntax.MatchString(digits) {
		return scalar{}, false
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	value, _ := new(big.Int).SetString(whole+fraction, 10)
	precision := max(len(new(big.Int).Abs(value).String()), len(fraction))
	if precision > MaxDigits {
		return scalar{}, false
	}
	num := decimal128.FromBigInt(value)
	return scalar{typ: DecimalType(precision, len(fraction)), integer: kernels.Int128{Lo: num.LowBits(), Hi: num.HighBits()}}, true
}

// asDecimal reads a number by its shortest digits.
func (s scalar) asDecimal() (scalar, bool) {
	switch {
	case s.null || isDecimal(s.typ):
		return s, true
	case IsExact(s.typ):
		return parseDecimal(s.integer.String())
	case IsFloat(s.typ):
		return parseDecimal(strconv.FormatFloat(s.float, 'f', -1, bitWidth(s.typ)))
	}
	return s, false
}

// as converts a scalar, if that loses nothing.
func (s scalar) as(t arrow.DataType) (scalar, bool) {
	from, to := familyOf(s.typ), familyOf(t)
	converted := s
	converted.typ = t
	switch {
	case s.null || s.typ == t || from == boolean && to == boolean:
		return converted, true
	case from == text && to == text:
		fixed, ok := t.(*arrow.FixedSizeBinaryType)
		return converted, (!ok || fixed.ByteWidth == len(s.text)) && (!isString(t) || utf8.ValidString(s.text))
	case from == text && (to == instant || to == timeOfDay):
		parsed, ok := parseTime(s.text, t)
		if !ok {
			return s, false
		}
		return parsed.as(t)
	case from == float && to == float:
		rounded := map[int]float64{16: float64(float16.Fromfloat32(float32(s.float)).Float32()), 32: float64(float32(s.float)), 64: s.float}
		return converted, rounded[bitWidth(t)] == s.float || math.IsNaN(s.float)
	case from == exact && to == float:
		f := scalar{typ: float64Type, float: Unscale(s.integer.Float64(), Scale(s.typ))}
		if back, ok := f.as(s.typ); !ok || back.integer != s.integer {
			return s, false
		}
		return f.as(t)
	case from == float && to == exact:
		digits, ok := s.asDecimal()
		if !isDecimal(t) { // an integer takes the float's true value, not its shortest digits
			digits, ok = parseDecimal(strconv.FormatFloat(s.float, 'f', 0, 64))
			ok = ok && s.float == math.Trunc(s.float)
		}
		if !ok {
			return s, false
		}
		return digits.as(t)
	case s.typ.ID() == arrow.INTERVAL_MONTH_DAY_NANO && t.ID() == arrow.INTERVAL_MONTHS:
		by := intervalAt(s.vector(), 0)
		return scalar{typ: t, integer: kernels.Wide(by.months)}, by == interval{months: by.months}
	case from != to || from == other:
		return s, false
	}
	up, down := ratio(s.typ, t)
	product, fits := s.integer.Mul(up)
	quotient, remainder := product.QuoRem(down)
	lo, hi := Limits(t)
	converted.integer = quotient
	return converted, fits && remainder == kernels.Int128{} && within(quotient, lo, hi)
}

// parseTime reads text as a time of t's family. Without an offset, it is in t's zone.
func parseTime(text string, t arrow.DataType) (scalar, bool) {
	if familyOf(t) == timeOfDay {
		nanos, ok := parseTimeOfDay([]byte(text))
		return scalar{typ: arrow.FixedWidthTypes.Time64ns, integer: kernels.Wide(nanos)}, ok
	}
	k, err := newClock(t)
	m, ok := parseMoment([]byte(text))
	if err != nil || !ok {
		return scalar{}, false
	}
	value, err := timeScalar(time.Unix(m.unix(&k), m.nanos%second))
	return value, err == nil
}

// Params holds the values of one run's parameters.
type Params map[string]*scalar

// Set gives a parameter of the given type the value of a literal.
func (p Params) Set(name string, t arrow.DataType, value *ast.Node) error {
	if value == nil {
		return fmt.Errorf("parameter %q is bound to the zero Expr", name)
	}
	given, err := scalarOf(value)
	if err != nil {
		return fmt.Errorf("parameter %q: %w", name, err)
	}
	if IsFloat(given.typ) && t.ID() == arrow.FLOAT32 && math.Abs(given.float) <= math.MaxFloat32 {
		given.float = float64(float32(given.float)) // as Go rounds a constant such as 0.1
	}
	converted, ok := given.as(t)
	if !ok {
		return fmt.Errorf("parameter %q has the type %s, which does not hold %s", name, t, value)
	}
	p[name] = &converted
	return nil
}
