package colops

import (
	"context"
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/scan"
)

// Held is all the rows of an input, which several scans then read.
//
// Order: that of the input, if it has one.
// Memory: the rows, until the last scan ends. Columns that are in the input's Arrow arrays are not copied.
type Held struct {
	width  int
	blocks []*Block
	scans  atomic.Int32 // that have not ended
}

// Hold runs an input to its end, for so many scans. The caller closes the result, also after an error.
func (q *Query) Hold(m *Meter, input Input, ordered bool, scans int) (*Held, error) {
	h := &Held{width: len(input.Columns)}
	h.scans.Store(int32(scans))
	feed := &Feed{
		Input: input, Meter: m, Ordered: ordered, Eager: true, Workers: q.Workers, BatchRows: q.BatchRows,
		MaxBytes: q.Workers << 22, Arrived: make(chan struct{}, 1),
	}
	feed.Start(q)
	for {
		switch block, state, err := feed.Poll(); state {
		case Ready:
			h.blocks = append(h.blocks, block)
		case Pending:
			<-feed.Arrived
		default:
			return h, err
		}
	}
}

// Close frees the rows.
func (h *Held) Close() {
	for _, b := range h.blocks {
		b.Release()
	}
	h.blocks = nil
}

// Read starts one scan, whose request has positions among the held columns.
func (h *Held) Read(r scan.Request) scan.Splits {
	return &heldSplits{held: h, request: r, rest: h.blocks}
}

type heldSplits struct {
	held    *Held
	request scan.Request
	rest    []*Block
}

func (s *heldSplits) NewCursor(scan.Wait) (scan.Cursor, error) {
	return &heldCursor{splits: s, loader: NewPieceLoader(s.request.Arena, s.held.width)}, nil
}

func (s *heldSplits) Close() {
	if s.held.scans.Add(-1) == 0 {
		s.held.Close()
	}
}

type heldCursor struct {
	splits *heldSplits
	loader *PieceLoader
	blocks []*Block
	from   int // in the first of them
}

func (c *heldCursor) Claim(context.Context) (bool, error) {
	s, count := c.splits, 0
	for rows := 0; count < len(s.rest) && rows < s.request.SplitRows/4+1; count++ {
		rows += s.rest[count].Len
	}
	c.blocks, s.rest = s.rest[:count], s.rest[count:]
	return count > 0, nil
}

func (c *heldCursor) Next(rows int) (int, error) {
	if len(c.blocks) == 0 {
		return 0, nil
	}
	block := c.blocks[0]
	c.loader.Piece = Piece{block, c.from, min(rows, block.Len-c.from)}
	if c.from += c.loader.Len; c.from == block.Len {
		c.blocks, c.from = c.blocks[1:], 0
	}
	return c.loader.Len, nil
}

func (c *heldCursor) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	return c.loader.Load(dst, c.splits.request.Columns[column], sel)
}

func (*heldCursor) Close() {}
