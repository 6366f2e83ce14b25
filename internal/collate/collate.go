// Package collate defines the order of rows, for every operator that sorts, merges or checks one.
//
// [Compare] orders two rows, a [Comparer] a batch of pairs, and a [Sorter] sorts. All three
// go by the words of package batch, so they agree with hashing about NULL, NaN and -0.0.
package collate

import (
	"bytes"
	"cmp"
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A Direction says how one key orders rows. The zero Direction is ascending, with NULLs last.
type Direction struct{ Descending, NullsFirst bool }

// Reversed returns the opposite order, in which NULLs are at the other end too.
func (d Direction) Reversed() Direction { return Direction{!d.Descending, !d.NullsFirst} }

// Compare orders row i of the keys a and row j of the keys b, by as many as there are directions.
// The vectors must be flat. It changes nothing in them, so goroutines may share them.
func Compare(a []*batch.Vector, i int, b []*batch.Vector, j int, order []Direction) int {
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
		case x.Kind == batch.Bytes:
			result = bytes.Compare(x.At(i), y.At(j))
		case x.Kind == batch.Int128 || y.Kind == batch.Int128:
			result = wideAt(x, i).Compare(wideAt(y, j))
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

func wideAt(v *batch.Vector, row int) kernels.Int128 {
	if v.Kind == batch.Int128 {
		return batch.View[kernels.Int128](v.Data)[row]
	}
	return kernels.Wide(v.WordAt(row))
}

// wordsOf sets dst to a part of the listed values of a flat vector, as words that ascend as the
// values do. Rows that tie in all earlier parts are ordered by the next, while goesOn says so.
func wordsOf(dst []int64, v *batch.Vector, rows []int32, part int) {
	switch v.Kind {
	case batch.Bytes:
		for i, row := range rows {
			dst[i] = kernels.TextOrderWord(v.Data, int(v.Starts[row])+part*kernels.StringWordBytes, int(v.Ends[row]))
		}
	case batch.Int128:
		values := batch.Values[kernels.Int128](v)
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
func goesOn(v *batch.Vector, word int64, part int) bool {
	return v.Kind == batch.Bytes && word&0xff > kernels.StringWordBytes || v.Kind == batch.Int128 && part == 0
}
