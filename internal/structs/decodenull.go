package structs

import (
	"fmt"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/govalue"
)

// withoutNulls hands on the rows that are not NULL, so that what lies under a NULL is never looked at.
func withoutNulls(values decode, to target) decode {
	var keptRows, keptPlaces, keptNulls []int
	var some govalue.Cells
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		if len(rows) == 0 {
			return nil
		}
		if a.NullN() == 0 {
			return values(a, rows, cells)
		}
		valid, places, nulls := sized(&keptRows, len(rows)), sized(&keptPlaces, len(rows)), sized(&keptNulls, len(rows))
		n := partition(a.NullBitmapBytes(), a.Data().Offset(), rows, valid, places, nulls)
		if err := setNulls(nulls[:len(rows)-n], cells, to); err != nil || n == 0 {
			return err
		}
		some.SetSome(cells, places[:n])
		return values(a, valid[:n], some)
	}
}

// partition lists the rows whose bits are set, their places, and the places of the others. It returns the first count.
func partition(bits []byte, offset int, rows, valid, places, nulls []int) (n int) {
	for i, row := range rows {
		valid[n], places[n], nulls[i-n] = row, i, i
		bit := uint(offset + row)
		n += int(bits[bit/8] >> (bit % 8) & 1)
	}
	return n
}

// setNulls has nothing to write, since a NULL is the zero of each type that can hold one. A scanner is told.
func setNulls(places []int, cells govalue.Cells, to target) error {
	switch kind := to.Kind(); {
	case len(places) == 0 || isSQLNull(to.Type):
	case isScanner(to.Type):
		for _, place := range places {
			if err := scan(cells, place, nil); err != nil {
				return err
			}
		}
	case kind != reflect.Pointer && kind != reflect.Slice && kind != reflect.Map && kind != reflect.Interface:
		return fmt.Errorf("%w: %v cannot hold NULL; use *%[2]v or sql.Null[%[2]v]", batch.ErrInvalidCast, to.Type)
	}
	return nil
}
