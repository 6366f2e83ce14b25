package structs

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/govalue"
)

var errTooLong = fmt.Errorf("%w: a few thousand rows hold more than %d bytes or elements", batch.ErrMemoryLimit, math.MaxInt32)

func encodeStructs(from target) (arrow.DataType, encode, error) {
	var e Encoder
	columns, err := e.bind(from)
	if err != nil {
		return nil, nil, err
	}
	return build(arrow.StructOf(columns...), func(b *building, cells govalue.Cells) error {
		for i, f := range e.fields {
			if err := b.addChild(e.encodes[i], f.of(cells)); err != nil {
				return inField(f, err)
			}
		}
		return nil
	})
}

// setNils makes NULL the slices or maps that are nil.
func (b *building) setNils(cells govalue.Cells) {
	for i := range b.rows {
		if !cells.Absent(i) && cells.Value(i).IsNil() {
			b.setNull(i)
		}
	}
}

func encodeLists(from target) (arrow.DataType, encode, error) {
	element, values, err := newEncode(from.inner(from.Elem()))
	if err != nil {
		return nil, nil, err
	}
	var typ arrow.DataType = arrow.ListOf(element)
	if from.Kind() == reflect.Array {
		if from.Len() == 0 || from.Len() > math.MaxInt32 {
			return nil, nil, fmt.Errorf("%v has no Arrow type", from.Type)
		}
		typ = arrow.FixedSizeListOf(int32(from.Len()), element)
	}
	return build(typ, func(b *building, lists govalue.Cells) error {
		var offsets []int32
		if from.Kind() == reflect.Slice {
			b.setNils(lists)
			offsets = append(addValues[int32](b, b.rows+1)[:0], 0)
		}
		return b.addChild(func(mem memory.Allocator, lists govalue.Cells) (arrow.ArrayData, error) {
			return withCells(func(elements *govalue.Cells) (arrow.ArrayData, error) {
				if _, ok := elements.SetElements(lists, offsets, math.MaxInt32); !ok {
					return nil, errTooLong
				}
				return values(mem, *elements)
			})
		}, lists)
	})
}

// encodeMaps sorts the entries, so that each run sees the same.
func encodeMaps(from target) (arrow.DataType, encode, error) {
	var compare func(a, b reflect.Value) int
	switch key := from.Key(); {
	case key.Kind() == reflect.String:
		compare = func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) }
	case isInteger(key) && key.Kind() < reflect.Uint:
		compare = func(a, b reflect.Value) int { return cmp.Compare(a.Int(), b.Int()) }
	case isInteger(key):
		compare = func(a, b reflect.Value) int { return cmp.Compare(a.Uint(), b.Uint()) }
	default:
		return nil, nil, fmt.Errorf("the keys of %v are neither strings nor integers", from.Type)
	}
	keyType, encodeKeys, _ := encodeValues(target{Type: from.Key()})
	itemType, encodeItems, err := newEncode(from.inner(from.Elem()))
	if err != nil || keyType == nil {
		return nil, nil, cmp.Or(err, fmt.Errorf("the keys of %v have no Arrow type", from.Type))
	}
	typ := arrow.MapOf(keyType, itemType)
	entry := reflect.StructOf([]reflect.StructField{{Name: "Key", Type: from.Key()}, {Name: "Item", Type: from.Elem()}})
	_, encodeEntries, _ := build(typ.Elem(), func(b *building, entries govalue.Cells) error {
		return cmp.Or(b.addChild(encodeKeys, entries.Field(0)), b.addChild(encodeItems, entries.Field(1)))
	})
	return build(typ, func(b *building, maps govalue.Cells) error {
		b.setNils(maps)
		offsets := append(addValues[int32](b, b.rows+1)[:0], 0)
		entries := reflect.New(reflect.SliceOf(entry)).Elem()
		for i := range b.rows {
			if !maps.Absent(i) {
				appendEntries(entries, maps.Value(i), compare)
			}
			if offsets = append(offsets, int32(entries.Len())); entries.Len() > math.MaxInt32 {
				return errTooLong
			}
		}
		var cells govalue.Cells
		cells.SetSlice(entries, batch.Selection{})
		return b.addChild(encodeEntries, cells)
	})
}

func appendEntries(entries, m reflect.Value, compare func(a, b reflect.Value) int) {
	keys, start := m.MapKeys(), entries.Len()
	slices.SortFunc(keys, compare)
	entries.Grow(len(keys))
	entries.SetLen(start + len(keys))
	for i, key := range keys {
		entries.Index(start + i).Field(0).Set(key)
		entries.Index(start + i).Field(1).Set(m.MapIndex(key))
	}
}
