package schema

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/parquet-go/parquet-go/format"

	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
)

// maxFixedWidth limits a FIXED_LEN_BYTE_ARRAY, whose every NULL takes that much in Arrow.
const maxFixedWidth = 1 << 20

const maxDecimalDigits = 76

var plain = map[format.Type]struct {
	width int
	arrow arrow.DataType
}{
	format.Boolean:   {0, arrow.FixedWidthTypes.Boolean},
	format.Int32:     {4, arrow.PrimitiveTypes.Int32},
	format.Int64:     {8, arrow.PrimitiveTypes.Int64},
	format.Int96:     {12, &arrow.TimestampType{Unit: arrow.Microsecond}}, // nanoseconds end in 2262
	format.Float:     {4, arrow.PrimitiveTypes.Float32},
	format.Double:    {8, arrow.PrimitiveTypes.Float64},
	format.ByteArray: {0, arrow.BinaryTypes.Binary},
}

type integer struct {
	stored format.Type
	bits   int
	signed bool
}

var integers = map[integer]arrow.DataType{
	{format.Int32, 8, true}: arrow.PrimitiveTypes.Int8, {format.Int32, 8, false}: arrow.PrimitiveTypes.Uint8,
	{format.Int32, 16, true}: arrow.PrimitiveTypes.Int16, {format.Int32, 16, false}: arrow.PrimitiveTypes.Uint16,
	{format.Int32, 32, true}: arrow.PrimitiveTypes.Int32, {format.Int32, 32, false}: arrow.PrimitiveTypes.Uint32,
	{format.Int64, 64, true}: arrow.PrimitiveTypes.Int64, {format.Int64, 64, false}: arrow.PrimitiveTypes.Uint64,
}

// arrowType sets the leaf's width, and returns its type. That is the stored one if the logical
// type is unknown, or is not one that the stored type can have.
func (l *Leaf) arrowType(length int) (arrow.DataType, error) {
	stored, known := plain[l.Type]
	switch {
	case known:
	case l.Type != format.FixedLenByteArray:
		return nil, meta.Corrupt("the physical type %d is unknown", l.Type)
	case length <= 0 || length > math.MaxInt32:
		return nil, meta.Corrupt("its values have a fixed length of %d", length)
	case length > maxFixedWidth:
		return nil, fmt.Errorf("%w: its values have a fixed length of %d bytes, and the limit is %d", errors.ErrUnsupported, length, maxFixedWidth)
	default:
		stored.width, stored.arrow = length, &arrow.FixedSizeBinaryType{ByteWidth: length}
	}
	if l.Width = stored.width; l.Logical.Kind == meta.Decimal {
		return l.decimalType()
	}
	if t := l.logicalType(); t != nil {
		return t, nil
	}
	if kind := l.Logical.Kind; kind != meta.None && (kind != meta.UUID && kind != meta.BSON || l.Type < format.ByteArray) {
		l.Logical = meta.Logical{Kind: meta.Other}
	}
	return stored.arrow, nil
}

func (l *Leaf) logicalType() arrow.DataType {
	kind, unit := l.Logical.Kind, l.Logical.Unit
	switch {
	case kind == meta.Null:
		return arrow.Null
	case kind == meta.Integer:
		return integers[integer{l.Type, l.Logical.Bits, l.Logical.Signed}]
	case l.Type == format.ByteArray && (kind == meta.String || kind == meta.Enum || kind == meta.JSON):
		return arrow.BinaryTypes.String
	case l.Type == format.FixedLenByteArray && kind == meta.Float16 && l.Width == 2:
		return arrow.FixedWidthTypes.Float16
	case l.Type == format.Int32 && kind == meta.Date:
		return arrow.FixedWidthTypes.Date32
	case l.Type == format.Int32 && kind == meta.Time && unit == arrow.Millisecond:
		return arrow.FixedWidthTypes.Time32ms
	case l.Type != format.Int64 || unit < arrow.Millisecond || unit > arrow.Nanosecond:
		return nil
	case kind == meta.Time && unit != arrow.Millisecond:
		return &arrow.Time64Type{Unit: unit}
	case kind == meta.Timestamp && l.Logical.UTC:
		return &arrow.TimestampType{Unit: unit, TimeZone: "UTC"}
	case kind == meta.Timestamp:
		return &arrow.TimestampType{Unit: unit}
	}
	return nil
}

func (l *Leaf) decimalType() (arrow.DataType, error) {
	precision, scale := l.Logical.Precision, l.Logical.Scale
	switch {
	case l.Type != format.Int32 && l.Type != format.Int64 && l.Type != format.ByteArray && l.Type != format.FixedLenByteArray:
		return nil, meta.Corrupt("a decimal is stored as %v", l.Type)
	case precision < 1 || scale < 0 || scale > precision || precision > decimal128.MaxPrecision && l.Type < format.ByteArray:
		return nil, meta.Corrupt("a decimal has the precision %d and the scale %d", precision, scale)
	case precision > maxDecimalDigits:
		return nil, fmt.Errorf("%w: a decimal has %d digits, and the limit is %d", errors.ErrUnsupported, precision, maxDecimalDigits)
	case precision > decimal128.MaxPrecision:
		return &arrow.Decimal256Type{Precision: int32(precision), Scale: int32(scale)}, nil
	}
	return &arrow.Decimal128Type{Precision: int32(precision), Scale: int32(scale)}, nil
}
