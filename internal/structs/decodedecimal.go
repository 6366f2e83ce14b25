package structs

import (
	"math"
	"math/big"
	"reflect"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/govalue"
)

// digits is a decimal without its point.
type digits struct {
	small int64
	large *big.Int // nil if small holds it
}

func digitsAt(a arrow.Array, row int) digits {
	switch a := a.(type) {
	case *array.Decimal32:
		return digits{small: int64(a.Value(row))}
	case *array.Decimal64:
		return digits{small: int64(a.Value(row))}
	case *array.Decimal128:
		value := a.Value(row)
		if small := int64(value.LowBits()); small>>63 == value.HighBits() {
			return digits{small: small}
		}
		return digits{large: value.BigInt()}
	}
	return digits{large: a.(*array.Decimal256).Value(row).BigInt()}
}

func (d digits) big() *big.Int {
	if d.large == nil {
		return big.NewInt(d.small)
	}
	return d.large
}

// rat returns the value at a scale.
func (d digits) rat(scale int32) *big.Rat { return shift(new(big.Rat).SetInt(d.big()), -scale) }

func (d digits) text(scale int32) string {
	if d.large == nil {
		return ast.DecimalText(strconv.FormatInt(d.small, 10), int(scale))
	}
	return ast.DecimalText(d.large.String(), int(scale))
}

// DecimalText returns a row of an array of decimals, with all its digits.
func DecimalText(a arrow.Array, row int) string {
	return digitsAt(a, row).text(a.DataType().(arrow.DecimalType).GetScale())
}

// shift multiplies r by a power of ten, and returns it.
func shift(r *big.Rat, places int32) *big.Rat {
	power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(places, -places))), nil))
	if places < 0 {
		return r.Quo(r, power)
	}
	return r.Mul(r, power)
}

// decodeDecimals returns nil for types that do not go together.
func decodeDecimals(from arrow.DecimalType, to target) decode {
	scale := from.GetScale()
	wanted := scale
	if to.tag.decimal {
		wanted = to.tag.scale
	}
	switch own, isOwn := arrowValues[to.Type]; {
	case own == arrow.DECIMAL128 && from.ID() == own && wanted == scale:
		return copyValues[decimal.Decimal128]
	case own == arrow.DECIMAL32:
		return decodeUnscaled(scale, wanted, 32, to, func(n *big.Int) int32 { return int32(n.Int64()) })
	case own == arrow.DECIMAL64:
		return decodeUnscaled(scale, wanted, 64, to, (*big.Int).Int64)
	case own == arrow.DECIMAL128:
		return decodeUnscaled(scale, wanted, 128, to, decimal128.FromBigInt)
	case own == arrow.DECIMAL256:
		return decodeUnscaled(scale, wanted, 256, to, decimal256.FromBigInt)
	case isOwn || to.Type == durationType:
	case to.Kind() == reflect.String:
		return decodeEach(scale, to, func(dst *string, d digits) bool { *dst = d.text(scale); return true })
	case to.Type == ratType:
		return decodeEach(scale, to, func(dst *big.Rat, d digits) bool { dst.Set(d.rat(scale)); return true })
	case to.Type == bigIntType && scale <= 0:
		return decodeEach(scale, to, func(dst *big.Int, d digits) bool { dst.Set(d.rat(scale).Num()); return true })
	case to.Kind() == reflect.Float64:
		return func(a arrow.Array, rows []int, cells govalue.Cells) error {
			return decodeNearest(a, rows, cells, scale, to)
		}
	case isInteger(to.Type) && scale <= 0:
		return decodeWhole(scale, to)
	}
	return nil
}

// decodeEach calls set for each value, which reports whether it fits.
func decodeEach[T any](scale int32, to target, set func(*T, digits) bool) decode {
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		dst := govalue.ViewCells[T](cells)
		for i, row := range rows {
			if d := digitsAt(a, row); !set(dst.At(i), d) {
				return misfit(d.text(scale), to.Type)
			}
		}
		return nil
	}
}

// decodeUnscaled gives the digits at another scale, as an integer of so many bits.
func decodeUnscaled[T any](scale, wanted int32, bits int, to target, convert func(*big.Int) T) decode {
	return decodeEach(scale, to, func(dst *T, d digits) bool {
		n := d.big()
		if wanted != scale {
			exact := d.rat(scale - wanted)
			if !exact.IsInt() {
				return false
			}
			n = exact.Num()
		}
		if n.BitLen() >= bits {
			return false
		}
		*dst = convert(n)
		return true
	})
}

// decodeNearest takes the nearest float for a decimal, if that float's shortest digits are the decimal.
func decodeNearest(a arrow.Array, rows []int, cells govalue.Cells, scale int32, to target) error {
	const sureDigits, exactPowers = 1e15, 22
	dst, power := govalue.ViewCells[float64](cells), math.Pow10(int(scale))
	for i, row := range rows {
		d := digitsAt(a, row)
		if d.large == nil && -sureDigits < d.small && d.small < sureDigits && 0 <= scale && scale <= exactPowers {
			*dst.At(i) = float64(d.small) / power
			continue
		}
		exact := d.rat(scale)
		*dst.At(i), _ = exact.Float64()
		if shortest, ok := new(big.Rat).SetString(strconv.FormatFloat(*dst.At(i), 'g', -1, 64)); !ok || shortest.Cmp(exact) != 0 {
			return misfit(d.text(scale), to.Type)
		}
	}
	return nil
}

func decodeWhole(scale int32, to target) decode {
	var kept []int64
	unsigned := to.Kind() >= reflect.Uint
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		values := sized(&kept, len(rows))
		for i, row := range rows {
			d := digitsAt(a, row)
			if values[i] = d.small; d.large == nil && scale == 0 && d.small >= 0 {
				continue
			}
			switch n := d.rat(scale).Num(); {
			case unsigned && n.IsUint64():
				values[i] = int64(n.Uint64())
			case !unsigned && n.IsInt64():
				values[i] = n.Int64()
			default:
				return misfit(n, to.Type)
			}
		}
		return storeIntegers(cells, values, unsigned, to.Type)
	}
}
