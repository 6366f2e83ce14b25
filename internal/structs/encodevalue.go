package structs

import (
	"fmt"
	"math"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/float16"

	"github.com/volley-arrow/volley/internal/govalue"
	"github.com/volley-arrow/volley/internal/native"
)

// encodeValues is newEncode for a type that is not nested.
func encodeValues(from target) (arrow.DataType, encode, error) {
	types := arrow.FixedWidthTypes
	switch own, isOwn := arrowValues[from.Type]; {
	case from.tag.decimal || arrow.IsDecimal(own):
		return encodeDecimals(from)
	case isTime(from.Type):
		return encodeTimes(from.tag.time)
	case from.tag.time != nil && from.tag.time.ID() == own:
		return encodeIntegers(from.tag.time, from)
	case from.tag.time != nil:
		return nil, nil, fmt.Errorf("%v cannot have the tag of a %s", from.Type, from.tag.time.Name())
	case own == arrow.DATE32:
		return encodeIntegers(types.Date32, from)
	case own == arrow.DATE64:
		return encodeIntegers(types.Date64, from)
	case own == arrow.INTERVAL_MONTHS:
		return encodeIntegers(types.MonthInterval, from)
	case own == arrow.INTERVAL_DAY_TIME:
		return build(types.DayTimeInterval, fillValues[arrow.DayTimeInterval])
	case own == arrow.INTERVAL_MONTH_DAY_NANO:
		return build(types.MonthDayNanoInterval, fillValues[arrow.MonthDayNanoInterval])
	case own == arrow.FLOAT16:
		return build(types.Float16, fillValues[float16.Num])
	case isOwn:
		return nil, nil, fmt.Errorf("%v has no unit; use time.Time or time.Duration", from.Type)
	case from.Type == durationType:
		return encodeIntegers(types.Duration_ns, from)
	case isInteger(from.Type):
		return encodeIntegers(native.NumberType(from.Type), from)
	case from.Kind() == reflect.Float32:
		return build(arrow.PrimitiveTypes.Float32, fillValues[float32])
	case from.Kind() == reflect.Float64:
		return build(arrow.PrimitiveTypes.Float64, fillValues[float64])
	case from.Kind() == reflect.Bool:
		return build(types.Boolean, fillBools)
	case from.Kind() == reflect.String:
		return build(arrow.BinaryTypes.String, fillText[string])
	case isBytes(from.Type) && from.Kind() == reflect.Slice:
		return build(arrow.BinaryTypes.Binary, func(b *building, cells govalue.Cells) error {
			b.setNils(cells)
			return fillText[[]byte](b, cells)
		})
	case isBytes(from.Type) && from.Len() > 0:
		return build(&arrow.FixedSizeBinaryType{ByteWidth: from.Len()}, func(b *building, cells govalue.Cells) error {
			return fillByteArrays(b, cells, from.Len())
		})
	}
	return nil, nil, fmt.Errorf(`%v has no Arrow type; the tag arrow:"-" leaves a field out`, from.Type)
}

func encodeIntegers(typ arrow.DataType, from target) (arrow.DataType, encode, error) {
	return build(typ, [...]func(*building, govalue.Cells) error{1: fillValues[int8], 2: fillValues[int16], 4: fillValues[int32], 8: fillValues[int64]}[from.Size()])
}

func fillValues[T arrow.FixedWidthType](b *building, cells govalue.Cells) error {
	dst, values := addValues[T](b, b.rows), govalue.ViewCells[T](cells)
	for i := range dst {
		if p := values.At(i); p != nil {
			dst[i] = *p
		}
	}
	return nil
}

func fillBools(b *building, cells govalue.Cells) error {
	dst, values := b.add(int(bitutil.BytesForBits(int64(b.rows)))), govalue.ViewCells[bool](cells)
	clear(dst)
	for i := range b.rows {
		var bit byte
		if p := values.At(i); p != nil && *p {
			bit = 1
		}
		dst[i/8] |= bit << (i % 8)
	}
	return nil
}

func fillText[T string | []byte](b *building, cells govalue.Cells) error {
	offsets, values, size := addValues[int32](b, b.rows+1), govalue.ViewCells[T](cells), 0
	offsets[0] = 0
	for i := range b.rows {
		if p := values.At(i); p != nil {
			if size += len(*p); size > math.MaxInt32 {
				return errTooLong
			}
		}
		offsets[i+1] = int32(size)
	}
	text := b.add(size)
	for i := range b.rows {
		if p := values.At(i); p != nil {
			copy(text[offsets[i]:], *p)
		}
	}
	return nil
}

func fillByteArrays(b *building, cells govalue.Cells, width int) error {
	dst := b.add(b.rows * width)
	for i := range b.rows {
		if !cells.Absent(i) {
			copy(dst[i*width:], cells.Value(i).Bytes())
		}
	}
	return nil
}
