// Package govalue reads and writes Go variables whose type is known only by reflection, at the speed of typed code.
// It keeps package unsafe out of the code for structs and for users' functions.
package govalue

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/volley-arrow/volley/batch"
)

// Cells is a list of Go variables of one type, such as one field of each struct in a slice. It lets a
// loop read or write them with reflection once for the list, and not once for each. A cell may be absent.
//
// Its methods panic, as those of package reflect do, if the type is not of the kind that they need.
type Cells struct {
	typ    reflect.Type
	at     []unsafe.Pointer // nil for an absent cell
	offset uintptr
}

type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// Len returns the number of cells.
func (c Cells) Len() int { return len(c.at) }

// Absent reports whether there is no variable at a place.
func (c Cells) Absent(i int) bool { return c.at[i] == nil }

// AnyAbsent reports whether some cell is absent.
func (c Cells) AnyAbsent() bool { return slices.Contains(c.at, nil) }

// Value returns a variable, for reflection.
func (c Cells) Value(i int) reflect.Value { return reflect.NewAt(c.typ, c.cell(i)).Elem() }

func (c Cells) cell(i int) unsafe.Pointer {
	if c.at[i] == nil {
		return nil
	}
	return unsafe.Add(c.at[i], c.offset)
}

func (c Cells) need(ok bool, what string) {
	if !ok {
		panic(fmt.Sprintf("govalue: cells of %v are not %s", c.typ, what))
	}
}

func (c *Cells) reset(t reflect.Type, offset uintptr, n int) {
	c.typ, c.offset, c.at = t, offset, slices.Grow(c.at[:0], n)[:n]
}

// Field returns a view of one field of each struct.
func (c Cells) Field(i int) Cells {
	field := c.typ.Field(i)
	return Cells{field.Type, c.at, c.offset + field.Offset}
}

// Drop makes a cell absent, also in the views of its fields.
func (c Cells) Drop(i int) { c.at[i] = nil }

// SetSlice makes c the selected elements of a slice.
func (c *Cells) SetSlice(slice reflect.Value, sel batch.Selection) {
	t, n := slice.Type().Elem(), slice.Len()
	c.reset(t, 0, sel.Count(n))
	at, base, size := c.at, slice.UnsafePointer(), t.Size()
	for i := range at {
		row := sel.Row(i)
		if uint(row) >= uint(n) {
			panic("govalue: a selected row is beyond the slice")
		}
		at[i] = unsafe.Add(base, uintptr(row)*size)
	}
}

// SetAll makes c a copy of another list.
func (c *Cells) SetAll(from Cells) {
	c.reset(from.typ, from.offset, from.Len())
	copy(c.at, from.at)
}

// SetSome makes c the cells at some places of another list.
func (c *Cells) SetSome(from Cells, places []int) {
	c.reset(from.typ, from.offset, len(places))
	for i, place := range places {
		c.at[i] = from.at[place]
	}
}

// SetTargets makes c what some pointers point to. That of a nil pointer is absent.
func (c *Cells) SetTargets(pointers Cells) {
	pointers.need(pointers.typ.Kind() == reflect.Pointer, "pointers")
	c.reset(pointers.typ.Elem(), 0, pointers.Len())
	for i := range c.at {
		if c.at[i] = pointers.cell(i); c.at[i] != nil {
			c.at[i] = *(*unsafe.Pointer)(c.at[i])
		}
	}
}

// SetElements makes c all the elements of some slices or arrays, and appends to ends where those of each end.
// It reports false if they are more than most. An absent slice has no elements, and an absent array has absent ones.
func (c *Cells) SetElements(lists Cells, ends []int32, most int) ([]int32, bool) {
	isArray := lists.typ.Kind() == reflect.Array
	lists.need(isArray || lists.typ.Kind() == reflect.Slice, "slices or arrays")
	c.reset(lists.typ.Elem(), 0, 0)
	size := c.typ.Size()
	for i := range lists.at {
		var list sliceHeader
		if p := lists.cell(i); isArray {
			list = sliceHeader{data: p, len: lists.typ.Len()}
		} else if p != nil {
			list = *(*sliceHeader)(p)
		}
		if list.len > most-len(c.at) {
			return ends, false
		}
		for j := range uintptr(list.len) {
			if list.data == nil {
				c.at = append(c.at, nil)
			} else {
				c.at = append(c.at, unsafe.Add(list.data, j*size))
			}
		}
		ends = append(ends, int32(len(c.at)))
	}
	return ends, true
}

// PointTo has each of c's pointers point to the target at the same place.
func (c Cells) PointTo(targets Cells) {
	c.need(c.typ.Kind() == reflect.Pointer && c.typ.Elem() == targets.typ, "pointers to the targets")
	for i := range c.at {
		*(*unsafe.Pointer)(c.cell(i)) = targets.cell(i)
	}
}

// Share cuts a slice at the ends, and gives each of c's slices its part, with no room to grow into the next.
func (c Cells) Share(all reflect.Value, ends []int) {
	c.need(c.typ.Kind() == reflect.Slice && c.typ == all.Type(), "slices like the whole")
	base, size, total, start := all.UnsafePointer(), c.typ.Elem().Size(), all.Len(), 0
	for i, end := range ends {
		c.need(start <= end && end <= total, "within the whole")
		part := sliceHeader{base, end - start, end - start}
		if end > start { // or it might point past the whole
			part.data = unsafe.Add(base, uintptr(start)*size)
		}
		*(*sliceHeader)(c.cell(i)), start = part, end
	}
}

// CellsOf is a view of [Cells] as variables of type T.
type CellsOf[T any] struct {
	at     []unsafe.Pointer
	offset uintptr
}

// ViewCells returns a view of cells whose type is T, or differs from T only by name.
// Integers of one size may also be viewed as each other, and slices of any kind of byte as []byte.
func ViewCells[T any](c Cells) CellsOf[T] {
	t := reflect.TypeFor[T]()
	isInteger := func(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Uint64 }
	isBytes := func(t reflect.Type) bool { return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 }
	renamed := t.Kind() == c.typ.Kind() && t.Kind() != reflect.Interface && c.typ.ConvertibleTo(t)
	c.need(t == c.typ || renamed || isBytes(t) && isBytes(c.typ) || isInteger(t) && isInteger(c.typ) && t.Size() == c.typ.Size(), "of the type viewed")
	return CellsOf[T]{c.at, c.offset}
}

// At returns a variable, or nil if it is absent.
func (c CellsOf[T]) At(i int) *T {
	if p := c.at[i]; p != nil {
		return (*T)(unsafe.Add(p, c.offset))
	}
	return nil
}
