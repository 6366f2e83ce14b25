package colops

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
)

// A blockStage turns the batches of a feed into blocks, and copies as little as it can.
type blockStage struct {
	*Feed
	deliver  func(*Block) error
	comparer collate.Comparer
	loader   *PieceLoader
	rows     int64 // that it has delivered

	arrays          []batch.Array   // one has no Data if its column is to be copied
	vectors, copied []*batch.Vector // one is nil if its column is not
}

func (f *Feed) newBlockStage(deliver func(*Block) error) *blockStage {
	arena, width := f.Meter.Arena, len(f.Columns)
	return &blockStage{
		Feed: f, deliver: deliver, comparer: collate.Comparer{Arena: arena}, loader: NewPieceLoader(arena, width),
		arrays: make([]batch.Array, width), vectors: make([]*batch.Vector, width),
	}
}

func (s *blockStage) Push(b *batch.Batch) error {
	lent := s.findArrays(b)
	s.copied = s.copied[:0]
	for i, column := range s.Columns {
		if s.vectors[i] = nil; s.arrays[i].Data == nil {
			v, err := b.Column(column)
			if err != nil {
				return err
			}
			s.vectors[i], s.copied = v.Flat(), append(s.copied, v.Flat())
		}
	}
	for from := 0; from < b.Len; {
		n := batch.Fit(s.copied, from, b.Len-from, s.query.BlockBytes())
		block, err := s.block(b, from, n, lent)
		if err != nil {
			return err
		}
		if err := s.deliver(block); err != nil {
			return err
		}
		if from, s.rows = from+n, s.rows+int64(n); s.Enough > 0 && s.rows >= s.Enough && !s.helped.Load() {
			return errStopped // without reading on until the consumer gets to say so
		}
	}
	return nil
}

// findArrays finds the columns that blocks can refer to. A stream's blocks may spill, and must keep no input
// alive that the budget does not know of. So they refer only to a small record that is lent, whose size it returns.
func (s *blockStage) findArrays(b *batch.Batch) (lent int) {
	if clear(s.arrays); !s.query.Uses(ZeroCopy) {
		return 0
	}
	if s.Stream {
		lent = b.Lend(s.arrays, s.Columns)
		if lent == 0 || lent > s.MaxBytes || slices.ContainsFunc(s.arrays, func(a batch.Array) bool { return !viewable(a) }) {
			clear(s.arrays)
			return 0
		}
		return lent
	}
	for i, column := range s.Columns {
		if a := b.Origin(column); a.Data != nil && batch.ValueType(a.Data.DataType()) == a.Data.DataType() && (i >= len(s.Order) || viewable(a)) {
			s.arrays[i] = a
		}
	}
	return 0
}

// viewable reports whether a flat vector can be had of an array without copying any text.
func viewable(a batch.Array) bool {
	t := a.Data.DataType()
	return batch.ValueType(t) == t && (batch.KindOf(t) != batch.Bytes || arrow.IsBinaryLike(t.ID()))
}

// block returns a block of n rows of a batch.
func (s *blockStage) block(b *batch.Batch, from, n, lent int) (*Block, error) {
	block, err := NewBlock(s.Meter.Arena, s.vectors, from, n)
	if err != nil {
		return nil, err
	}
	if len(s.copied) < len(s.Columns) {
		err = block.refer(partOf(s.arrays, b, from, n))
	}
	viewed := len(s.Order)
	if lent > 0 && err == nil {
		viewed, err = len(s.Columns), block.borrow(max(lent*n/s.arrays[0].Data.Len(), 1))
	}
	for i := 0; i < viewed && err == nil; i++ {
		if block.Vectors[i] == nil {
			err = block.view(s.loader, i)
		}
	}
	if err == nil && len(s.Order) > 0 && !s.comparer.Sorted(block.Vectors, s.Order, n) {
		err = errBackwards
	}
	if err != nil {
		block.Release()
		return nil, err
	}
	return block, nil
}

// partOf returns the arrays, and the selection from them, of n rows of a batch.
func partOf(arrays []batch.Array, b *batch.Batch, from, n int) ([]batch.Array, batch.Selection) {
	arrays = slices.Clone(arrays)
	if sel := b.Selection(); !sel.All() {
		return arrays, batch.Selection{Rows: sel.Rows[from:][:n]}
	}
	for i := range arrays {
		arrays[i].From, arrays[i].Rows = arrays[i].From+from, n
	}
	return arrays, batch.Selection{}
}

func (*blockStage) Flush() error { return nil }
