package structs

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/govalue"
)

// A Decoder copies the rows of batches into values of type T. Its zero value is ready.
type Decoder[T any] struct {
	schema *arrow.Schema
	whole  bool // a T is a row, and not the value of its only column
	decode decode
	done   int64 // rows
	rows   []int
	cells  govalue.Cells
}

// A decode sets each cell, which is zero, to the value in the row at the same place.
type decode func(a arrow.Array, rows []int, cells govalue.Cells) error

// Decode fills dst, which must be zero, from a row of a batch on.
// It returns how many rows it has filled, which are those before the first that fails.
func (d *Decoder[T]) Decode(dst []T, record arrow.RecordBatch, from int) (int, error) {
	if schema := record.Schema(); schema != d.schema && !schema.Equal(d.schema) {
		if err := d.bind(schema); err != nil {
			return 0, fmt.Errorf("%w: %w", batch.ErrInvalidPlan, err)
		}
	}
	var column arrow.Array
	if d.whole {
		column = array.RecordToStructArray(record)
		defer column.Release()
	} else {
		column = record.Column(0)
	}
	err := d.fill(dst, column, from)
	if err == nil {
		d.done += int64(len(dst))
		return len(dst), nil
	}
	clear(dst)
	for i := range dst {
		if err := d.fill(dst[i:i+1], column, from+i); err != nil {
			return i, fmt.Errorf("row %d: %w", d.done+int64(i), err)
		}
	}
	return 0, err // of a Scan method that has changed its mind
}

func (d *Decoder[T]) fill(dst []T, column arrow.Array, from int) error {
	d.cells.SetSlice(reflect.ValueOf(dst), batch.Selection{})
	return d.decode(column, countFrom(from, &d.rows, len(dst)), d.cells)
}

func (d *Decoder[T]) bind(schema *arrow.Schema) (err error) {
	t := reflect.TypeFor[T]()
	row := t
	if t.Kind() == reflect.Pointer {
		row = t.Elem()
	}
	d.schema = nil
	isMapColumn := schema.NumFields() == 1 && schema.Field(0).Type.ID() == arrow.MAP
	switch d.whole = isRecord(row) || row.Kind() == reflect.Map && !isMapColumn; {
	case d.whole:
		d.decode, err = newDecode(arrow.StructOf(schema.Fields()...), target{Type: t})
	case schema.NumFields() == 1:
		d.decode, err = newColumnDecode(schema.Field(0), target{Type: t}, "")
	default:
		err = fmt.Errorf("%v holds one column, and there are %d; use a struct", t, schema.NumFields())
	}
	if err == nil {
		d.schema = schema
	}
	return err
}

// newColumnDecode is newDecode, with errors that name a column, and the field if there is one.
func newColumnDecode(column arrow.Field, to target, field string) (decode, error) {
	named := func(err error) error {
		if err == nil {
			return nil
		}
		if field == "" {
			return fmt.Errorf("column %q: %w", column.Name, err)
		}
		return fmt.Errorf("column %q into field %s: %w", column.Name, field, err)
	}
	values, err := newDecode(column.Type, to)
	return func(a arrow.Array, rows []int, cells govalue.Cells) error { return named(values(a, rows, cells)) }, named(err)
}

// newDecode returns a decode for any rows, NULL or not.
func newDecode(from arrow.DataType, to target) (decode, error) {
	switch from := from.(type) {
	case arrow.ExtensionType:
		storage, err := newDecode(from.StorageType(), to)
		return func(a arrow.Array, rows []int, cells govalue.Cells) error {
			return storage(a.(array.ExtensionArray).Storage(), rows, cells)
		}, err
	case *arrow.DictionaryType:
		entries, err := newDecode(from.ValueType, to)
		return withoutNulls(decodeEntries(entries), to), err
	case *arrow.RunEndEncodedType:
		runs, err := newDecode(from.Encoded(), to)
		return decodeRuns(runs), err
	case arrow.UnionType:
		return decodeUnion(from, to)
	case *arrow.NullType:
		var kept []int
		return func(_ arrow.Array, rows []int, cells govalue.Cells) error {
			return setNulls(countFrom(0, &kept, len(rows)), cells, to)
		}, nil
	}
	values, err := decodeValues(from, to)
	return withoutNulls(values, to), err
}

// decodeValues returns a decode for rows that are not NULL, of which there is at least one.
func decodeValues(from arrow.DataType, to target) (values decode, err error) {
	own, isOwn := arrowValues[to.Type]
	switch id := from.ID(); {
	case to.depth > 2*maxDepth:
		return nil, errTooDeep
	case to.Kind() == reflect.Pointer:
		return decodePointers(from, to)
	case isSQLNull(to.Type):
		return decodeSQLNulls(from, to)
	case isScanner(to.Type) || to.Kind() == reflect.Interface && to.NumMethod() == 0:
		return decodeDynamic(from, to)
	case arrow.IsDecimal(id):
		values = decodeDecimals(from.(arrow.DecimalType), to)
	case isOwn && own == id:
		values = decodeOwn(id)
	case isOwn:
	case isTime(to.Type) || to.Type == durationType:
		values, err = decodeTimes(from, to)
	case id == arrow.BOOL && to.Kind() == reflect.Bool:
		values = decodeBools
	case arrow.IsInteger(id) || arrow.IsFloating(id) || id == arrow.FLOAT16:
		values = decodeNumbers(id, to)
	case batch.KindOf(from) == batch.Bytes && !batch.IsOpaque(from):
		values = decodeText(to)
	default:
		values, err = decodeNested(from, to)
	}
	if values == nil && err == nil {
		err = fmt.Errorf("%v cannot hold %s; use %v, or a Cast", to.Type, from, naturalType(from))
	}
	return values, err
}

func misfit(value any, to reflect.Type) error {
	return fmt.Errorf("%w: %v does not fit %v", batch.ErrOverflow, value, to)
}

// sized returns a slice of n elements, in the memory of one that is kept for that.
func sized[T any](kept *[]T, n int) []T {
	*kept = slices.Grow((*kept)[:0], n)[:n]
	return *kept
}

// countFrom is like sized, for consecutive numbers.
func countFrom(first int, kept *[]int, n int) []int {
	numbers := sized(kept, n)
	for i := range numbers {
		numbers[i] = first + i
	}
	return numbers
}
