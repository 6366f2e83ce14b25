package batch

import (
	"bytes"
	"cmp"
	"math"

	"github.com/volley-arrow/volley/kernels"
)

// A Direction says how one key orders rows. The zero Direction is ascending, with NULLs last.
type Direction struct{ Descending, NullsFirst bool }

// Reversed returns the opposite order, in which NULLs are at the other end too.
func (d Direction) Reversed() Direction { return Direction{!d.Descending, !d.NullsFirst} }

// Compare orders row i of the keys a and row j of the keys b, by as many as there are directions.
// The vectors must be flat. It changes nothing in them, so goroutines may share them.
func Compare(a []*Vector, i int, b []*Vector, j int, order []Direction) int {
	for k, d := range order {
		var result int
		switch x, y := a[k], b[k]; {
		case x.IsNull(i) || y.IsNull(j):
			if x.IsNull(i) == y.IsNull(j) {
				continue
			}
			if x.IsNull(i) == d.NullsFirst {
				return -1
			}
			return 1
		case x.Kind == Bytes:
			result = bytes.Compare(x.At(i), y.At(j))
		case x.Kind == Int128 || y.Kind == Int128:
			result = x.wideAt(i).Compare(y.wideAt(j))
		default:
			result = cmp.Compare(x.WordAt(i), y.WordAt(j))
		}
		if result != 0 && d.Descending {
			return -result
		} else if result != 0 {
			return result
		}
	}
	return 0
}

// WordAt returns the one word of a row of a flat vector, without encoding the others.
func (v *Vector) WordAt(row int) int64 {
	switch v.Kind {
	case Int64:
		return View[int64](v.Data)[row]
	case Int32:
		return int64(View[int32](v.Data)[row])
	case Float64:
		return kernels.FloatWord(View[float64](v.Data)[row])
	case Float32:
		return kernels.FloatWord(float64(View[float32](v.Data)[row]))
	case Uint64:
		return View[int64](v.Data)[row] ^ math.MinInt64
	case Uint32:
		return int64(View[uint32](v.Data)[row])
	case Int16:
		return int64(View[int16](v.Data)[row])
	case Uint16:
		return int64(View[uint16](v.Data)[row])
	case Int8:
		return int64(int8(v.Data[row]))
	case Uint8:
		return int64(v.Data[row])
	}
	return int64(v.Data[row>>3] >> (row & 7) & 1)
}

func (v *Vector) wideAt(row int) kernels.Int128 {
	if v.Kind == Int128 {
		return View[kernels.Int128](v.Data)[row]
	}
	return kernels.Wide(v.WordAt(row))
}

// OrderWords sets dst to a part of the listed values of a flat vector, as words that ascend as the
// values do. Rows that tie in all earlier parts are ordered by the next, while goesOn says so.
func (v *Vector) OrderWords(dst []int64, rows []int32, part int) {
	switch v.Kind {
	case Bytes:
		for i, row := range rows {
			dst[i] = kernels.TextOrderWord(v.Data, int(v.Starts[row])+part*kernels.StringWordBytes, int(v.Ends[row]))
		}
	case Int128:
		values := Values[kernels.Int128](v)
		for i, row := range rows {
			if dst[i] = values[row].Hi; part > 0 {
				dst[i] = int64(values[row].Lo) ^ math.MinInt64
			}
		}
	default:
		kernels.Gather(dst, v.Word(0), rows)
	}
}

// goesOn reports whether a value has a further part after the one that gave this word.
func (v *Vector) goesOn(word int64, part int) bool {
	return v.Kind == Bytes && word&0xff > kernels.StringWordBytes || v.Kind == Int128 && part == 0
}
