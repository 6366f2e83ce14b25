package order

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/kernels"
)

// A chunk is some pieces as one sorted list of rows, and a [batch.Loader] of a window of that.
// It belongs to one worker. A column of several pieces is put together only when it is asked for.
type chunk struct {
	Spec
	arena  *batch.Arena
	pieces []colops.Piece
	total  int     // the rows of the pieces
	list   []int32 // the rows, numbered through the pieces; nil for all as they are
	rows   int
	from   int // of the window
	length int

	loader  *colops.PieceLoader
	loaded  []*batch.Vector // each column, once it has a form
	forms   []form
	compact []int32
	listed  []uint64
	sorter  collate.Sorter

	sorted, parts        []*batch.Vector
	part                 *batch.Vector
	picks, composed, own []int32
	mask                 []uint64
}

// A form says which rows a loaded column has.
type form uint8

const (
	unloaded form = iota
	whole         // those of the pieces
	sparse        // only the listed ones, at the places that compact gives
	arranged      // the listed ones, in the order of the list
)

func newChunk(arena *batch.Arena, spec Spec) *chunk {
	width := len(spec.Kinds)
	return &chunk{
		Spec: spec, arena: arena, loader: colops.NewPieceLoader(arena, width),
		loaded: batch.NewVectors(arena, width), forms: make([]form, width),
		sorter: collate.Sorter{Arena: arena},
		sorted: batch.NewVectors(arena, len(spec.Order)), part: batch.NewVector(arena),
	}
}

func (c *chunk) free() {
	for _, v := range c.loaded {
		v.Free()
	}
	c.part.Free()
	c.sorter.Free()
}

// reset makes the chunk the rows of some pieces, as they are.
func (c *chunk) reset(pieces []colops.Piece) {
	c.pieces, c.total, c.list, c.compact = pieces, 0, nil, c.compact[:0]
	for _, p := range pieces {
		c.total += p.Len
	}
	clear(c.forms)
	c.rows = c.total
}

// sort lists the rows of the pieces in order.
func (c *chunk) sort() error {
	keys, err := c.columns(len(c.Order))
	if err == nil {
		c.list = c.sorter.Sort(keys, c.Order, c.rows)
	}
	return err
}

// columns returns the first columns, for all the rows of the pieces.
func (c *chunk) columns(count int) ([]*batch.Vector, error) {
	for i := range count {
		if err := c.load(i); err != nil {
			return nil, err
		}
	}
	return c.loaded[:count], nil
}

// load makes sure that a column is loaded for all the rows of the pieces.
func (c *chunk) load(i int) error {
	if c.forms[i] == whole {
		return nil
	}
	c.forms[i] = whole
	return c.join(c.loaded[i], i, false)
}

// join loads a column, of all the rows or only of the listed ones.
func (c *chunk) join(dst *batch.Vector, i int, onlyListed bool) error {
	if len(c.pieces) == 1 && !onlyListed {
		c.loader.Piece = c.pieces[0]
		return c.loader.Load(dst, i, batch.Selection{})
	}
	if len(c.parts) < len(c.pieces) {
		c.parts = batch.NewVectors(c.arena, 2*len(c.pieces))
	}
	count, at := 0, 0
	defer func() {
		for _, part := range c.parts[:count] {
			part.Free()
		}
	}()
	for _, p := range c.pieces {
		var sel batch.Selection
		if onlyListed {
			mask := kernels.Mask(batch.Scratch(c.arena, &c.mask, kernels.MaskWords(p.Len)))
			mask.Load(batch.View[byte](c.listed), at, p.Len)
			sel.Rows, at = kernels.Select(batch.Scratch(c.arena, &c.picks, p.Len), mask, p.Len), at+p.Len
		}
		if sel.Count(p.Len) == 0 {
			continue
		}
		part := c.parts[count]
		c.loader.Piece, count = p, count+1
		if err := c.loader.Load(part, i, sel); err != nil {
			return err
		}
		if count > 1 && part.Kind == batch.Bytes {
			c.parts[count-2].Ahead = part.Data[part.Starts[0]:]
		} else if count > 1 {
			c.parts[count-2].Ahead = part.Data
		}
	}
	return dst.Concat(c.parts[:count])
}

// inOrder returns the first keys, in the order of the list.
func (c *chunk) inOrder(keys int) ([]*batch.Vector, error) {
	all, err := c.columns(keys)
	for i, v := range all {
		c.sorted[i].Take(v, batch.Selection{Rows: c.list})
	}
	return c.sorted[:keys], err
}

// keep narrows the chunk to the rows at some ascending places of its list. It may keep the slice.
func (c *chunk) keep(places []int32) {
	switch {
	case len(places) == c.rows:
		return
	case c.list == nil:
		c.list = places
	default:
		kernels.Gather(batch.Scratch(c.arena, &c.own, len(places)), c.list, places)
		c.list = c.own
	}
	c.rows = len(places)
}

func (c *chunk) window(from, n int) { c.from, c.length = from, n }

// Load implements [batch.Loader].
func (c *chunk) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	if len(c.pieces) == 1 {
		p := c.pieces[0]
		if c.loader.Piece = p; c.list == nil {
			c.loader.From, c.loader.Len = p.From+c.from, c.length
			return c.loader.Load(dst, column, sel)
		}
		return c.loader.Load(dst, column, c.inWindow(c.list, sel))
	}
	if c.forms[column] == unloaded {
		if err := c.loadPayload(column); err != nil {
			return err
		}
	}
	switch {
	case c.forms[column] == sparse:
		dst.Take(c.loaded[column], c.inWindow(c.compact, sel))
	case c.forms[column] == whole && c.list != nil:
		dst.Take(c.loaded[column], c.inWindow(c.list, sel))
	case sel.All():
		dst.Slice(c.loaded[column], c.from, c.length)
	default:
		c.part.Slice(c.loaded[column], c.from, c.length)
		dst.Take(c.part, sel)
	}
	return nil
}

func (c *chunk) loadPayload(column int) error {
	switch text := c.Kinds[column] == batch.Bytes; {
	case text && c.rows < c.total: // it is fetched only for rows that are kept; numbers are quicker to copy by the stretch
		if c.forms[column] = sparse; len(c.compact) == 0 {
			c.markListed()
		}
		return c.join(c.loaded[column], column, true)
	case text || c.list == nil || 8*c.total*len(c.Kinds) <= kernels.CacheBytes:
		return c.load(column)
	}
	// The other columns would push this one out of the cache before its later windows were gathered.
	err := c.join(c.part, column, false)
	if err == nil {
		c.forms[column] = arranged
		c.loaded[column].Take(c.part, batch.Selection{Rows: c.list})
	}
	return err
}

func (c *chunk) inWindow(rows []int32, sel batch.Selection) batch.Selection {
	return batch.Selection{Rows: rows[c.from:][:c.length]}.Then(sel, c.arena, &c.composed)
}

// markListed marks the listed rows, and numbers them among themselves.
func (c *chunk) markListed() {
	listed := batch.MaskOf(c.arena, &c.listed, c.total, c.list)
	numbers, count := batch.Scratch(c.arena, &c.picks, c.total), int32(0)
	for row := range numbers {
		numbers[row] = count
		count += int32(listed[row>>6] >> (row & 63) & 1)
	}
	kernels.Gather(batch.Scratch(c.arena, &c.compact, c.rows), numbers, c.list)
}

// Arrow implements [batch.ArrowLoader].
func (c *chunk) Arrow(column int) (arrow.ArrayData, int) {
	if len(c.pieces) > 1 || c.list != nil {
		return nil, 0
	}
	c.loader.Piece = c.pieces[0]
	data, from := c.loader.Arrow(column)
	return data, from + c.from
}
