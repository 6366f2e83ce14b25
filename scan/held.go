package scan

import (
	"math"

	"github.com/volley-arrow/volley/batch"
)

// This file lets the scan set aside the few rows that are left of each window, and load those of many together.
// The interface holder, in internal/scanner, says what each method promises.

// maxHeldText is about the most text that is copied to gather held rows.
const maxHeldText = 256 << 10

// heldRows is a [batch.Loader] of rows from several windows of a run.
type heldRows struct {
	cursor     *recordCursor
	places     []batch.Place
	rows, text int
	taken      bool

	all []*batch.Vector // each column, once it is loaded
	has []bool
}

func (c *recordCursor) CanHold() bool {
	return c.scatters && c.from+c.rows <= math.MaxInt32 && (c.held.rows > 0 && !c.held.taken || !c.AtLastWindow())
}

func (c *recordCursor) AtLastWindow() bool { return c.next == len(c.windows) }

func (c *recordCursor) Hold(sel batch.Selection, most int) bool {
	count, text := sel.Count(c.rows), 0
	for i, importer := range c.importers {
		text += importer.TextBytes(&c.run.columns[i][c.record], c.from, c.rows)
	}
	h := &c.held
	if h.cursor == nil {
		h.cursor, h.places = c, batch.Scratch(c.arena, &h.places, most)[:0]
		h.all, h.has = batch.NewVectors(c.arena, len(c.importers)), make([]bool, len(c.importers))
	}
	if h.taken {
		h.places, h.rows, h.text, h.taken = h.places[:0], 0, 0, false
	}
	if text = text * count / c.rows; h.text+text > maxHeldText || h.rows+count > most {
		return false
	}
	h.rows, h.text = h.rows+count, h.text+text
	if sel.All() {
		h.places = append(h.places, batch.Place{Array: int32(c.record), Row: int32(c.from), Rows: int32(count)})
	}
	for _, row := range sel.Rows {
		h.places = append(h.places, batch.Place{Array: int32(c.record), Row: int32(c.from) + row, Rows: 1})
	}
	return true
}

func (c *recordCursor) HoldShort(short, most int) (rows int) {
	for ; !c.AtLastWindow(); c.next, rows = c.next+1, rows+c.rows {
		c.place = c.windows[c.next]
		if c.rows > short || c.from+c.rows > math.MaxInt32 || !c.Hold(batch.Selection{}, most) {
			break
		}
	}
	return rows
}

func (c *recordCursor) TakeHeld() (batch.Loader, int) {
	c.held.taken = true
	clear(c.held.has)
	return &c.held, c.held.rows
}

func (h *heldRows) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	if !h.has[column] {
		if err := h.cursor.importers[column].LoadScattered(h.all[column], h.cursor.run.columns[column], h.places, h.rows); err != nil {
			return err
		}
		h.has[column] = true
	}
	dst.Take(h.all[column], sel)
	return nil
}
