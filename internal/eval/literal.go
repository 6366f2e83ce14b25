package eval

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/native"
	"github.com/volley-arrow/volley/internal/opaque"
	"github.com/volley-arrow/volley/kernels"
)

// This file reads the constants that users write.

// literal returns the expression of a value, which is shown as the given syntax.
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
		return goScalar(arrow.Date32(day.Unix() / daySeconds))
	}
	return scalar{}, fmt.Errorf("%s is not a literal", ast.Printable(n.String()))
}

// goScalar reads the Value of an [ast.Literal].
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
	v := reflect.ValueOf(value)
	switch number := native.NumberType(v.Type()); {
	case v.Kind() == reflect.Bool && v.Bool():
		return scalar{typ: boolType, integer: one}, nil
	case v.Kind() == reflect.Bool:
		return scalar{typ: boolType}, nil
	case v.Kind() == reflect.String && !utf8.ValidString(v.String()):
		return scalar{typ: binaryType, text: v.String()}, nil
	case v.Kind() == reflect.String:
		return scalar{typ: stringType, text: v.String()}, nil
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return scalar{typ: binaryType, text: string(v.Bytes())}, nil
	case number == nil:
		return scalar{}, fmt.Errorf("a %T cannot be a value here", value)
	case v.CanInt():
		return scalar{typ: number, integer: kernels.Wide(v.Int())}, nil
	case v.CanUint():
		return scalar{typ: number, integer: kernels.Wide(v.Uint())}, nil
	default:
		return scalar{typ: number, float: v.Float()}, nil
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
