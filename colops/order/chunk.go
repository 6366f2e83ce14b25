package order

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/colops"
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

	loader   *colops.PieceLoader
	loaded   []*batch.Vector // each column, for the rows of the pieces
	has      []bool
	sparse   []bool // the column has only the listed rows, at the places that compact gives
	compact  []int32
	listed   []uint64
	sorter   batch.Sorter
	comparer batch.Comparer

	sorted, parts        []*batch.Vector
	part                 *batch.Vector
	picks, composed, own []int32
	mask                 []uint64
}

func newChunk(arena *batch.Arena, spec Spec) *chunk {
	width := len(spec.Kinds)
	return &chunk{
		Spec: spec, arena: arena, loader: colops.NewPieceLoader(arena, width),
		loaded: batch.NewVectors(arena, width), has: make([]bool, width), sparse: make([]bool, width),
		sorter: batch.Sorter{Arena: arena}, comparer: batch.Comparer{Arena: arena},
		sorted: batch.NewVectors(arena, len(spec.Order)), part: batch.NewVector(arena),
	}
}

func (c *chunk) free() {
	for _, v := range c.loaded {
		v.Free()
	}
	c.sorter.Free()
}

// reset makes the chunk the rows of some pieces, which it sorts if it is told to.
func (c *chunk) reset(pieces []colops.Piece, sort bool) error {
	c.pieces, c.total, c.list, c.compact = pieces, 0, nil, c.compact[:0]
	for _, p := range pieces {
		c.total += p.Len
	}
	clear(c.has)
	if c.rows = c.total; !sort || c.total == 0 {
		return nil
	}
	keys, err := c.columns(len(c.Order))
	if err == nil {
		c.list = c.sorter.Sort(keys, c.Order, c.total)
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
	if c.has[i] && !c.sparse[i] {
		return nil
	}
	return c.join(i, false)
}

// join loads a column, of all the rows or only of the listed ones.
func (c *chunk) join(i int, sparse bool) error {
	c.has[i], c.sparse[i] = true, sparse
	if len(c.pieces) == 1 && !sparse {
		c.loader.Piece = c.pieces[0]
		return c.loader.Load(c.loaded[i], i, batch.Selection{})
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
		if sparse {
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
	return c.loaded[i].Concat(c.parts[:count])
}

// inOrder returns the first keys, in sorted order.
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
	if !c.has[column] {
		// Text and nested values are fetched only for rows that are kept. Numbers are quicker to copy by the stretch.
		sparse := c.rows < c.total && c.Kinds[column] == batch.Bytes
		if sparse && len(c.compact) == 0 {
			c.markListed()
		}
		if err := c.join(column, sparse); err != nil {
			return err
		}
	}
	switch {
	case c.sparse[column]:
		dst.Take(c.loaded[column], c.inWindow(c.compact, sel))
	case c.list != nil:
		dst.Take(c.loaded[column], c.inWindow(c.list, sel))
	case sel.All():
		dst.Slice(c.loaded[column], c.from, c.length)
	default:
		c.part.Slice(c.loaded[column], c.from, c.length)
		dst.Take(c.part, sel)
	}
	return nil
}

func (c *chunk) inWindow(rows []int32, sel batch.Selection) batch.Selection {
	return batch.Selection{Rows: rows[c.from:][:c.length]}.Then(sel, c.arena, &c.composed)
}

// markListed marks the listed rows, and numbers them among themselves.
func (c *chunk) markListed() {
	listed := kernels.Mask(batch.Scratch(c.arena, &c.listed, kernels.MaskWords(c.total)))
	clear(listed)
	for _, row := range c.list {
		listed.Set(int(row))
	}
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
