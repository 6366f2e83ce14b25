package order

import (
	"sort"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
)

// A lane is one input of a merge, with the blocks that have been read from it and not yet cut.
type lane struct {
	number int
	bound  []*batch.Vector // one row that none of its rows comes before, in some of the first keys
	feed   *colops.Feed    // nil for a sorted run, which is all in the spool
	spool  *colops.Spool   // comes before what the feed has
	last   *colops.Block   // that came from the feed
	opened bool
	fed    bool // the feed has ended
	slack  int  // blocks that may be spooled without waiting to see whether it is needed

	blocks []*colops.Block
	from   int // in the first block
	rows   int
	ended  bool
	stride int // rows to hold, while it has had the merge to itself
	taking int // rows, in the cut that is being made
}

func (l *lane) boundary() place { return place{l.bound, 0, l} }

func (l *lane) open(q *colops.Query) {
	if l.opened = true; l.feed != nil {
		l.feed.Start(q)
	}
}

func (l *lane) close() {
	if l.feed != nil {
		l.feed.Stop()
	}
	if l.last != nil {
		l.last.Release()
	}
	for _, b := range l.blocks {
		b.Release()
	}
	l.spool.Close()
	l.last, l.blocks = nil, nil
}

// fill reads until the lane has the rows that the cutter wants. It waits for a stream only if it has none.
func (l *lane) fill(c *cutter) error {
	bytes, room := 0, c.room/(4*len(c.active))
	for _, b := range l.blocks[min(1, len(l.blocks)):] {
		bytes += b.Bytes
	}
	for !l.ended && (l.rows == 0 || l.rows < max(c.step, l.stride) && bytes < room) {
		block, err := l.spool.Next()
		if block == nil && err == nil && l.feed != nil && !l.fed {
			if block, err = c.feeds.await(l, l.rows == 0 || !l.feed.Stream); block == nil && err == nil && !l.fed {
				return nil
			}
		}
		if err != nil {
			return err
		}
		if block != nil {
			l.blocks, l.rows, bytes = append(l.blocks, block), l.rows+block.Len, bytes+block.Bytes
		}
		l.ended = l.spool.Len() == 0 && (l.feed == nil || l.fed)
	}
	return nil
}

// at returns the place of one of the lane's rows.
func (l *lane) at(row int) place {
	row += l.from
	i := 0
	for ; row >= l.blocks[i].Len; i++ {
		row -= l.blocks[i].Len
	}
	return place{l.blocks[i].Vectors, row, l}
}

// search returns how many of the first n rows pass a test, which those after one that fails also fail.
func (l *lane) search(n int, passes func(place) bool) int {
	if n == 0 || !passes(l.at(0)) {
		return 0
	}
	found := -l.from
	for _, b := range l.blocks {
		end := min(b.Len, n-found)
		if !passes(place{b.Vectors, end - 1, l}) {
			return found + sort.Search(end, func(row int) bool { return found+row > 0 && !passes(place{b.Vectors, row, l}) })
		}
		if found += end; found == n {
			break
		}
	}
	return found
}

// take moves the rows that the lane is taking to a list of pieces.
func (l *lane) take(pieces []colops.Piece) []colops.Piece {
	for l.rows -= l.taking; l.taking > 0; {
		b := l.blocks[0]
		n := min(l.taking, b.Len-l.from)
		pieces = append(pieces, colops.Piece{Block: b, From: l.from, Len: n})
		if l.from, l.taking = l.from+n, l.taking-n; l.from < b.Len {
			b.Retain()
		} else {
			l.blocks, l.from = l.blocks[1:], 0
		}
	}
	return pieces
}
