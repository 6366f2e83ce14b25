package eval

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/kernels"
)

// A formatter appends the text of a row of a flat vector, which a cast reads back as the same value.
type formatter func(dst []byte, v *batch.Vector, row int) []byte

// formatterOf returns one worker's formatter of a type, or nil, and the most bytes that it appends.
func formatterOf(t arrow.DataType) (format formatter, most int) {
	const room = 64
	switch familyOf(t) {
	case boolean:
		return func(dst []byte, v *batch.Vector, row int) []byte { return strconv.AppendBool(dst, v.Bits().Has(row)) }, room
	case exact:
		scale := Scale(t)
		return func(dst []byte, v *batch.Vector, row int) []byte { return appendScaled(dst, v, row, scale) }, room + max(scale, -scale)
	case float:
		return appendFloat, room
	case instant:
		k, _ := newClock(t) // a zone that is unknown was refused, except for an error's text
		timestamp, _ := t.(*arrow.TimestampType)
		return func(dst []byte, v *batch.Vector, row int) []byte {
			return k.appendInstant(dst, v.WordAt(row), timestamp)
		}, room
	case timeOfDay:
		tick := int64(tick(t))
		return func(dst []byte, v *batch.Vector, row int) []byte {
			_, nanos := carry(0, v.WordAt(row)*tick)
			return appendTimeOfDay(dst, nanos)
		}, room
	case duration:
		unit := t.(*arrow.DurationType).Unit
		return func(dst []byte, v *batch.Vector, row int) []byte {
			if nanos, fits := kernels.Product(v.WordAt(row), int64(unit.Multiplier())).Int64(); fits {
				return append(dst, time.Duration(nanos).String()...)
			}
			return append(strconv.AppendInt(dst, v.WordAt(row), 10), unit.String()...)
		}, room
	}
	return nil, 0
}

// show returns a value as an error shows it.
func show(v *batch.Vector, row int, t arrow.DataType) string {
	const most = 100
	if v = v.Flat(); v.Const {
		row = 0
	}
	if format, _ := formatterOf(t); format != nil {
		return string(format(nil, v, row))
	}
	if familyOf(t) != text {
		return "of " + t.String()
	}
	value, more := v.At(row), ""
	if len(value) > most {
		value, more = value[:most], "…"
	}
	return (&ast.Node{Op: ast.Literal, Value: string(value) + more}).String()
}

func appendScaled(dst []byte, v *batch.Vector, row, scale int) []byte {
	start := len(dst)
	switch v.Kind {
	case batch.Int128:
		dst = v.Int128s()[row].Big().Append(dst, 10)
	case batch.Uint64:
		dst = appendUnsigned(dst, batch.Values[uint64](v)[row])
	default:
		value := v.WordAt(row)
		sign := value >> 63
		dst = appendUnsigned(append(dst, '-')[:start-int(sign)], uint64(value^sign-sign))
	}
	if scale == 0 {
		return dst
	}
	if dst[start] == '-' {
		start++
	}
	if scale < 0 || len(dst)-start <= scale {
		return append(dst[:start], ast.DecimalText(string(dst[start:]), scale)...)
	}
	point := len(dst) - scale
	dst = append(dst[:point+1], dst[point:]...)
	dst[point] = '.'
	return dst
}

// appendFloat writes the shortest digits, with a point or an exponent.
func appendFloat(dst []byte, v *batch.Vector, row int) []byte {
	var f float64
	if v.Kind == batch.Float32 {
		f = float64(batch.Values[float32](v)[row])
	} else {
		f = batch.Values[float64](v)[row]
	}
	start, width := len(dst), 8*v.Kind.Width()
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case size != 0 && size < 1e-4 || size >= 1e16:
		return strconv.AppendFloat(dst, f, 'e', -1, width)
	}
	if dst = strconv.AppendFloat(dst, f, 'f', -1, width); bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

// appendInstant writes a date; for a timestamp also the time, and if it has a zone the offset.
func (k *clock) appendInstant(dst []byte, ticks int64, t *arrow.TimestampType) []byte {
	days, nanos := k.split(ticks)
	d := civil(days)
	if d.year < 0 {
		dst, d.year = append(dst, '-'), -d.year
	}
	if d.year > 9999 {
		dst = strconv.AppendInt(dst, d.year/10000, 10)
	}
	year := uint32(d.year % 10000)
	if dst = appendTriple(appendPair(dst, int64(year/100)), year%100, uint32(d.month), uint32(d.day), '-'); t == nil {
		return dst
	}
	if dst = appendTimeOfDay(append(dst, ' '), nanos); t.TimeZone == "" {
		return dst
	}
	sign, offset := byte('+'), k.offsetOf(ticks)
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = appendPair(append(dst, sign), offset/3600)
	for unit := int64(60); unit > 0 && offset%(60*unit) != 0; unit /= 60 {
		dst = appendPair(append(dst, ':'), offset/unit%60)
	}
	return dst
}

func appendTimeOfDay(dst []byte, nanos int64) []byte {
	seconds, fraction := uint32(nanos/second), uint32(nanos%second)
	if dst = appendTriple(dst, seconds/3600, seconds/60%60, seconds%60, ':'); fraction == 0 {
		return dst
	}
	dst = binary.LittleEndian.AppendUint64(append(dst, '.', byte('0'+fraction/1e8)), eightDigits(uint64(fraction%1e8))|zeroDigits)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

const zeroDigits = 0x3030303030303030

// eightDigits returns the digits of a number below 10^8, one in each byte, from the lowest byte on.
func eightDigits(n uint64) uint64 {
	n = n/1e4 | n%1e4<<32
	high := n * 10486 >> 20 & 0x0000007f0000007f // each half divided by 100
	n = high | (n-100*high)<<16
	high = n * 103 >> 10 & 0x000f000f000f000f
	return high | (n-10*high)<<8
}

// appendUnsigned is [strconv.AppendUint] without a branch for each digit.
func appendUnsigned(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return binary.LittleEndian.AppendUint64(appendUnsigned(dst, n/1e8), eightDigits(n%1e8)|zeroDigits)
	}
	digits := eightDigits(n)
	zeros := bits.TrailingZeros64(digits|1<<56) / 8
	return binary.LittleEndian.AppendUint64(dst, (digits|zeroDigits)>>(8*zeros))[:len(dst)+8-zeros]
}

// appendTriple writes three pairs of digits, with a separator between them.
func appendTriple(dst []byte, a, b, c uint32, separator byte) []byte {
	pairs := uint64(a) | uint64(b)<<24 | uint64(c)<<48
	tens := pairs * 103 >> 10 & 0x000f00000f00000f // each pair divided by 10
	return binary.LittleEndian.AppendUint64(dst, tens|(pairs-10*tens)<<8|0x3030003030003030|uint64(separator)*0x010000010000)
}

func appendPair(dst []byte, n int64) []byte { return append(dst, '0'+byte(n)/10, '0'+byte(n)%10) }
