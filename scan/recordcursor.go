package scan

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// recordSplits makes [Splits] of records.
type recordSplits struct {
	records
	schema  *arrow.Schema
	request Request
}

func (s *recordSplits) NewCursor(Wait) (Cursor, error) {
	reverse := s.request.Direction == Reverse
	c := &recordCursor{records: s.records, arena: s.request.Arena, scatters: !reverse, reverse: reverse}
	c.run.columns = make([][]batch.Array, len(s.request.Columns))
	for _, column := range s.request.Columns {
		field := s.schema.Field(column)
		importer, err := batch.NewImporter(c.arena, field.Type)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		c.importers, c.scatters = append(c.importers, importer), c.scatters && importer.Scatters()
	}
	return c, nil
}

// A place is some rows of a record of the run.
type place struct{ record, from, rows int }

// A recordCursor reads a split run by run, and a run window by window.
type recordCursor struct {
	records   records
	arena     *batch.Arena
	importers []*batch.Importer
	scatters  bool // it can load the rows of several windows at once

	run   run
	taken span // the rows that the split has in the run
	rest  span // and after it

	reverse bool
	windows []place // of the run, in the order in which they are read
	next    int
	place   // the window

	held heldRows
}

func (c *recordCursor) Claim(ctx context.Context) (ok bool, err error) {
	c.rest, err = c.records.claim(ctx)
	return c.rest.rows > 0, err
}

func (c *recordCursor) Next(rows int) (int, error) {
	for c.AtLastWindow() {
		more := c.rest.rows > 0
		if err := c.nextRun(); !more || err != nil {
			return 0, err
		}
		c.cutWindows(rows)
	}
	c.place = c.windows[c.next]
	c.next++
	return c.rows, nil
}

func (c *recordCursor) cutWindows(rows int) {
	c.windows, c.next = c.windows[:0], 0
	from, left := c.taken.from, c.taken.rows
	for record, length := range c.run.lengths {
		for from < length && left > 0 {
			n := min(rows, length-from, left)
			c.windows, from, left = append(c.windows, place{record, from, n}), from+n, left-n
		}
		from = 0
	}
	if c.reverse {
		slices.Reverse(c.windows)
	}
}

// nextRun releases the rows of the run, and acquires the next if the split has more.
func (c *recordCursor) nextRun() error {
	for i, length := range c.run.lengths {
		if rows := min(c.taken.rows, length-c.taken.from); rows > 0 {
			c.records.release(c.taken.record+i, rows)
			c.taken.from, c.taken.rows = 0, c.taken.rows-rows
		}
	}
	c.run.lengths = c.run.lengths[:0]
	for i := range c.run.columns {
		c.run.columns[i] = c.run.columns[i][:0]
	}
	if c.rest.rows == 0 {
		return nil
	}
	if err := c.records.acquire(c.rest, &c.run); err != nil {
		return err
	}
	rows := -c.rest.from
	for _, length := range c.run.lengths {
		rows += length
	}
	c.taken = span{c.rest.record, c.rest.from, min(rows, c.rest.rows)}
	c.rest = span{c.rest.record + len(c.run.lengths), 0, c.rest.rows - c.taken.rows}
	for _, arrays := range c.run.columns {
		batch.Resolve(arrays)
	}
	return nil
}

func (c *recordCursor) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	return c.importers[column].Load(dst, &c.run.columns[column][c.record], c.from, c.rows, sel)
}

// Arrow implements [batch.ArrowLoader].
func (c *recordCursor) Arrow(column int) (arrow.ArrayData, int) {
	a := &c.run.columns[column][c.record]
	if c.run.recycled && batch.KindOf(batch.ValueType(a.Data.DataType())) == batch.Bytes {
		return nil, 0
	}
	return a.Data, a.From + c.from
}

func (c *recordCursor) Close() {
	for _, importer := range c.importers {
		importer.Free()
	}
}
