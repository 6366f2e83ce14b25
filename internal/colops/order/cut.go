package order

import (
	"cmp"
	"slices"
	"sort"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/colops"
)

// A cut is the next rows of a merge: from each input, all that come before some key.
type cut struct {
	pieces []colops.Piece // by input, and then in order
	inputs int            // that they are from
	open   bool           // the group of the last row may go on

	reads []func() (*colops.Block, error) // of blocks that the next cuts will need, for its worker to do meanwhile
}

func (c *cut) release() {
	for _, p := range c.pieces {
		p.Release()
	}
	clear(c.reads)
	c.pieces, c.inputs, c.open, c.reads = c.pieces[:0], 0, false, c.reads[:0]
}

// A cutter cuts sorted inputs into morsels. One worker at a time uses it.
type cutter struct {
	query *colops.Query
	order []collate.Direction
	group int // keys, or ungrouped
	room  int // bytes, for the blocks that are open and the cuts that are being sorted

	pending []*lane // not yet opened, by their bounds
	active  []*lane // by their numbers
	step    int     // the most rows that a cut takes from one lane
	wanted  int     // the rows of a cut, which start few so that a limit reads little
	opened  int     // lanes
	feeds   *feeds
}

const (
	ungrouped = -1
	// A cut has up to so many batches, or more if there are so many inputs that each would give few rows.
	cutBatches, rowsPerLane = 8, 256
	// Runs and cuts have fewer rows if their values take more bytes than these, to stay in the cache.
	usualValueBytes = 32
	// cutRowBytes is the room that lets a cut have one more narrow row.
	cutRowBytes = 8 * (32 + sorterBytes)
)

// A place is a row of a lane. Places order by their keys, and then by their lanes.
type place struct {
	keys []*batch.Vector
	row  int
	lane *lane
}

func (c *cutter) compare(a, b place) int {
	// A bound may have only the first keys, and then comes before the rows that share those.
	shared := min(len(c.order), len(a.keys), len(b.keys))
	if order := collate.Compare(a.keys, a.row, b.keys, b.row, c.order[:shared]); order != 0 {
		return order
	}
	if shared < len(c.order) && len(a.keys) != len(b.keys) {
		return cmp.Compare(len(a.keys), len(b.keys))
	}
	return cmp.Compare(a.lane.number, b.lane.number)
}

func (c *cutter) start() {
	// Bounds of different lengths have no total order, so they are cut to the shortest.
	shortest := len(c.order)
	for i, l := range c.pending {
		if l.number = i; l.bound != nil {
			shortest = min(shortest, len(l.bound))
		}
	}
	for _, l := range c.pending {
		l.bound = l.bound[:min(shortest, len(l.bound))]
	}
	slices.SortFunc(c.pending, func(a, b *lane) int { return c.compare(a.boundary(), b.boundary()) })
	if c.wanted = c.query.BatchRows / 8; c.feeds == nil {
		c.wanted = cutBatches * c.query.BatchRows
	}
}

func (c *cutter) close() {
	for _, l := range slices.Concat(c.active, c.pending) {
		l.close()
	}
	c.active, c.pending = nil, nil
}

// next sets the next cut, which has no pieces at the end.
func (c *cutter) next(into *cut) error {
	for {
		if err := c.fill(); err != nil {
			return err
		}
		if len(c.active) == 0 {
			if len(c.pending) == 0 {
				return nil
			}
			c.openUpTo(c.pending[0].boundary())
			continue
		}
		if c.cutAlone(into) {
			return nil
		}
		if end := c.frontier(); !c.openUpTo(end) && c.cutAt(end, into) {
			return nil
		}
	}
}

// fill drops the lanes that have ended, and gives each other one a step of rows, or at least one.
func (c *cutter) fill() error {
	for _, l := range c.active {
		if err := l.fill(c); err != nil {
			return err
		}
	}
	c.active = slices.DeleteFunc(c.active, func(l *lane) bool {
		if l.rows == 0 {
			l.close()
		}
		return l.rows == 0
	})
	return c.query.Err()
}

// openUpTo opens the lanes that may have a row up to a place, and reports whether there were any.
func (c *cutter) openUpTo(end place) bool {
	count := sort.Search(len(c.pending), func(i int) bool { return c.compare(c.pending[i].boundary(), end) > 0 })
	for count < len(c.pending) && len(c.pending[count].bound) == 0 { // streams may wait for each other
		count++
	}
	for _, l := range c.pending[:count] {
		l.open(c.query)
	}
	if c.opened += count; count > 0 {
		c.active, c.pending = append(c.active, c.pending[:count]...), c.pending[count:]
		slices.SortFunc(c.active, func(a, b *lane) int { return a.number - b.number })
	}
	return count > 0
}

// cutAlone cuts the first lane's rows that come before those of all others, if there are enough.
func (c *cutter) cutAlone(into *cut) bool {
	first, rival := c.active[0], place{}
	challenge := func(p place) {
		if rival.lane == nil || c.compare(p, rival) < 0 {
			rival = p
		}
	}
	for _, l := range c.active[1:] {
		if c.compare(l.at(0), first.at(0)) < 0 {
			first, l = l, first
		}
		challenge(l.at(0))
	}
	if len(c.pending) > 0 {
		challenge(c.pending[0].boundary())
	}
	before := func(p place) bool { return rival.lane == nil || c.compare(p, rival) < 0 }
	if !before(first.at(min(first.rows, max(c.query.BatchRows/4, 1)) - 1)) {
		return false
	}
	first.stride = min(2*first.stride+1, 2*cutBatches*c.query.BatchRows)
	for _, l := range c.active {
		l.taking = 0
	}
	first.taking = first.search(first.rows, before)
	c.take(first.at(first.taking-1), into)
	return true
}

// frontier returns the last place up to which no lane has more than a step, or rows yet to come.
func (c *cutter) frontier() place {
	var least, greatest place
	for _, l := range c.active {
		switch p := l.at(min(l.rows, c.step) - 1); {
		case l.ended && l.rows <= c.step:
			if greatest.lane == nil || c.compare(p, greatest) > 0 {
				greatest = p
			}
		case least.lane == nil || c.compare(p, least) < 0:
			least = p
		}
	}
	if least.lane == nil {
		return greatest
	}
	return least
}

// cutAt cuts the rows up to a place, and sets the step for next time.
// It reports false, and cuts nothing, if they are far too many.
func (c *cutter) cutAt(end place, into *cut) bool {
	rows, rowBytes, columns := 0, 1, len(c.active[0].blocks[0].Vectors)
	for _, l := range c.active {
		l.stride, l.taking = 0, l.search(min(l.rows, c.step), func(p place) bool { return c.compare(p, end) <= 0 })
		rows, rowBytes = rows+l.taking, max(rowBytes, l.blocks[0].Bytes/l.blocks[0].Len)
	}
	room := c.room / (8 * c.query.Workers * (2*rowBytes + sorterBytes))
	useful := max(cutBatches*c.query.BatchRows, rowsPerLane*len(c.active))
	useful = min(useful, max(useful*usualValueBytes*columns/rowBytes, useful/16))
	c.wanted = max(min(2*c.wanted, useful, room), 1)
	step := c.step
	c.step = max(min(step*c.wanted/rows, 4*step, c.wanted), 1)
	if rows > 4*c.wanted && step > 1 {
		return false
	}
	c.take(end, into)
	return true
}

// take moves what the lanes are taking, whose last row is at end, to a cut. If the group
// of that row may go on, it leaves the group for the next cut, unless there is nothing else.
func (c *cutter) take(end place, into *cut) {
	if c.group != ungrouped && c.groupGoesOn(end) {
		earlier := func(p place) bool { return collate.Compare(p.keys, p.row, end.keys, end.row, c.order[:c.group]) < 0 }
		into.open = !slices.ContainsFunc(c.active, func(l *lane) bool { return l.taking > 0 && earlier(l.at(0)) })
		for i := 0; i < len(c.active) && !into.open; i++ {
			c.active[i].taking = c.active[i].search(c.active[i].taking, earlier)
		}
	}
	for _, l := range c.active {
		if l.taking > 0 {
			into.pieces, into.inputs = l.take(into.pieces), into.inputs+1
		}
		if l.feed == nil && len(l.blocks) <= 1 && l.rows < 3*c.step {
			if read := l.spool.ReadAhead(); read != nil {
				into.reads = append(into.reads, read)
			}
		}
	}
}

func (c *cutter) groupGoesOn(end place) bool {
	inGroup := func(p place) bool {
		return collate.Compare(p.keys, p.row, end.keys, end.row, c.order[:min(c.group, len(p.keys))]) <= 0
	}
	for _, l := range c.active {
		if l.taking < l.rows && inGroup(l.at(l.taking)) || l.taking == l.rows && !l.ended {
			return true
		}
	}
	return len(c.pending) > 0 && inGroup(c.pending[0].boundary())
}

// joined reports whether the last row of one piece is in the group of the first of the next.
func (c *cutter) joined(a, b colops.Piece) bool {
	return c.group != ungrouped && collate.Compare(a.Vectors, a.From+a.Len-1, b.Vectors, b.From, c.order[:c.group]) == 0
}
