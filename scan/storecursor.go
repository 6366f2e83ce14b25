package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/fault"
)

const (
	// Rows are picked while no more than one in sparseRows of a window is wanted.
	sparseRows = 16
	// mostPicks is how often a window's column is picked from, as above a join that repeats rows, before its chunk is read.
	mostPicks = 2
)

func (s *storeSplits) NewCursor(wait Wait) (Cursor, error) {
	return &storeCursor{storeSplits: s, wait: wait, columns: make([]storeColumn, len(s.request.Columns))}, nil
}

// A storeCursor's split is one chunk of every column.
type storeCursor struct {
	*storeSplits
	wait Wait

	chunk      Chunk
	passed     int // rows of it, with the window's
	from, rows int // the window, in the chunk
	columns    []storeColumn

	picks  []int
	places []int32
}

type storeColumn struct {
	read   storeArray
	picked [mostPicks]storeArray
	err    error // of reading the chunk
}

func (c *storeCursor) Claim(ctx context.Context) (_ bool, err error) {
	c.chunk, err = c.claim(ctx)
	c.passed = 0
	return c.chunk.To > 0, err
}

func (c *storeCursor) Next(rows int) (int, error) {
	length := c.chunk.To - c.chunk.From
	c.from, c.rows = c.passed, min(rows, length-c.passed)
	c.passed += c.rows
	if c.request.Direction == Reverse {
		c.from = length - c.passed
	}
	for i := range c.columns {
		column := &c.columns[i]
		for j := range column.picked {
			column.picked[j].drop()
		}
		if c.rows == 0 {
			column.read.drop()
			column.err = nil
		}
	}
	return c.rows, nil
}

func (c *storeCursor) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	if err := c.load(dst, column, sel); err != nil {
		return fmt.Errorf("segment %d, rows %d to %d: %w", c.chunk.Segment, c.chunk.From, c.chunk.To, err)
	}
	return nil
}

func (c *storeCursor) load(dst *batch.Vector, column int, sel batch.Selection) error {
	own := &c.columns[column]
	if own.read.array == nil {
		for i := 0; i < mostPicks && c.Pick != nil && sparseRows*sel.Count(c.rows) <= c.rows; i++ {
			if own.picked[i].array == nil {
				return c.pick(dst, column, &own.picked[i], sel.Rows)
			}
		}
	}
	if err := c.read(column); err != nil {
		return err
	}
	return own.read.load(dst, c.from, c.rows, sel)
}

// read reads a column of the chunk, once.
func (c *storeCursor) read(column int) error {
	own := &c.columns[column]
	if own.read.array == nil && own.err == nil {
		own.err = c.fetch(&own.read, column, "Read", c.chunk.To-c.chunk.From, c.Read)
	}
	return own.err
}

// Arrow implements [batch.ArrowLoader]. It leaves an error to Load.
func (c *storeCursor) Arrow(column int) (arrow.ArrayData, int) {
	if !c.ZeroCopy || c.read(column) != nil {
		return nil, 0
	}
	return c.columns[column].read.array.Data(), c.from
}

// pick loads some rows of the window, which may come in any order and repeat.
func (c *storeCursor) pick(dst *batch.Vector, column int, into *storeArray, rows []int32) error {
	start := c.chunk.From + c.from
	c.picks, c.places = c.picks[:0], c.places[:0]
	for _, row := range rows {
		c.picks = append(c.picks, start+int(row))
	}
	slices.Sort(c.picks)
	c.picks = slices.Compact(c.picks)
	for _, row := range rows {
		place, _ := slices.BinarySearch(c.picks, start+int(row))
		c.places = append(c.places, int32(place))
	}
	err := c.fetch(into, column, "Pick", len(c.picks), func(ctx context.Context, chunk Chunk) (arrow.Array, error) { return c.Pick(ctx, chunk, c.picks) })
	if err != nil {
		return err
	}
	return into.load(dst, 0, len(c.picks), batch.Selection{Rows: c.places})
}

// fetch calls one of the user's functions for a column of the chunk, and checks that it gives so many rows.
func (c *storeCursor) fetch(into *storeArray, column int, name string, rows int, get func(context.Context, Chunk) (arrow.Array, error)) error {
	field, chunk, memory := c.field(column), c.chunk, &batch.Reservation{Arena: c.request.Arena}
	chunk.Field, chunk.Column, chunk.Allocator = c.request.Columns[column], field.Name, memory
	var got arrow.Array
	err := c.run(func() error {
		a, err := get(c.ctx, chunk)
		if err != nil {
			return err
		}
		got = a
		return checkArray(a, field.Type, rows)
	})
	if err == nil && forbidsNulls(field) && batch.MayHaveNulls(got.Data()) {
		err = fmt.Errorf("%w: it gave a NULL, and the field is not Nullable", batch.ErrCorrupt)
	}
	if err != nil {
		release(got)
		memory.Close()
		return fmt.Errorf("%s: %w", name, err)
	}
	into.set(c.request.Arena, got)
	into.memory = memory
	c.request.BytesRead.Add(int64(memory.Bytes()))
	return nil
}

// run calls f, without a CPU slot if the store is remote.
func (c *storeCursor) run(f func() error) (err error) {
	if !c.Remote {
		return guarded(f)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		fault.Guard(&err, nil, func() error { return guarded(f) }) // this one is for runtime.Goexit
	}()
	stopped := c.wait(done)
	<-done // its context ends with the run
	return cmp.Or(stopped, err)
}

func (c *storeCursor) Close() {
	for i := range c.columns {
		c.columns[i].read.free()
		for j := range c.columns[i].picked {
			c.columns[i].picked[j].free()
		}
	}
}
