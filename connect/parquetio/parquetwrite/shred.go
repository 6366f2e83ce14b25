package parquetwrite

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/internal/arrays"
	"github.com/volley-arrow/volley/kernels"
)

// levels are the entries of a column, as far as they are known at some depth of its type.
// An entry has a slot in the array at that depth unless it ended in a list above that is empty or NULL.
type levels struct {
	def, rep []int16
	slots    []int32

	maxDef, maxRep int16
	slotDef        int16 // the least of an entry that has a slot
}

func rowLevels(rows int) levels {
	l := levels{def: make([]int16, rows), rep: make([]int16, rows), slots: make([]int32, rows)}
	kernels.Count(l.slots, 0)
	return l
}

// A leafFunc takes the entries of one Parquet column, and a value for each of their slots.
type leafFunc func(l levels, values arrow.Array, nullable bool) error

// shred calls leaf for each Parquet column of a field, in order. The field has its stored type.
func shred(a arrow.Array, field arrow.Field, l levels, leaf leafFunc) error {
	if extended, is := a.(array.ExtensionArray); is && field.Type.ID() != arrow.EXTENSION {
		return shred(extended.Storage(), field, l, leaf)
	} else if !arrow.IsNested(field.Type.ID()) {
		return shredLeaf(a, field, l, leaf)
	}
	if values := batch.ValueType(a.DataType()); values != a.DataType() {
		plain, err := pick(a, l.slots, values, func(*batch.Vector) error { return nil })
		if err != nil {
			return err
		}
		l.slots = rowLevels(len(l.slots)).slots
		return shred(plain, field, l, leaf)
	}
	if err := l.define(field, func(slot int) bool { return a.IsNull(int(l.slots[slot])) }); err != nil {
		return err
	}
	children := field.Type.(arrow.NestedType).Fields()
	if list, ok := a.(array.ListLike); ok {
		return shred(list.ListValues(), children[0], l.repeat(list), leaf)
	}
	for i, child := range children {
		if err := shred(a.(*array.Struct).Field(i), child, l, leaf); err != nil {
			return err
		}
	}
	return nil
}

func shredLeaf(a arrow.Array, field arrow.Field, l levels, leaf leafFunc) error {
	values, err := pick(a, l.slots, field.Type, func(v *batch.Vector) error {
		if err := l.define(field, v.IsNull); err != nil {
			return err
		}
		defined, slot := make(kernels.Mask, kernels.MaskWords(v.Len)), 0
		for _, def := range l.def {
			if def == l.maxDef {
				defined.Set(slot)
			}
			if def >= l.slotDef {
				slot++
			}
		}
		v.Restrict(defined) // what lies under a NULL parent is garbage
		return nil
	})
	if err == nil {
		err = checkRange(values)
	}
	if err != nil {
		return err
	}
	return leaf(l, values, field.Nullable)
}

// define goes down into a field, which may add a level.
func (l *levels) define(field arrow.Field, isNull func(slot int) bool) error {
	slot, deeper := 0, slices.Clone(l.def)
	for i, def := range l.def {
		switch {
		case def < l.slotDef:
			continue
		case def < l.maxDef:
		case !isNull(slot):
			deeper[i]++
		case !field.Nullable:
			return errors.New("it has a NULL, though the schema says that it is not nullable")
		}
		slot++
	}
	if field.Nullable {
		l.def, l.maxDef = deeper, l.maxDef+1
	}
	return nil
}

// repeat returns the entries of a list's elements.
func (l levels) repeat(list array.ListLike) levels {
	inner, slot := levels{maxDef: l.maxDef + 1, maxRep: l.maxRep + 1, slotDef: l.maxDef + 1}, 0
	for i, def := range l.def {
		var from, to int64
		if def == l.maxDef {
			from, to = list.ValueOffsets(int(l.slots[slot]))
		}
		if def >= l.slotDef {
			slot++
		}
		if from == to {
			inner.def, inner.rep = append(inner.def, def), append(inner.rep, l.rep[i])
		}
		for rep := l.rep[i]; from < to; from, rep = from+1, inner.maxRep {
			inner.def, inner.rep, inner.slots = append(inner.def, inner.maxDef), append(inner.rep, rep), append(inner.slots, int32(from))
		}
	}
	return inner
}

// pick is [arrays.Copy] to the Go heap, of any number of rows.
func pick(a arrow.Array, rows []int32, to arrow.DataType, edit func(*batch.Vector) error) (arrow.Array, error) {
	if len(rows) == 0 {
		return array.MakeArrayOfNull(memory.NewGoAllocator(), to, 0), edit(batch.NewVector(nil))
	}
	data, err := arrays.Copy(memory.NewGoAllocator(), a.Data(), batch.Selection{Rows: rows}, to, edit)
	if err != nil {
		return nil, err
	}
	return array.MakeFromData(data), nil
}
