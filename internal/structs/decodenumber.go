package structs

import (
	"math"
	"math/bits"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowfloat "github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/x448/float16"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/govalue"
)

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type number interface{ integer | float32 | float64 }

func decodeBools(a arrow.Array, rows []int, cells govalue.Cells) error {
	values, dst := a.(*array.Boolean), govalue.ViewCells[bool](cells)
	for i, row := range rows {
		*dst.At(i) = values.Value(row)
	}
	return nil
}

// decodeOwn copies values into Arrow's own type for them.
func decodeOwn(id arrow.Type) decode {
	switch id {
	case arrow.FLOAT16:
		return copyValues[arrowfloat.Num]
	case arrow.INTERVAL_DAY_TIME:
		return copyValues[arrow.DayTimeInterval]
	case arrow.INTERVAL_MONTH_DAY_NANO:
		return copyValues[arrow.MonthDayNanoInterval]
	case arrow.DATE32, arrow.TIME32, arrow.INTERVAL_MONTHS:
		return copyValues[int32]
	}
	return copyValues[int64]
}

func copyValues[T arrow.FixedWidthType](a arrow.Array, rows []int, cells govalue.Cells) error {
	values, dst := arrow.GetValues[T](a.Data(), 1), govalue.ViewCells[T](cells)
	for i, row := range rows {
		*dst.At(i) = values[row]
	}
	return nil
}

// decodeNumbers returns nil for types that do not go together. A float is never taken for an
// integer, which would work until the first value that is not whole.
func decodeNumbers(id arrow.Type, to target) decode {
	var keptIntegers []int64
	var keptFloats []float64
	switch kind := to.Kind(); {
	case id == arrow.INT64 && kind <= reflect.Int64 && isInteger(to.Type) && to.Size() == 8:
		return copyValues[int64]
	case id == arrow.FLOAT64 && kind == reflect.Float64:
		return copyValues[float64]
	case id == arrow.FLOAT32 && kind == reflect.Float32:
		return copyValues[float32]
	case arrow.IsInteger(id) && isInteger(to.Type):
		return func(a arrow.Array, rows []int, cells govalue.Cells) error {
			return storeIntegers(cells, integersAt(&keptIntegers, a, rows), id == arrow.UINT64, to.Type)
		}
	case arrow.IsInteger(id) && isFloat(to.Type):
		return func(a arrow.Array, rows []int, cells govalue.Cells) error {
			for _, value := range integersAt(&keptIntegers, a, rows) {
				size := uint64(value)
				if value < 0 && id != arrow.UINT64 {
					size = -size
				}
				if bits.Len64(size)-bits.TrailingZeros64(size) > 53 {
					return integerMisfit(value, id == arrow.UINT64, to.Type)
				}
			}
			return storeFloats(cells, numbersAt(sized(&keptFloats, len(rows)), a, rows), to.Type)
		}
	case isFloat(to.Type):
		return func(a arrow.Array, rows []int, cells govalue.Cells) error {
			return storeFloats(cells, numbersAt(sized(&keptFloats, len(rows)), a, rows), to.Type)
		}
	}
	return nil
}

// integersAt returns rows of an array of integers or times. A uint64 keeps its bits.
func integersAt(kept *[]int64, a arrow.Array, rows []int) []int64 {
	return numbersAt(sized(kept, len(rows)), a, rows)
}

func numbersAt[D int64 | float64](dst []D, a arrow.Array, rows []int) []D {
	if a.DataType().ID() == arrow.FLOAT16 {
		halves := arrow.GetValues[uint16](a.Data(), 1)
		for i, row := range rows {
			dst[i] = D(float16.Frombits(halves[row]).Float32())
		}
		return dst
	}
	return [...]func([]D, arrow.Array, []int) []D{
		batch.Int8: widen[int8, D], batch.Int16: widen[int16, D], batch.Int32: widen[int32, D], batch.Int64: widen[int64, D],
		batch.Uint8: widen[uint8, D], batch.Uint16: widen[uint16, D], batch.Uint32: widen[uint32, D], batch.Uint64: widen[uint64, D],
		batch.Float32: widen[float32, D], batch.Float64: widen[float64, D],
	}[batch.KindOf(a.DataType())](dst, a, rows)
}

func widen[S, D number](dst []D, a arrow.Array, rows []int) []D {
	values := arrow.GetValues[S](a.Data(), 1)
	for i, row := range rows {
		dst[i] = D(values[row])
	}
	return dst
}

// storeIntegers takes the values for uint64s if they are unsigned.
func storeIntegers(cells govalue.Cells, values []int64, unsigned bool, to reflect.Type) error {
	least, most := int64(math.MinInt64)>>(64-to.Bits()), int64(math.MaxInt64)>>(64-to.Bits())
	switch toUnsigned := to.Kind() >= reflect.Uint; {
	case toUnsigned && to.Size() < 8:
		least, most = 0, 2*most+1
	case toUnsigned != unsigned:
		least = 0
	}
	for _, value := range values {
		if value < least || value > most {
			return integerMisfit(value, unsigned, to)
		}
	}
	[...]func(govalue.Cells, []int64){1: narrow[int8], 2: narrow[int16], 4: narrow[int32], 8: narrow[int64]}[to.Size()](cells, values)
	return nil
}

func narrow[T integer](cells govalue.Cells, values []int64) {
	dst := govalue.ViewCells[T](cells)
	for i, value := range values {
		*dst.At(i) = T(value)
	}
}

func integerMisfit(value int64, unsigned bool, to reflect.Type) error {
	if unsigned {
		return misfit(uint64(value), to)
	}
	return misfit(value, to)
}

func storeFloats(cells govalue.Cells, values []float64, to reflect.Type) error {
	if to.Kind() == reflect.Float64 {
		dst := govalue.ViewCells[float64](cells)
		for i, value := range values {
			*dst.At(i) = value
		}
		return nil
	}
	dst := govalue.ViewCells[float32](cells)
	for i, value := range values {
		if float64(float32(value)) != value && !math.IsNaN(value) {
			return misfit(value, to)
		}
		*dst.At(i) = float32(value)
	}
	return nil
}
