package batch

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/kernels"
)

// DefaultRows is the usual length of a batch: short enough for a few columns to stay in the
// first-level cache, and long enough to hide the cost of a call.
const DefaultRows = 2048

// A Runner calls task for each number below tasks, perhaps in parallel, and returns the first error.
type Runner func(tasks int, task func(i int) error) error

// Serial is the [Runner] that stays on the calling goroutine.
func Serial(tasks int, task func(i int) error) error {
	for i := range tasks {
		if err := task(i); err != nil {
			return err
		}
	}
	return nil
}

// A Loader gives the columns of some rows on demand.
type Loader interface {
	// Load sets dst to the selected rows of a column. The selection is never empty.
	Load(dst *Vector, column int, sel Selection) error
}

// An ArrowLoader may have its rows as Arrow arrays, which lets them reach the output uncopied.
type ArrowLoader interface {
	Loader
	// Arrow returns the array that holds a column from the given row on, or nil.
	Arrow(column int) (data arrow.ArrayData, from int)
}

// A Batch is the rows of a [Loader] that are still selected. It loads each column when it is
// first asked for, and is itself a Loader, for the batches that operators derive from it.
type Batch struct {
	Len int

	arena   *Arena
	from    Loader
	window  int // the loader's rows
	sel     Selection
	columns []loaded
	stamp   uint64

	rows, spare, composed, descending []int32
	mask                              []uint64
}

type loaded struct {
	vector *Vector
	stamp  uint64
}

// New returns an empty batch of the given number of columns.
func New(arena *Arena, columns int) *Batch {
	return &Batch{arena: arena, columns: make([]loaded, columns)}
}

// Width returns the number of columns.
func (b *Batch) Width() int { return len(b.columns) }

// Selection returns the rows of the loader that are selected.
func (b *Batch) Selection() Selection { return b.sel }

// Stamp changes whenever the batch's rows do.
func (b *Batch) Stamp() uint64 { return b.stamp }

// Reset makes b all n rows of a loader.
func (b *Batch) Reset(from Loader, n int) {
	b.Len, b.window, b.from, b.sel = n, n, from, Selection{}
	b.stamp++
}

// Keep narrows the selection to the rows, among the Len that are selected, that the mask marks.
// Vectors that were loaded before are no longer valid.
func (b *Batch) Keep(mask kernels.Mask) {
	switch count := mask.Count(); {
	case count == b.Len:
		return
	case count == 0:
		b.sel = Selection{Rows: []int32{}}
	case b.sel.All():
		b.sel.Rows = kernels.Select(Scratch(b.arena, &b.rows, b.Len), mask, b.Len)
		b.sel.Mask = Scratch(b.arena, &b.mask, len(mask))
		copy(b.sel.Mask, mask)
	default:
		b.sel = Selection{Rows: kernels.Compress(Scratch(b.arena, &b.spare, b.Len), b.sel.Rows, mask, nil)}
		b.rows, b.spare = b.spare, b.rows
	}
	b.Len = len(b.sel.Rows)
	b.stamp++
}

// Reverse turns the order of the selected rows around.
func (b *Batch) Reverse() {
	if !b.sel.All() {
		slices.Reverse(b.sel.Rows)
	} else if b.sel.Rows = b.descending; len(b.descending) != b.Len {
		b.sel.Rows = Scratch(b.arena, &b.descending, b.Len)
		kernels.Count(b.sel.Rows, 0)
		slices.Reverse(b.sel.Rows)
	}
	b.sel.Mask = nil
	b.stamp++
}

// Column returns the selected rows of a column. The batch must not be empty.
func (b *Batch) Column(i int) (*Vector, error) {
	c := &b.columns[i]
	if c.stamp != b.stamp {
		if c.vector == nil {
			c.vector = NewVector(b.arena)
		}
		if err := b.from.Load(c.vector, i, b.sel); err != nil {
			return nil, err
		}
		c.stamp = b.stamp
	}
	return c.vector, nil
}

// Columns sets dst to the listed columns.
func (b *Batch) Columns(dst []*Vector, columns []int) (err error) {
	for i, column := range columns {
		if dst[i], err = b.Column(column); err != nil {
			return err
		}
	}
	return nil
}

// Load implements [Loader].
func (b *Batch) Load(dst *Vector, column int, sel Selection) error {
	if !sel.All() && b.columns[column].stamp != b.stamp {
		return b.from.Load(dst, column, b.sel.Then(sel, b.arena, &b.composed))
	}
	v, err := b.Column(column)
	if err == nil {
		dst.Take(v, sel)
	}
	return err
}

// Arrow implements [ArrowLoader].
func (b *Batch) Arrow(column int) (arrow.ArrayData, int) {
	if a := b.Origin(column); b.sel.All() {
		return a.Data, a.From
	}
	return nil, 0
}

// Origin returns the rows of an Arrow array that the selection picks a column from. Its Data is nil if there is none.
func (b *Batch) Origin(column int) (a Array) {
	if from, ok := b.from.(ArrowLoader); ok {
		a.Data, a.From = from.Arrow(column)
	}
	a.Rows = b.window
	return a
}

// Then returns the selection that picks what next picks from the rows that s picks.
func (s Selection) Then(next Selection, arena *Arena, buffer *[]int32) Selection {
	switch {
	case next.All():
		return s
	case s.All():
		return next
	}
	return Selection{Rows: takeValues(arena, buffer, s.Rows, next, nil)}
}

// Vectors is a [Loader] of columns that are already there.
type Vectors []*Vector

// Load implements [Loader].
func (vs *Vectors) Load(dst *Vector, column int, sel Selection) error {
	dst.Take((*vs)[column], sel)
	return nil
}
