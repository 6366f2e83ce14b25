package scanner

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/scan"
)

// An Order is some columns of a scan, and the directions in which they should be sorted.
type Order struct {
	Columns    []int
	Directions []collate.Direction
}

var errUnsorted = fmt.Errorf("%w: a row is out of the order that SortedBy promises", batch.ErrUnsorted)

// seams holds the row on one side of each boundary between splits, until the other side has been read.
type seams struct {
	mu      sync.Mutex
	rows    map[int][]*batch.Vector
	claimed int // splits
}

// meet offers the row just before or just after the start of a split, and returns the other if that came first.
func (s *seams) meet(split int, row []*batch.Vector) []*batch.Vector {
	s.mu.Lock()
	defer s.mu.Unlock()
	other := s.rows[split]
	if delete(s.rows, split); other == nil {
		if s.rows == nil {
			s.rows = map[int][]*batch.Vector{}
		}
		s.rows[split] = row
	}
	return other
}

// An orderCheck checks one worker's windows.
type orderCheck struct {
	Order
	seams    *seams
	reverse  bool
	comparer collate.Comparer

	split   int
	started bool
	keys    []*batch.Vector
	stored  []collate.Direction // of the rows within a window
	last    *batch.Store        // the row that was read last
	lastRow []*batch.Vector
	row     [1]int32
}

func (c *orderCheck) begin() {
	c.split, c.started = c.seams.claimed, false
	if c.seams.claimed++; c.keys != nil {
		return
	}
	arena, keys := c.comparer.Arena, len(c.Columns)
	c.keys, c.last, c.lastRow = make([]*batch.Vector, keys), batch.NewStore(arena, keys), batch.NewVectors(arena, keys)
	for _, d := range c.Directions {
		if c.reverse {
			d = d.Reversed()
		}
		c.stored = append(c.stored, d)
	}
}

// check takes each window of a split, and then an empty batch.
func (c *orderCheck) check(b *batch.Batch) error {
	if b.Len == 0 {
		if !c.started {
			return nil
		}
		return c.inOrder(c.lastRow, c.seams.meet(c.split+1, batch.CloneRow(c.lastRow, 0)), 0)
	}
	if err := b.Columns(c.keys, c.Columns); err != nil {
		return err
	}
	for i, v := range c.keys {
		c.keys[i] = v.Flat()
	}
	first, last, before := 0, b.Len-1, c.lastRow
	if c.reverse {
		first, last = last, first
	}
	if !c.started {
		before, c.started = c.seams.meet(c.split, batch.CloneRow(c.keys, first)), true
	}
	if c.inOrder(before, c.keys, first) != nil || !c.comparer.Sorted(c.keys, c.stored, b.Len) {
		return errUnsorted
	}
	c.last.Reset()
	c.row[0] = int32(last)
	if err := c.last.Append(c.keys, b.Len, batch.Selection{Rows: c.row[:]}); err != nil {
		return err
	}
	return c.last.LoadFirst(c.lastRow, 0, 1, batch.Selection{})
}

// inOrder checks that one row does not come after another, if both are known.
func (c *orderCheck) inOrder(before, after []*batch.Vector, row int) error {
	if before != nil && after != nil && collate.Compare(before, 0, after, row, c.Directions) > 0 {
		return errUnsorted
	}
	return nil
}

// Edge returns some fields of the first row of a source that is [scan.Info.Reversible], or of the last.
// It returns nil if there are no rows.
func Edge(ctx context.Context, source scan.Source, fields []int, last bool) (row []*batch.Vector, err error) {
	s := &Scan{Source: source, Columns: fields, BatchRows: 1, NewSieve: func() *Sieve { return &Sieve{} }}
	if last {
		s.Direction = scan.Reverse
	}
	defer func() { err = cmp.Or(err, s.Close()) }()
	if _, err := s.Open(ctx, 1); err != nil {
		return nil, err
	}
	w, err := s.NewWorker(func(done <-chan struct{}) error {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if ok, err := w.Claim(ctx); !ok || err != nil {
		return nil, err
	}
	b, err := w.Next()
	if b == nil || err != nil {
		return nil, err
	}
	row = make([]*batch.Vector, len(fields))
	for i := range row {
		if row[i], err = b.Column(i); err != nil {
			return nil, err
		}
	}
	return batch.CloneRow(row, 0), nil
}
