package structs

import (
	"fmt"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/govalue"
)

// This file has the decodes that only find where the values are, or where they go.

func decodeEntries(entries decode) decode {
	var kept []int
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		dictionary, codes := a.(*array.Dictionary), sized(&kept, len(rows))
		for i, row := range rows {
			if codes[i] = dictionary.GetValueIndex(row); uint(codes[i]) >= uint(dictionary.Dictionary().Len()) {
				return fmt.Errorf("%w: the index %d is not in the dictionary", batch.ErrCorrupt, codes[i])
			}
		}
		return entries(dictionary.Dictionary(), codes, cells)
	}
}

func decodeRuns(values decode) decode {
	var kept []int
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		encoded, runs := a.(*array.RunEndEncoded), sized(&kept, len(rows))
		for i, row := range rows {
			runs[i] = encoded.GetPhysicalIndex(row)
		}
		return values(encoded.Values(), runs, cells)
	}
}

// decodeUnion needs a target that can hold each member.
func decodeUnion(from arrow.UnionType, to target) (_ decode, err error) {
	members := make([]decode, from.NumFields())
	for i, member := range from.Fields() {
		if members[i], err = newColumnDecode(member, to, ""); err != nil {
			return nil, err
		}
	}
	var some govalue.Cells
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		union := a.(array.Union)
		memberRows, places := make([][]int, len(members)), make([][]int, len(members))
		for i, row := range rows {
			member := union.ChildID(row)
			if dense, ok := a.(*array.DenseUnion); ok {
				row = int(dense.ValueOffset(row))
			}
			memberRows[member], places[member] = append(memberRows[member], row), append(places[member], i)
		}
		for i, member := range members {
			some.SetSome(cells, places[i])
			if err := member(union.Field(i), memberRows[i], some); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// fresh returns n new variables of a slice type's elements, and makes them the cells.
func fresh(cells *govalue.Cells, slice reflect.Type, n int) reflect.Value {
	all := reflect.MakeSlice(slice, n, n)
	cells.SetSlice(all, batch.Selection{})
	return all
}

func decodePointers(from arrow.DataType, to target) (decode, error) {
	values, err := decodeValues(from, to.inner(to.Elem()))
	slice := reflect.SliceOf(to.Elem())
	var targets govalue.Cells
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		fresh(&targets, slice, len(rows))
		cells.PointTo(targets)
		return values(a, rows, targets)
	}, err
}

func decodeSQLNulls(from arrow.DataType, to target) (decode, error) {
	values, err := decodeValues(from, to.inner(to.Field(0).Type))
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		valid := govalue.ViewCells[bool](cells.Field(1))
		for i := range rows {
			*valid.At(i) = true
		}
		return values(a, rows, cells.Field(0))
	}, err
}

// decodeDynamic fills an interface, or calls a scanner, with values of their natural type.
func decodeDynamic(from arrow.DataType, to target) (decode, error) {
	natural := naturalType(from)
	values, err := decodeValues(from, to.inner(natural))
	var staged govalue.Cells
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		all := fresh(&staged, reflect.SliceOf(natural), len(rows))
		err := values(a, rows, staged)
		for i := 0; i < len(rows) && err == nil; i++ {
			if to.Kind() == reflect.Interface {
				cells.Value(i).Set(all.Index(i))
			} else {
				err = scan(cells, i, all.Index(i).Interface())
			}
		}
		return err
	}, err
}

func scan(cells govalue.Cells, i int, value any) error {
	if err := cells.Value(i).Addr().Interface().(scanner).Scan(value); err != nil {
		return fmt.Errorf("%w: %w", batch.ErrInvalidCast, err)
	}
	return nil
}

// naturalType returns the Go type that holds any value of an Arrow type. It is one of database/sql's where there is one.
func naturalType(t arrow.DataType) reflect.Type {
	switch id := t.ID(); {
	case id == arrow.BOOL:
		return reflect.TypeFor[bool]()
	case id == arrow.UINT64:
		return reflect.TypeFor[uint64]()
	case arrow.IsInteger(id):
		return reflect.TypeFor[int64]()
	case arrow.IsFloating(id) || id == arrow.FLOAT16:
		return reflect.TypeFor[float64]()
	case id == arrow.STRING || id == arrow.LARGE_STRING || id == arrow.STRING_VIEW || arrow.IsDecimal(id):
		return reflect.TypeFor[string]()
	case id == arrow.TIMESTAMP || id == arrow.DATE32 || id == arrow.DATE64:
		return timeType
	case id == arrow.DURATION || id == arrow.TIME32 || id == arrow.TIME64:
		return durationType
	case id == arrow.STRUCT:
		return reflect.TypeFor[map[string]any]()
	}
	for own, id := range arrowValues {
		if id == t.ID() {
			return own
		}
	}
	if _, isList := t.(arrow.ListLikeType); isList { // a map's entries too, whose keys Go may not be able to hash
		return reflect.TypeFor[[]any]()
	}
	return reflect.TypeFor[[]byte]()
}
