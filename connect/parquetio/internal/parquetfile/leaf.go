package parquetfile

import (
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/page"
	"github.com/volley-arrow/volley/connect/parquetio/internal/schema"
	"github.com/volley-arrow/volley/kernels"
)

// maxDictionary is the largest dictionary whose codes are handed on, as in [batch.Importer].
const maxDictionary = 1 << 16

// A leaf is one worker's reader of a stored column. It is the [column] of a flat field.
type leaf struct {
	*worker
	node *schema.Node
	converter

	chunk *chunk
	held  []*sharedPage // that have been used, and have rows that are still to be read

	dictionary *batch.Vector // an alias of the chunk's, once it is needed
	aliased    bool
	served     int // rows that have referred to it

	stored *batch.Vector
	parts  []*batch.Vector
	places []int32
}

func newLeaf(w *worker, node *schema.Node) *leaf {
	return &leaf{worker: w, node: node, converter: converterOf(node), dictionary: batch.NewVector(w.arena), stored: batch.NewVector(w.arena)}
}

// enter starts on a split of a chunk.
func (l *leaf) enter(c *chunk) {
	if l.held = l.held[:0]; c != l.chunk {
		l.chunk, l.aliased, l.served = c, false, 0
	}
}

// keepOnly lets go of the pages that have none of some rows, and reports whether there were any.
func (l *leaf) keepOnly(rows span) bool {
	before := len(l.held)
	l.held = slices.DeleteFunc(l.held, func(p *sharedPage) bool { return !p.overlaps(rows) })
	return len(l.held) < before
}

// page is like [chunk.page], and looks among the held pages first.
func (l *leaf) page(row, after int64) (*sharedPage, error) {
	for i := len(l.held) - 1; i >= 0 && after == anyPage; i-- {
		if p := l.held[i]; row < p.end && (row > p.first || row == p.first && !p.continues) {
			return p, nil
		}
	}
	p, err := l.chunk.page(l.worker, row, after)
	if err == nil {
		l.held = append(l.held, p)
	}
	return p, err
}

// A piece is the selected ones among n rows of a page, from one on.
type piece struct {
	*sharedPage
	from, n int
	sel     batch.Selection
}

// nextPiece returns the piece with the first of the selected rows of a window, and then the window and
// the selection that are left. after is as for [chunk.page].
func (l *leaf) nextPiece(window span, sel batch.Selection, after int64) (piece, span, batch.Selection, error) {
	p, err := l.page(window.first+int64(sel.Row(0)), after)
	if err != nil {
		return piece{}, span{}, sel, err
	}
	rows := window.within(p.span)
	part := piece{p, int(rows.first - p.first), int(rows.rows()), sel}
	switch {
	case rows == window:
		return part, span{}, sel, nil
	case sel.All():
		return part, span{rows.end, window.end}, sel, nil
	}
	count, _ := slices.BinarySearch(sel.Rows, int32(rows.end-window.first))
	part.sel = batch.Selection{Rows: batch.Scratch(l.arena, &l.places, count)}
	for i, row := range sel.Rows[:count] {
		part.sel.Rows[i] = row - int32(rows.first-window.first)
	}
	if count == len(sel.Rows) {
		window = span{}
	}
	return part, window, batch.Selection{Rows: sel.Rows[count:]}, nil
}

// load also takes a selection that repeats rows.
func (l *leaf) load(dst *batch.Vector, window span, sel batch.Selection) (err error) {
	parts := 0
	for ; window.rows() > 0; parts++ {
		var p piece
		if p, window, sel, err = l.nextPiece(window, sel, anyPage); err != nil {
			return err
		}
		if parts == 0 && window.rows() == 0 {
			return l.loadPiece(dst, p)
		}
		if err := l.loadPiece(l.part(parts), p); err != nil {
			return err
		}
	}
	return l.join(dst, parts)
}

// part returns the vector for one of the pieces of a load.
func (l *leaf) part(i int) *batch.Vector {
	if i == len(l.parts) {
		l.parts = append(l.parts, batch.NewVector(l.arena))
	}
	return l.parts[i]
}

func (l *leaf) join(dst *batch.Vector, parts int) error {
	err := dst.Concat(l.parts[:parts])
	if err == nil && dst.Dict == nil {
		dst.Narrow()
	}
	return err
}

// loadPiece sets dst to values of the leaf's type, or to codes into its dictionary.
func (l *leaf) loadPiece(dst *batch.Vector, p piece) error {
	switch {
	case p.OnlyNulls() || l.node.Leaf.Logical.Kind == meta.Null:
		dst.MakeNulls(l.kind, p.sel.Count(p.n))
		return nil
	case p.Coded:
		return l.loadCoded(dst, p.Page, p.from, p.n, p.sel)
	}
	return l.converter.load(dst, l.stored, func(dst *batch.Vector) { l.loader.Load(dst, p.Page, p.from, p.n, p.sel) })
}

// loadCoded keeps the codes once the dictionary has served enough rows to repay work on every entry.
func (l *leaf) loadCoded(dst *batch.Vector, p *page.Page, from, n int, sel batch.Selection) error {
	if !l.aliased {
		shared, err := l.chunk.loadDictionary(l.worker)
		if err != nil {
			return err
		}
		l.dictionary.Alias(shared)
		l.aliased = true
	}
	l.loader.Load(dst, p, from, n, sel)
	if least, greatest := kernels.MinMax(dst.Codes(), nil); least < 0 || int(greatest) >= l.dictionary.Len {
		return meta.Corrupt("a code is outside its dictionary of %d entries", l.dictionary.Len)
	}
	dst.Encode(dst, l.dictionary)
	if l.served += dst.Len; l.dictionary.Len > min(l.served, maxDictionary) {
		dst.Alias(dst.Flat())
	}
	return nil
}
