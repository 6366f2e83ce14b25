package scan

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

func (f *fileSplits) NewCursor(wait Wait) (Cursor, error) {
	return &fileCursor{all: f, wait: wait, widening: make([]*widener, len(f.request.Columns))}, nil
}

// A fileCursor is in one file at a time.
type fileCursor struct {
	all  *fileSplits
	wait Wait

	file     *reading
	cursor   Cursor
	rows     int        // of the window
	widening []*widener // for each column that needs one in this file
	wideners []*widener // all that it has made
	value    batch.Vector
}

func (c *fileCursor) Claim(ctx context.Context) (bool, error) {
	for ctx.Err() == nil {
		r, err := c.all.current()
		if r != c.file {
			c.Close()
		}
		if r == nil || err != nil {
			return false, err
		}
		if c.file == nil {
			if err := c.enter(r); err != nil {
				return false, r.named(err)
			}
		}
		if ok, err := c.cursor.Claim(ctx); ok || err != nil {
			return ok, r.named(err)
		}
		c.all.opened, c.all.ended = c.all.opened[1:], c.all.ended+1
		r.release()
		c.Close()
	}
	return false, ctx.Err()
}

func (c *fileCursor) enter(r *reading) (err error) {
	if c.cursor, err = r.splits.NewCursor(c.wait); err != nil {
		return err
	}
	r.users.Add(1)
	c.file = r
	for column := range c.widening {
		from, to := c.all.types(r, column)
		c.widening[column] = nil
		if from == nil || !needsWidening(from, to) {
			continue
		}
		i := slices.IndexFunc(c.wideners, func(w *widener) bool { return batch.SameType(w.from, from) && batch.SameType(w.to, to) })
		if i < 0 {
			i, c.wideners = len(c.wideners), append(c.wideners, newWidener(c.all.request.Arena, from, to))
		}
		c.widening[column] = c.wideners[i]
	}
	return nil
}

func (c *fileCursor) Next(rows int) (n int, err error) {
	c.rows, err = c.cursor.Next(rows)
	return c.rows, c.file.named(err)
}

func (c *fileCursor) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	place := c.file.places[column]
	if place == absent {
		c.repeat(dst, column, sel.Count(c.rows))
		return nil
	}
	err := c.cursor.Load(dst, place, sel)
	if w := c.widening[column]; w != nil && err == nil {
		err = w.widen(dst)
	}
	return c.file.named(err)
}

// repeat sets dst to n rows of a column that the file lacks.
func (c *fileCursor) repeat(dst *batch.Vector, column, n int) {
	if values := c.all.folders[c.all.request.Columns[column]]; values != nil {
		c.value.Slice(values, c.file.number, 1)
		dst.Repeat(&c.value, n)
		return
	}
	_, t := c.all.types(c.file, column)
	dst.MakeNulls(batch.KindOf(batch.ValueType(t)), n)
}

func (c *fileCursor) Arrow(column int) (arrow.ArrayData, int) {
	loader, ok := c.cursor.(batch.ArrowLoader)
	if !ok || !c.asInTable(column) {
		return nil, 0
	}
	return loader.Arrow(c.file.places[column])
}

func (c *fileCursor) Assemble(column int, path []int, sel batch.Selection) (arrow.ArrayData, error) {
	assembler, ok := c.cursor.(batch.Assembler)
	if !ok || !c.asInTable(column) {
		return nil, nil
	}
	data, err := assembler.Assemble(c.file.places[column], path, sel)
	return data, c.file.named(err)
}

// asInTable reports whether the file has a column, in the table's type.
func (c *fileCursor) asInTable(column int) bool {
	own, table := c.all.types(c.file, column)
	return own != nil && batch.SameType(own, table)
}

// Close leaves the file that the cursor is in.
func (c *fileCursor) Close() {
	if r := c.file; r != nil {
		c.file = nil
		defer r.release()
		c.cursor.Close()
	}
}
