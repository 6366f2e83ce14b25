package scan

import (
	"fmt"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/batch"
)

// isGone reports whether an array is nil, or has been released.
func isGone(a arrow.Array) bool {
	return a == nil || reflect.ValueOf(a).IsZero() || reflect.ValueOf(a.Data()).IsZero() || a.Data().Buffers() == nil && a.DataType().ID() != arrow.RUN_END_ENCODED
}

func release(a arrow.Array) {
	if !isGone(a) {
		a.Release()
	}
}

// checkArray checks what a user's function gave, as far as it can without looking at each row.
func checkArray(a arrow.Array, t arrow.DataType, rows int) error {
	switch {
	case isGone(a):
		return fmt.Errorf("%w: it gave an array that is nil, or has been released; retain one that you keep", batch.ErrCorrupt)
	case !batch.SameType(a.DataType(), t):
		return fmt.Errorf("%w: it gave the type %s, not %s", batch.ErrCorrupt, a.DataType(), t)
	case a.Len() != rows:
		return fmt.Errorf("%w: it gave %d rows, not %d", batch.ErrCorrupt, a.Len(), rows)
	}
	if err := array.Validate(a); err != nil {
		return fmt.Errorf("%w: %w", batch.ErrCorrupt, err)
	}
	return nil
}

// A storeArray holds, one after the other, the arrays of one type that a user's function gives.
type storeArray struct {
	array    arrow.Array
	memory   *batch.Reservation
	resolved [1]batch.Array
	importer *batch.Importer
}

func (t *storeArray) set(arena *batch.Arena, a arrow.Array) {
	if t.importer == nil {
		t.importer, _ = batch.NewImporter(arena, a.DataType()) // the plan has checked the type
	}
	t.array, t.resolved[0] = a, batch.Array{Data: a.Data(), Rows: a.Len()}
	batch.Resolve(t.resolved[:])
}

func (t *storeArray) load(dst *batch.Vector, from, n int, sel batch.Selection) error {
	return t.importer.Load(dst, &t.resolved[0], from, n, sel)
}

func (t *storeArray) drop() {
	if t.array != nil {
		t.array.Release()
		t.memory.Close()
		t.array = nil
	}
}

func (t *storeArray) free() {
	t.drop()
	if t.importer != nil {
		t.importer.Free()
	}
}

// vectorOf returns all of an array, whose type has been checked, as a vector on the Go heap.
func vectorOf(a arrow.Array) (*batch.Vector, error) {
	var whole storeArray
	whole.set(nil, a)
	v := batch.NewVector(nil)
	return v, whole.load(v, 0, a.Len(), batch.Selection{})
}
