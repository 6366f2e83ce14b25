package parquetfile

import (
	"slices"
	"sync"

	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/schema"
	"github.com/volley-arrow/volley/scan"
)

// windowBytes is about the most that the rows of a window should hold.
const windowBytes = 4 << 20

// A group is what the workers share of a row group. Its rows count from 0.
type group struct {
	*reading
	*meta.Group
	index      int            // among the file's groups that are read
	start      int64          // the rows of the file before it
	chunks     map[int]*chunk // of the requested columns, by leaf
	windowRows int
	piecemeal  bool // its pages are read ahead only once they are known to be wanted

	// verdict is whether the filters have ruled out the rows that no split has begun.
	verdict struct {
		gate
		asked, rejected bool
		begun           int64 // live rows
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

func (r *reading) newGroup(index int) *group {
	g := &group{reading: r, Group: &r.footer.Groups[index], index: index, start: r.starts[index], chunks: map[int]*chunk{}}
	g.unclaimed = span{0, g.Rows}
	var bytes float64
	for _, field := range r.fields {
		for node := range field.Leaves() {
			c := &chunk{group: g, Chunk: &g.Chunks[node.Leaf.Index], node: node, nested: isNested(field), pages: map[int64]*sharedPage{}}
			g.chunks[node.Leaf.Index] = c
			bytes += float64(max(c.PlainSize, 0)) + float64(c.Entries)*float64(1+node.Leaf.Width)
		}
	}
	g.windowRows = int(min(max(windowBytes*float64(g.Rows)/(bytes+1), 1), windowBytes))
	if r.bytes.Remote {
		g.readAhead(g.firstNeeds())
	}
	return g
}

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
