package parquetfile

import (
	"slices"
	"sync"

	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/schema"
	"github.com/volley-arrow/volley/internal/storage"
	"github.com/volley-arrow/volley/scan"
)

// windowBytes is about the most that the rows of a window should hold.
const windowBytes = 4 << 20

// A group is what the workers share of a row group. Its rows count from 0.
type group struct {
	*reading
	*meta.Group
	number     int
	start      int64          // the rows of the file before it
	chunks     map[int]*chunk // of the requested columns, by leaf
	windowRows int
	piecemeal  bool // its pages are read ahead only once they are known to be wanted

	verdict struct {
		gate
		asked, rejected bool
		begun           int64 // rows
	}

	mu        sync.Mutex // also guards the chunks' pages
	unclaimed span
	splits    []*split
	releases  []func() // end the reading ahead
}

// A split is the rows of a group that one worker has claimed.
type split struct {
	span
	group   *group
	pending span // those that it has not left behind
}

func (r *reading) newGroup(number int) *group {
	g := &group{reading: r, Group: &r.footer.Groups[number], number: number, start: r.starts[number], chunks: map[int]*chunk{}}
	g.unclaimed = span{0, g.Rows}
	var bytes float64
	for _, field := range r.fields {
		for node := range field.Leaves() {
			c := &chunk{group: g, Chunk: &g.Chunks[node.Leaf.Index], node: node, nested: isNested(field), pages: map[int64]*sharedPage{}}
			g.chunks[node.Leaf.Index], bytes = c, bytes+float64(max(c.PlainSize, 0))+float64(c.Entries)*float64(1+node.Leaf.Width)
		}
	}
	g.windowRows = int(min(max(windowBytes*float64(g.Rows)/(bytes+1), 1), windowBytes))
	if r.bytes.Remote {
		g.readAhead(g.firstNeeds())
	}
	return g
}

// readAhead announces ranges that any of the group's splits may need.
func (g *group) readAhead(ranges []storage.Range) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.releases = append(g.releases, g.reader.ReadAhead(ranges))
}

// firstNeeds returns the ranges that decide which pages are wanted or, if there are none, all the pages.
func (g *group) firstNeeds() (ranges []storage.Range) {
	for c := range g.prunable {
		if c.Bloom.Offset > 0 || c.hasPageIndex() {
			g.piecemeal, ranges = true, append(ranges, rangeOf(c.Bloom), rangeOf(c.ColumnIndex))
		}
	}
	for _, c := range g.chunks {
		if ranges = append(ranges, rangeOf(c.OffsetIndex)); !g.piecemeal {
			ranges = append(ranges, rangeOf(c.Pages))
		}
	}
	return ranges
}

func rangeOf(r meta.Range) storage.Range { return storage.Range{Offset: r.Offset, Length: r.Size} }

// chunkOf returns the chunk of a leaf, or of the first one below a node.
func (g *group) chunkOf(field *schema.Node) *chunk { return g.chunks[field.Leaf.Index] }

// cut claims the next rows, so that what is left divides evenly.
func (g *group) cut() (s *split, last bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	rest := &g.unclaimed
	rows := rest.rows() / ((rest.rows()-1)/g.splitRows + 1)
	s = &split{span: *rest, group: g}
	if g.Direction == scan.Forward {
		s.end, rest.first = rest.first+rows, rest.first+rows
	} else {
		s.first, rest.end = rest.end-rows, rest.end-rows
	}
	s.pending, g.splits = s.span, append(g.splits, s)
	return s, rest.rows() == 0
}

// shrink says which of its rows a split may still read, and frees what nobody will.
func (s *split) shrink(pending span) {
	g := s.group
	g.mu.Lock()
	defer g.mu.Unlock()
	if s.pending = pending; pending.rows() == 0 {
		g.splits = slices.DeleteFunc(g.splits, func(other *split) bool { return other == s })
	}
	if len(g.splits) == 0 && g.unclaimed.rows() == 0 {
		g.free()
		return
	}
	for _, c := range g.chunks {
		c.freePages(g.isPending)
	}
}

func (g *group) isPending(rows span) bool {
	return rows.overlaps(g.unclaimed) || slices.ContainsFunc(g.splits, func(s *split) bool { return rows.overlaps(s.pending) })
}

func (g *group) free() {
	for _, c := range g.chunks {
		c.free()
	}
	for _, release := range g.releases {
		release()
	}
}

// A gate lets one worker at a time through. Unlike with a mutex, the others give up the CPU
// meanwhile, which the one inside may need to get back after it has waited for a read.
type gate struct {
	mu   sync.Mutex
	busy chan struct{}
}

func (g *gate) pass(wait scan.Wait, f func() error) error {
	for g.mu.Lock(); g.busy != nil; g.mu.Lock() {
		busy := g.busy
		g.mu.Unlock()
		if err := wait(busy); err != nil {
			return err
		}
	}
	g.busy = make(chan struct{})
	g.mu.Unlock()
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		close(g.busy)
		g.busy = nil
	}()
	return f()
}
