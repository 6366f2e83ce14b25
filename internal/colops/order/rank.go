package order

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/kernels"
)

// A RankFunc numbers the rows of a partition.
type RankFunc uint8

// The ways to number rows. Package volley exports and describes them.
const (
	RowNumber RankFunc = iota
	Rank
	DenseRank
)

func (f RankFunc) String() string { return [...]string{"row number", "rank", "dense rank"}[f] }

// A Top says which rows of each partition are kept.
type Top struct {
	N      int64
	Per    int // so many first keys are the partition
	Func   RankFunc
	Ranked bool // the rank is a further column
}

// ranks is how the last row was numbered.
type ranks [DenseRank + 1]int64

// A ranker numbers sorted rows. It holds one worker's scratch.
type ranker struct {
	Top
	arena    *batch.Arena
	comparer collate.Comparer

	together []uint64
	kept     []int32 // the rows that rank within N
	numbers  []int64 // their ranks
}

func newRanker(arena *batch.Arena, top Top) *ranker {
	return &ranker{Top: top, arena: arena, comparer: collate.Comparer{Arena: arena}}
}

// keys returns how many of the keys must be in sorted order for rank.
func (r *ranker) keys(order []collate.Direction) int {
	if r.Func == RowNumber {
		return r.Per
	}
	return len(order)
}

// rank sets kept and numbers for n sorted rows, which go on from the carry's last one, if it has one.
func (r *ranker) rank(keys []*batch.Vector, order []collate.Direction, n int, state *carry) {
	order = order[:r.keys(order)]
	together := kernels.Mask(batch.Scratch(r.arena, &r.together, kernels.MaskWords(n-1)))
	tied := together
	if n > 1 {
		_, same := r.comparer.Adjacent(keys, order[:r.Per], n)
		if copy(together, same); r.Func != RowNumber {
			_, tied = r.comparer.Adjacent(keys, order, n)
		}
	}
	var inPartition, inTie int64 // 1 or 0, since branches on them would be mispredicted
	if state.last != nil && collate.Compare(state.last, 0, keys, 0, order[:r.Per]) == 0 {
		if inPartition = 1; collate.Compare(state.last, 0, keys, 0, order) == 0 {
			inTie = 1
		}
	}

	kept, numbers, count := batch.Scratch(r.arena, &r.kept, n), batch.Scratch(r.arena, &r.numbers, n), 0
	row, rank, dense := state.ranks[RowNumber], state.ranks[Rank], state.ranks[DenseRank]
	for i := range n {
		if i > 0 {
			inPartition, inTie = int64(together[(i-1)>>6]>>((i-1)&63)&1), int64(tied[(i-1)>>6]>>((i-1)&63)&1)
		}
		row = row&-inPartition + 1
		number := row
		if r.Func != RowNumber {
			rank, dense = rank&-inTie|row&(inTie-1), dense&-inPartition+1-inTie
			if number = rank; r.Func == DenseRank {
				number = dense
			}
		}
		kept[count], numbers[count] = int32(i), number
		count += int(uint64(number-1-r.N) >> 63)
	}
	r.kept, r.numbers, state.ranks = kept[:count], numbers[:count], ranks{row, rank, dense}
}

// full reports whether, in the one partition that was just ranked, no row after the last that was kept could be.
func (r *ranker) full() bool {
	if r.Func == DenseRank {
		return len(r.kept) > 0 && r.numbers[len(r.kept)-1] == r.N
	}
	return int64(len(r.kept)) >= r.N
}

// ranking is the reducer that keeps the best rows of each partition.
type ranking struct {
	*ranker
	reader *reader
	*chunk
	part batch.Vector
}

func (r *ranking) reduce(c *chunk, state *carry, open bool) error {
	if r.chunk = c; c.rows == 0 {
		return nil
	}
	keys, err := c.inOrder(r.keys(c.Order))
	if err != nil {
		return err
	}
	r.rank(keys, c.Order, c.rows, state)
	if state.last = nil; open {
		state.last = batch.CloneRow(keys, c.rows-1)
	}
	c.keep(r.kept)
	return nil
}

func (r *ranking) emit(c *chunk) error { return r.reader.push(r, c.rows) }

func (r *ranking) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	if column < len(r.Kinds) {
		return r.chunk.Load(dst, column, sel)
	}
	r.part.SetIntegers(batch.Int64, r.numbers[r.from:][:r.length])
	dst.Take(&r.part, sel)
	return nil
}

func (*ranking) Arrow(int) (arrow.ArrayData, int) { return nil, 0 }
