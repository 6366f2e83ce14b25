package structs

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/govalue"
)

// decodeNested returns nil for types that do not go together.
func decodeNested(from arrow.DataType, to target) (decode, error) {
	switch from := from.(type) {
	case *arrow.StructType:
		if isRecord(to.Type) {
			return decodeStructs(from, to)
		}
		if to.Kind() == reflect.Map && to.Key().Kind() == reflect.String {
			return decodeByName(from, to)
		}
	case arrow.ListLikeType:
		if to.Kind() == reflect.Slice || to.Kind() == reflect.Array {
			return decodeLists(from, to)
		}
		if entries, ok := from.(*arrow.MapType); ok && to.Kind() == reflect.Map {
			return decodeMaps(entries, to)
		}
	}
	return nil, nil
}

func decodeStructs(from *arrow.StructType, to target) (decode, error) {
	fields, err := fieldsOf(to.Type)
	if err != nil {
		return nil, err
	}
	columns, decodes := make([]int, len(fields)), make([]decode, len(fields))
	for i, f := range fields {
		if columns[i], err = f.find(from); err != nil {
			return nil, err
		}
		if decodes[i], err = newColumnDecode(from.Field(columns[i]), target{f.Type, f.tag, to.depth + 1}, f.Name); err != nil {
			return nil, err
		}
	}
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		for i, f := range fields {
			if err := decodes[i](a.(*array.Struct).Field(columns[i]), rows, f.of(cells)); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// find returns the column of the field's name. Without one in a tag, letter case and underscores need not match.
func (f field) find(columns *arrow.StructType) (int, error) {
	found := columns.FieldIndices(f.column)
	if len(found) == 0 && !f.named {
		for i, column := range columns.Fields() {
			if strings.EqualFold(strings.ReplaceAll(column.Name, "_", ""), strings.ReplaceAll(f.column, "_", "")) {
				found = append(found, i)
			}
		}
	}
	if len(found) == 1 {
		return found[0], nil
	}
	const listed = 20
	var names []string
	for _, column := range columns.Fields()[:min(columns.NumFields(), listed)] {
		names = append(names, fmt.Sprintf("%q", column.Name))
	}
	if columns.NumFields() > listed {
		names = append(names, "…")
	}
	problem := "no column"
	if len(found) > 1 {
		problem = "more than one column"
	}
	return 0, fmt.Errorf("%s %q for field %s, among %s", problem, f.column, f.Name, strings.Join(names, ", "))
}

// decodeByName makes a map of each struct.
func decodeByName(from *arrow.StructType, to target) (_ decode, err error) {
	decodes := make([]decode, from.NumFields())
	for i, column := range from.Fields() {
		if len(from.FieldIndices(column.Name)) > 1 {
			return nil, fmt.Errorf("%v cannot hold two columns named %q", to.Type, column.Name)
		}
		if decodes[i], err = newColumnDecode(column, to.inner(to.Elem()), ""); err != nil {
			return nil, err
		}
	}
	var staged govalue.Cells
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		for i := range rows {
			cells.Value(i).Set(reflect.MakeMapWithSize(to.Type, len(decodes)))
		}
		for j, column := range decodes {
			name, values := reflect.ValueOf(from.Field(j).Name).Convert(to.Key()), fresh(&staged, reflect.SliceOf(to.Elem()), len(rows))
			if err := column(a.(*array.Struct).Field(j), rows, staged); err != nil {
				return err
			}
			for i := range rows {
				cells.Value(i).SetMapIndex(name, values.Index(i))
			}
		}
		return nil
	}, nil
}

// elements is the rows of the values of some lists, and where those of each list end.
type elements struct {
	rows, ends []int
	cells      govalue.Cells
}

func (e *elements) find(lists array.ListLike, rows []int) {
	e.rows, e.ends = e.rows[:0], e.ends[:0]
	for _, row := range rows {
		for from, to := lists.ValueOffsets(row); from < to; from++ {
			e.rows = append(e.rows, int(from))
		}
		e.ends = append(e.ends, len(e.rows))
	}
}

// decode returns a new slice of all the elements.
func (e *elements) decode(values decode, a arrow.Array, slice reflect.Type) (reflect.Value, error) {
	all := fresh(&e.cells, slice, len(e.rows))
	return all, values(a, e.rows, e.cells)
}

func decodeLists(from arrow.ListLikeType, to target) (decode, error) {
	values, err := newDecode(from.Elem(), to.inner(to.Elem()))
	slice := to.Type
	if to.Kind() == reflect.Array {
		slice = reflect.SliceOf(to.Elem())
	}
	var e elements
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		e.find(a.(array.ListLike), rows)
		all, err := e.decode(values, a.(array.ListLike).ListValues(), slice)
		if err != nil {
			return err
		}
		if to.Kind() == reflect.Slice {
			cells.Share(all, e.ends)
			return nil
		}
		for i, end := range e.ends {
			if start := i * to.Len(); end-start != to.Len() {
				return misfit(fmt.Sprintf("a list of %d", end-start), to.Type)
			}
			reflect.Copy(cells.Value(i), all.Slice(end-to.Len(), end))
		}
		return nil
	}, err
}

func decodeMaps(from *arrow.MapType, to target) (decode, error) {
	decodeKeys, err := newDecode(from.KeyType(), to.inner(to.Key()))
	if err != nil {
		return nil, err
	}
	decodeItems, err := newDecode(from.ItemType(), to.inner(to.Elem()))
	var e elements
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		maps := a.(*array.Map)
		entries := maps.ListValues().(*array.Struct)
		e.find(maps, rows)
		keys, err := e.decode(decodeKeys, entries.Field(0), reflect.SliceOf(to.Key()))
		if err != nil {
			return err
		}
		items, err := e.decode(decodeItems, entries.Field(1), reflect.SliceOf(to.Elem()))
		for i, start := 0, 0; i < len(rows) && err == nil; i, start = i+1, e.ends[i] {
			err = fillMap(cells.Value(i), keys, items, start, e.ends[i])
		}
		return err
	}, err
}

func fillMap(m, keys, items reflect.Value, from, to int) error {
	m.Set(reflect.MakeMapWithSize(m.Type(), to-from))
	for i := from; i < to; i++ {
		if !keys.Index(i).Comparable() {
			return fmt.Errorf("%w: a %T cannot be a key of %v", batch.ErrInvalidCast, keys.Index(i).Interface(), m.Type())
		}
		if m.SetMapIndex(keys.Index(i), items.Index(i)); m.Len() <= i-from {
			return fmt.Errorf("%w: a map has the key %#v twice; use a slice of structs with Key and Value", batch.ErrInvalidCast, keys.Index(i).Interface())
		}
	}
	return nil
}
