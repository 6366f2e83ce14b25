package structs

import (
	"encoding"
	"fmt"
	"math/big"
	"reflect"
	"regexp"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/govalue"
)

// encodeDecimals takes Arrow's own types as unscaled digits, and any other by its text.
func encodeDecimals(from target) (arrow.DataType, encode, error) {
	id := arrow.DECIMAL128
	own, isOwn := arrowValues[from.Type]
	if arrow.IsDecimal(own) {
		id = own
	}
	most := map[arrow.Type]int32{arrow.DECIMAL32: 9, arrow.DECIMAL64: 18, arrow.DECIMAL128: 38, arrow.DECIMAL256: 76}[id]
	precision, scale := most, from.tag.scale
	if from.tag.decimal {
		precision = from.tag.precision
	}
	if precision < 1 || precision > most {
		return nil, nil, fmt.Errorf("a precision of %d is not from 1 to %d", precision, most)
	}
	typ, _ := arrow.NewDecimalType(id, precision, scale)
	switch {
	case own == arrow.DECIMAL32:
		return build(typ, fillUnscaled[decimal.Decimal32](typ))
	case own == arrow.DECIMAL64:
		return build(typ, fillUnscaled[decimal.Decimal64](typ))
	case own == arrow.DECIMAL128:
		return build(typ, fillUnscaled[decimal.Decimal128](typ))
	case own == arrow.DECIMAL256:
		return build(typ, fillUnscaled[decimal.Decimal256](typ))
	case isOwn || isTime(from.Type):
	case from.Kind() == reflect.String || isFloat(from.Type) || reflect.PointerTo(from.Type).Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return build(typ, func(b *building, cells govalue.Cells) error { return fillParsed(b, cells, typ) })
	}
	return nil, nil, fmt.Errorf("%v cannot have the tag of a decimal; decimal.Decimal64 holds unscaled digits", from.Type)
}

func fillUnscaled[T interface {
	decimal.DecimalTypes
	Abs() T
	Sign() int
	FitsInPrecision(int32) bool
	ToString(int32) string
}](typ arrow.DecimalType) func(*building, govalue.Cells) error {
	precision := typ.GetPrecision()
	return func(b *building, cells govalue.Cells) error {
		dst, values := addValues[T](b, b.rows), govalue.ViewCells[T](cells)
		for i := range dst {
			if p := values.At(i); p != nil {
				// FitsInPrecision passes the least value, which has no opposite.
				if dst[i] = *p; !dst[i].FitsInPrecision(precision) || dst[i].Abs().Sign() < 0 {
					return fmt.Errorf("%w: %s does not fit %s", batch.ErrOverflow, dst[i].ToString(typ.GetScale()), typ)
				}
			}
		}
		return nil
	}
}

// decimalText is a decimal or a fraction, and short enough to be read at once.
var decimalText = regexp.MustCompile(`^[-+]?(\d{0,200}\.?\d{0,200}([eE][-+]?\d{1,3})?|(0|[1-9]\d{0,200})/[1-9]\d{0,200})$`)

func fillParsed(b *building, cells govalue.Cells, typ arrow.DecimalType) error {
	var exact big.Rat
	power, limit := shift(big.NewRat(1, 1), typ.GetScale()), shift(big.NewRat(1, 1), typ.GetPrecision()).Num()
	dst := addValues[decimal128.Num](b, b.rows)
	for i := range dst {
		if cells.Absent(i) {
			continue
		}
		text, err := textOf(cells.Value(i))
		if err != nil {
			return err
		}
		parsed := decimalText.MatchString(text)
		if parsed {
			_, parsed = exact.SetString(text)
		}
		if !parsed {
			return fmt.Errorf("%w: %.80q is not a decimal", batch.ErrInvalidCast, text)
		}
		if exact.Mul(&exact, power); !exact.IsInt() || exact.Num().CmpAbs(limit) >= 0 {
			return fmt.Errorf("%w: %s does not fit %s", batch.ErrOverflow, text, typ)
		}
		dst[i] = decimal128.FromBigInt(exact.Num())
	}
	return nil
}

func textOf(v reflect.Value) (string, error) {
	switch {
	case v.Kind() == reflect.String:
		return v.String(), nil
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()), nil
	}
	text, err := v.Addr().Interface().(encoding.TextMarshaler).MarshalText()
	return string(text), err
}
