package join

import (
	"context"
	"errors"
	"sync"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/scan"
)

// An Index is a build side that outlives its query, for any number of joins to probe.
// It is a [scan.Source] of its rows too.
type Index struct {
	Table  *hashtable.Table
	Places []int // of each field among the table's columns, of which the keys are the first
	Source scan.Info
	Free   func() // is called once it is closed and no longer in use

	mu     sync.Mutex
	users  int
	closed bool
}

// Acquire keeps the index until Release, unless it is closed.
func (x *Index) Acquire() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closed {
		return errors.New("the index is closed")
	}
	x.users++
	return nil
}

// Release undoes an Acquire.
func (x *Index) Release() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.users--; x.users == 0 && x.closed {
		x.Free()
	}
}

// Close frees the index when its last user has released it.
func (x *Index) Close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.closed && x.users == 0 {
		x.Free()
	}
	x.closed = true
}

// UseIndex stands in for [Hash.BuildFrom]. The positions of the build side's columns must be places in the index.
func (h *Hash) UseIndex(x *Index) error {
	h.table = x.Table
	h.kept.Store(hashtable.Partitions)
	h.built.Store(int64(x.Table.Len()))
	for i, c := range h.Output {
		h.slots[i] = c.Position
	}
	err := h.findNulls()
	h.facts.build.hasRow.Store(x.Table.Len() > 0)
	h.facts.build.hasNull.Store(h.nullID != hashtable.Absent)
	return err
}

// Info implements [scan.Source].
func (x *Index) Info() scan.Info { return x.Source }

// Open implements [scan.Source].
func (x *Index) Open(_ context.Context, r scan.Request) (scan.Splits, error) {
	if err := x.Acquire(); err != nil {
		return nil, err
	}
	return &indexSplits{index: x, request: r}, nil
}

type indexSplits struct {
	index   *Index
	request scan.Request
	claimed int
}

func (s *indexSplits) NewCursor(scan.Wait) (scan.Cursor, error) {
	return &indexCursor{splits: s, window: batch.Window{Store: s.index.Table.Keys()}}, nil
}

func (s *indexSplits) Close() { s.index.Release() }

type indexCursor struct {
	splits *indexSplits
	window batch.Window
	end    int
}

func (c *indexCursor) Claim(context.Context) (bool, error) {
	s := c.splits
	c.window.From, c.window.Len, c.end = s.claimed, 0, min(s.claimed+s.request.SplitRows, c.window.Store.Len())
	s.claimed = c.end
	return c.window.From < c.end, nil
}

func (c *indexCursor) Next(rows int) (int, error) {
	c.window.From += c.window.Len
	c.window.Len = min(rows, c.end-c.window.From)
	return c.window.Len, nil
}

func (c *indexCursor) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	return c.window.Load(dst, c.splits.index.Places[c.splits.request.Columns[column]], sel)
}

func (*indexCursor) Close() {}
