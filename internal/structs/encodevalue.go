package structs

import (
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/float16"

	"github.com/volley-arrow/volley/batch"
)

var integerTypes = [2][9]arrow.DataType{
	{1: arrow.PrimitiveTypes.Int8, 2: arrow.PrimitiveTypes.Int16, 4: arrow.PrimitiveTypes.Int32, 8: arrow.PrimitiveTypes.Int64},
	{1: arrow.PrimitiveTypes.Uint8, 2: arrow.PrimitiveTypes.Uint16, 4: arrow.PrimitiveTypes.Uint32, 8: arrow.PrimitiveTypes.Uint64},
}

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
	case isInteger(from.Type) && from.Kind() < reflect.Uint:
		return encodeIntegers(integerTypes[0][from.Size()], from)
	case isInteger(from.Type):
		return encodeIntegers(integerTypes[1][from.Size()], from)
	case from.Kind() == reflect.Float32:
		return build(arrow.PrimitiveTypes.Float32, fillValues[float32])
	case from.Kind() == reflect.Float64:
		return build(arrow.PrimitiveTypes.Float64, fillValues[float64])
	case from.Kind() == reflect.Bool:
		return build(types.Boolean, fillBools)
	case from.Kind() == reflect.String:
		return build(arrow.BinaryTypes.String, fillText[string])
	case isBytes(from.Type) && from.Kind() == reflect.Slice:
		return build(arrow.BinaryTypes.Binary, func(b *building, cells batch.Cells) error {
			b.setNils(cells)
			return fillText[[]byte](b, cells)
		})
	case isBytes(from.Type) && from.Len() > 0:
		return build(&arrow.FixedSizeBinaryType{ByteWidth: from.Len()}, func(b *building, cells batch.Cells) error {
			return fillByteArrays(b, cells, from.Len())
		})
	}
	return nil, nil, fmt.Errorf(`%v has no Arrow type; the tag arrow:"-" leaves a field out`, from.Type)
}

func encodeIntegers(typ arrow.DataType, from target) (arrow.DataType, encode, error) {
	return build(typ, [...]func(*building, batch.Cells) error{1: fillValues[int8], 2: fillValues[int16], 4: fillValues[int32], 8: fillValues[int64]}[from.Size()])
}

func fillValues[T arrow.FixedWidthType](b *building, cells batch.Cells) error {
	dst, values := addValues[T](b, b.rows), batch.ViewCells[T](cells)
	for i := range dst {
		if p := values.At(i); p != nil {
			dst[i] = *p
		}
	}
	return nil
}

func fillBools(b *building, cells batch.Cells) error {
	dst, values := b.add(int(bitutil.BytesForBits(int64(b.rows)))), batch.ViewCells[bool](cells)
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

func fillText[T string | []byte](b *building, cells batch.Cells) error {
	offsets, values, size := addValues[int32](b, b.rows+1), batch.ViewCells[T](cells), 0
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

func fillByteArrays(b *building, cells batch.Cells, width int) error {
	dst := b.add(b.rows * width)
	for i := range b.rows {
		if !cells.Absent(i) {
			copy(dst[i*width:], cells.Value(i).Bytes())
		}
	}
	return nil
}

// encodeTimes takes a date or a time of day from the time's own zone, and drops what is finer than the type.
func encodeTimes(typ arrow.DataType) (arrow.DataType, encode, error) {
	if typ == nil {
		typ = arrow.FixedWidthTypes.Timestamp_ns
	}
	if batch.KindOf(typ) == batch.Int32 {
		return build(typ, func(b *building, cells batch.Cells) error { return fillTimes[int32](b, cells, typ) })
	}
	return build(typ, func(b *building, cells batch.Cells) error { return fillTimes[int64](b, cells, typ) })
}

func fillTimes[T int32 | int64](b *building, cells batch.Cells, typ arrow.DataType) error {
	const daySeconds = int64(day / time.Second)
	dst, values, id, tick := addValues[T](b, b.rows), batch.ViewCells[time.Time](cells), typ.ID(), tickOf(typ)
	perSecond := int64(time.Second / tick)
	for i := range dst {
		t := values.At(i)
		if t == nil {
			continue
		}
		seconds, nanos := t.Unix(), int64(t.Nanosecond())
		if id != arrow.TIMESTAMP {
			_, offset := t.Zone()
			seconds += int64(offset)
			ofDay := (seconds%daySeconds + daySeconds) % daySeconds
			if id == arrow.TIME32 || id == arrow.TIME64 {
				seconds = ofDay
			} else {
				seconds, nanos = seconds-ofDay, 0
			}
		}
		ticks, fits := seconds/daySeconds, true
		if id != arrow.DATE32 {
			ticks, fits = multiplyAdd(seconds, perSecond, nanos*perSecond/int64(time.Second))
		}
		if dst[i] = T(ticks); !fits || int64(dst[i]) != ticks {
			return fmt.Errorf(`%w: %v does not fit %s; use a nil *time.Time for none, or a tag such as arrow:",timestamp(us)"`, batch.ErrOverflow, *t, typ)
		}
	}
	return nil
}

// multiplyAdd returns a*b + c, for b and c that are not negative, and whether that fits.
func multiplyAdd(a, b, c int64) (int64, bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	low, carry := bits.Add64(low, uint64(c), 0)
	return int64(low), int64(high+carry)-a>>63&b == int64(low)>>63
}
