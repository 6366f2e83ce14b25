package colops

import (
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// A Block is rows that outlive their batch. It is immutable, and any workers may share it.
//
// A column is a copy, or refers to the Arrow array that it came from. It then has a vector that is
// a view of that, or is loaded only if and where it is needed.
type Block struct {
	Len     int
	Vectors []*batch.Vector // one is nil if its column is only in arrays
	Bytes   int

	arena  *batch.Arena
	arrays []batch.Array
	rows   []int32 // of the arrays; nil for all
	lent   int     // its share of the arrays' bytes, if they are the query's own memory
	refs   atomic.Int32
}

// NewBlock returns a block of copies of n rows of some vectors, starting at from.
func NewBlock(arena *batch.Arena, vectors []*batch.Vector, from, n int) (*Block, error) {
	b := &Block{Len: n, Vectors: make([]*batch.Vector, len(vectors)), Bytes: 1, arena: arena}
	b.Retain()
	var part *batch.Vector
	for i, v := range vectors {
		if v == nil {
			continue
		}
		if n < v.Len {
			if part == nil {
				part = batch.NewVector(arena)
				defer part.Free()
			}
			part.Slice(v, from, n)
			v = part
		}
		b.Vectors[i] = batch.NewVector(arena)
		if err := b.Vectors[i].Clone(v); err != nil {
			return nil, err
		}
		b.Bytes += max(b.Vectors[i].Bytes(), batch.SmallestBlock)
	}
	return b, nil
}

// refer adds references to the arrays that a selection picks the block's rows from.
func (b *Block) refer(arrays []batch.Array, sel batch.Selection) (err error) {
	if !sel.All() {
		if b.rows, err = batch.Alloc[int32](b.arena, b.Len); err != nil {
			return err
		}
		copy(b.rows, sel.Rows)
	}
	b.arrays = arrays
	for i, a := range arrays {
		if a.Data != nil {
			a.Data.Retain()
			batch.Resolve(arrays[i : i+1])
			b.Bytes += 8 * b.Len
		}
	}
	return nil
}

// view gives a column that the block refers to a vector as well.
func (b *Block) view(l *PieceLoader, column int) error {
	v := batch.NewVector(b.arena)
	l.Piece = Piece{b, 0, b.Len}
	err := l.Load(v, column, batch.Selection{})
	b.Vectors[column], v.Ahead = v, nil
	return err
}

// borrow counts the block's share of arrays that are the query's own memory.
func (b *Block) borrow(bytes int) error {
	err := b.arena.Reserve(int64(bytes))
	if err == nil {
		b.lent, b.Bytes = bytes, bytes
	}
	return err
}

func (b *Block) weight() int64 { return int64(b.Bytes) + 1<<10 }

// Retain adds a reference.
func (b *Block) Retain() { b.refs.Add(1) }

// Release frees the block when its last reference goes.
func (b *Block) Release() {
	if b.refs.Add(-1) > 0 {
		return
	}
	for _, v := range b.Vectors {
		if v != nil {
			v.Free()
		}
	}
	for _, a := range b.arrays {
		if a.Data != nil {
			a.Data.Release()
		}
	}
	batch.Free(b.arena, &b.rows)
	b.arena.Release(int64(b.lent))
}

// A Piece is consecutive rows of a block.
type Piece struct {
	*Block
	From, Len int
}

// A PieceLoader is a [batch.Loader] of one piece after another. It belongs to one worker.
type PieceLoader struct {
	Piece
	arena     *batch.Arena
	importers []*batch.Importer
	parts     []*batch.Vector
	composed  []int32
}

// NewPieceLoader returns a loader for blocks of so many columns.
func NewPieceLoader(arena *batch.Arena, columns int) *PieceLoader {
	return &PieceLoader{arena: arena, importers: make([]*batch.Importer, columns), parts: batch.NewVectors(arena, columns)}
}

// Load implements [batch.Loader].
func (l *PieceLoader) Load(dst *batch.Vector, column int, sel batch.Selection) (err error) {
	if v := l.Vectors[column]; v != nil && sel.All() {
		dst.Slice(v, l.From, l.Len)
		return nil
	} else if v != nil {
		l.parts[column].Slice(v, l.From, l.Len)
		dst.Take(l.parts[column], sel)
		return nil
	}
	a := &l.arrays[column]
	if l.importers[column] == nil {
		if l.importers[column], err = batch.NewImporter(l.arena, a.Data.DataType()); err != nil {
			return err
		}
	}
	if l.rows == nil {
		return l.importers[column].Load(dst, a, l.From, l.Len, sel)
	}
	return l.importers[column].Load(dst, a, 0, a.Rows, batch.Selection{Rows: l.rows[l.From:][:l.Len]}.Then(sel, l.arena, &l.composed))
}

// Arrow implements [batch.ArrowLoader].
func (l *PieceLoader) Arrow(column int) (arrow.ArrayData, int) {
	if column >= len(l.arrays) || l.rows != nil || l.lent > 0 {
		return nil, 0
	}
	return l.arrays[column].Data, l.arrays[column].From + l.From
}

// pushPiece pushes the rows of a piece, through the loader and a batch that it resets.
func (q *Query) pushPiece(stage Stage, p Piece, l *PieceLoader, out *batch.Batch) error {
	return q.PushAll(stage, func() (*batch.Batch, error) {
		if l.Piece = (Piece{p.Block, p.From, min(p.Len, q.BatchRows)}); p.Len == 0 {
			return nil, nil
		}
		p.From, p.Len = p.From+l.Len, p.Len-l.Len
		out.Reset(l, l.Len)
		return out, nil
	})
}
