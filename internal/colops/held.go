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
// Memory: a copy of the rows, until the last scan ends. Those that do not fit spill.
type Held struct {
	width    int
	blocks   []*Block
	tape     *Tape // of the rows after those, if any
	endLease func()
	scans    atomic.Int32 // that have not ended
}

// Hold runs an input to its end, for so many scans. The caller closes the result, also after an error.
func (q *Query) Hold(m *Meter, input Input, ordered bool, scans int) (*Held, error) {
	h := &Held{width: len(input.Columns), endLease: func() { q.Lease(m, 0) }}
	h.scans.Store(int32(scans))
	input.Stream = true // so that no block keeps its input alive
	feed := &Feed{
		Input: input, Meter: m, Ordered: ordered, Eager: true, Workers: q.Workers, BatchRows: q.BatchRows,
		MaxBytes: min(q.Allowance()/4, q.Workers<<22), Arrived: make(chan struct{}, 1),
	}
	feed.Start(q)
	defer feed.Stop()
	for bytes := 0; ; {
		switch block, state, err := feed.Poll(); state {
		case Ready:
			if bytes += block.Bytes; h.tape == nil && q.Lease(m, bytes) == bytes {
				h.blocks = append(h.blocks, block)
			} else if err := h.spill(q, m, block); err != nil {
				return h, err
			}
		case Pending:
			<-feed.Arrived
		default:
			return h, err
		}
	}
}

func (h *Held) spill(q *Query, m *Meter, block *Block) error {
	defer block.Release()
	if h.tape == nil {
		h.tape = q.NewTape(m)
	}
	return h.tape.Append(block.Vectors, block.Len)
}

// Spilled returns the number of rows on disk.
func (h *Held) Spilled() (rows int64) {
	if h.tape != nil {
		_, rows, _ = h.tape.Size()
	}
	return rows
}

// Close frees the rows.
func (h *Held) Close() {
	for _, b := range h.blocks {
		b.Release()
	}
	if h.blocks = nil; h.tape != nil {
		h.tape.Close()
	}
	h.endLease()
}

// Read starts one scan, whose request has positions among the held columns.
func (h *Held) Read(r scan.Request) scan.Splits {
	s := &heldSplits{held: h, request: r, blocks: len(h.blocks)}
	if h.tape != nil {
		spilled, _, _ := h.tape.Size()
		s.blocks += spilled
	}
	return s
}

// heldSplits numbers the blocks in memory, and then those on disk.
type heldSplits struct {
	held            *Held
	request         scan.Request
	claimed, blocks int
}

func (s *heldSplits) NewCursor(scan.Wait) (scan.Cursor, error) {
	return &heldCursor{heldSplits: s, memory: NewPieceLoader(s.request.Arena, s.held.width), disk: NewTapeLoader(s.request.Arena)}, nil
}

func (s *heldSplits) Close() {
	if s.held.scans.Add(-1) == 0 {
		s.held.Close()
	}
}

type heldCursor struct {
	*heldSplits
	memory *PieceLoader
	disk   *TapeLoader

	next, end   int // blocks
	from, total int // rows of the one before next
}

func (c *heldCursor) Claim(context.Context) (bool, error) {
	const blocks = 8
	c.next, c.end = c.claimed, min(c.claimed+blocks, c.blocks)
	c.claimed = c.end
	return c.next < c.end, nil
}

func (c *heldCursor) Next(rows int) (int, error) {
	if inMemory := c.held.blocks; c.from == c.total {
		switch {
		case c.next == c.end:
			return 0, nil
		case c.next < len(inMemory):
			c.memory.Block, c.total = inMemory[c.next], inMemory[c.next].Len
		default:
			if err := c.disk.Read(c.held.tape, c.next-len(inMemory)); err != nil {
				return 0, err
			}
			c.memory.Block, c.total = nil, c.disk.Len
		}
		c.next, c.from = c.next+1, 0
	}
	n := min(rows, c.total-c.from)
	c.memory.From, c.memory.Len, c.disk.From, c.disk.Len = c.from, n, c.from, n
	c.from += n
	return n, nil
}

func (c *heldCursor) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	if c.memory.Block == nil {
		return c.disk.Load(dst, c.request.Columns[column], sel)
	}
	return c.memory.Load(dst, c.request.Columns[column], sel)
}

func (c *heldCursor) Close() { c.disk.Close() }
