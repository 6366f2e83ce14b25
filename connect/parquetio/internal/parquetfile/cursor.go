package parquetfile

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/page"
	"github.com/volley-arrow/volley/kernels"
	"github.com/volley-arrow/volley/scan"
)

// A cursor reads the live rows of its splits: those that are neither deleted nor pruned.
type cursor struct {
	*reading
	worker
	columns []column
	leaves  []*leaf

	split   *split
	begun   bool
	masked  bool         // some of its rows may not be live
	alive   kernels.Mask // the live ones, if so
	release func()       // ends the reading ahead for the split

	rest, window span            // the rows after the last Next, and those that it gave
	selected     batch.Selection // the window's live rows

	mask, marks           []uint64
	rows, composed, order []int32
	sorted, reordered     *batch.Vector
	tested                *batch.Vector // an alias of the dictionary that the pruner is shown
}

// A column loads a field.
type column interface {
	// load sets dst to the selected rows of a window, which ascend.
	load(dst *batch.Vector, window span, sel batch.Selection) error
}

func (r *reading) NewCursor(wait scan.Wait) (scan.Cursor, error) {
	c := &cursor{reading: r, worker: worker{wait: wait}}
	if r.Arena != nil {
		c.arena = batch.NewArena(r.Arena.Budget(), "reading Parquet")
	}
	if wait == nil {
		c.wait = func(done <-chan struct{}) error { <-done; return nil }
	}
	c.loader = page.NewLoader(c.arena)
	c.sorted, c.reordered, c.tested = batch.NewVector(c.arena), batch.NewVector(c.arena), batch.NewVector(c.arena)
	for _, field := range r.fields {
		var leaves []*leaf
		for node := range field.Leaves() {
			leaves = append(leaves, newLeaf(&c.worker, node))
		}
		var col column = leaves[0]
		if isNested(field) {
			var err error
			if col, err = newNested(c.arena, field, leaves); err != nil {
				return nil, fmt.Errorf("column %q: %w", field.Field.Name, err)
			}
		}
		c.columns, c.leaves = append(c.columns, col), append(c.leaves, leaves...)
	}
	return c, nil
}

func (c *cursor) Claim(ctx context.Context) (bool, error) {
	c.leave()
	if err := ctx.Err(); err != nil {
		return false, err
	}
	c.split, c.begun = c.claim(), false
	return c.split != nil, nil
}

// leave is done with the split, if there is one.
func (c *cursor) leave() {
	if c.release != nil {
		c.release()
	}
	if c.split != nil {
		c.split.shrink(span{})
	}
	c.split, c.release = nil, nil
}

func (c *cursor) Close() {
	if c.leave(); c.arena != nil {
		c.arena.Close()
	}
}

func (c *cursor) Next(rows int) (int, error) {
	if c.split == nil {
		return 0, nil
	}
	if !c.begun {
		if err := c.begin(); err != nil {
			return 0, c.inGroup(err)
		}
	}
	if c.trimRest(); c.rest.rows() <= 0 {
		c.leave()
		return 0, nil
	}
	pending, n := c.rest, min(int64(min(rows, c.split.group.windowRows)), c.rest.rows())
	if c.window = c.rest; c.Direction == scan.Reverse {
		c.window.first, c.rest.end = c.rest.end-n, c.rest.end-n
	} else {
		c.window.end, c.rest.first = c.rest.first+n, c.rest.first+n
	}
	passed := false
	for _, l := range c.leaves {
		passed = l.keepOnly(pending) || passed
	}
	if passed {
		c.split.shrink(pending)
	}
	if c.selected = (batch.Selection{}); c.masked {
		live := kernels.Mask(batch.Scratch(c.arena, &c.mask, kernels.MaskWords(int(n))))
		if live.Load(batch.View[byte](c.alive), int(c.window.first-c.split.first), int(n)); live.Count() < int(n) {
			c.selected = batch.Selection{Rows: kernels.Select(batch.Scratch(c.arena, &c.rows, int(n)), live, int(n)), Mask: live}
		}
	}
	return c.selected.Count(int(n)), nil
}

func (c *cursor) inGroup(err error) error {
	return fmt.Errorf("row group %d: %w", c.split.group.Number, err)
}

// begin finds the live rows of the split.
func (c *cursor) begin() error {
	s := c.split
	c.begun, c.masked, c.rest = true, false, s.span
	for _, l := range c.leaves {
		l.enter(s.group.chunkOf(l.node))
	}
	if rejected, err := c.rejectsGroup(); rejected || err != nil {
		c.rest = span{}
		return err
	}
	if rows := s.plus(s.group.start); c.live(rows) < rows.rows() {
		c.markAll()
		positions := c.deleted.Iterator()
		for positions.AdvanceIfNeeded(uint64(rows.first)); positions.HasNext() && positions.PeekNext() < uint64(rows.end); {
			c.alive.Unset(int(int64(positions.Next()) - rows.first))
		}
	}
	if err := c.prunePages(); err != nil || !s.group.piecemeal {
		return err
	}
	return c.readLiveAhead()
}

// markAll gives the split a mask of live rows, if it has none yet.
func (c *cursor) markAll() {
	if n := int(c.split.rows()); !c.masked {
		c.alive, c.masked = batch.Scratch(c.arena, (*[]uint64)(&c.alive), kernels.MaskWords(n)), true
		c.alive.Fill(n)
	}
}

// trimRest moves both ends of the rows that are left to live ones.
func (c *cursor) trimRest() {
	if !c.masked {
		return
	}
	r := c.rest.plus(-c.split.first)
	for r.rows() > 0 && !c.alive.Has(int(r.first)) {
		r.first += min(int64(bits.TrailingZeros64(c.alive[r.first>>6]>>(r.first&63))), 64-r.first&63)
	}
	for r.rows() > 0 && !c.alive.Has(int(r.end-1)) {
		last := r.end - 1
		r.end -= min(int64(bits.LeadingZeros64(c.alive[last>>6]<<(63-last&63))), last&63+1)
	}
	c.rest = r.plus(c.split.first)
}
