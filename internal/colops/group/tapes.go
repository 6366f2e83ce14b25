package group

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
)

// write appends the rows of some flat vectors to a tape, in blocks of a bounded size.
func (s *stage) write(tape *colops.Tape, vectors []*batch.Vector) error {
	if len(s.block) < len(vectors) {
		s.block = append(s.block, batch.NewVectors(s.arena, len(vectors)-len(s.block))...)
	}
	for from := 0; from < vectors[0].Len; {
		n := batch.Fit(vectors, from, vectors[0].Len-from, s.blockBytes())
		for i, v := range vectors {
			s.block[i].Slice(v, from, n)
		}
		if err := tape.Append(s.block[:len(vectors)], n); err != nil {
			return err
		}
		from += n
	}
	return s.query.Err()
}

// blockBytes is more than a merge's, since a worker has only one block open.
func (h *Hash) blockBytes() int {
	return max(h.query.BlockBytes(), min(h.workerBytes()/4, 256<<10), 8<<10)
}

// play visits a tape's rows, a batch at a time. Unless it is to be kept, the tape is then gone.
func (s *stage) play(tape *colops.Tape, keep bool, visit func(columns []*batch.Vector) error) error {
	loader := colops.NewTapeLoader(s.arena)
	defer loader.Close()
	var out *batch.Batch
	blocks, _, _ := tape.Size()
	next := loader.Play(tape, 0, blocks, keep)
	return s.query.PushAll(&visitStage{visit: visit}, func() (*batch.Batch, error) {
		if more, err := next(); !more {
			return nil, err
		} else if out == nil {
			out = batch.New(s.arena, loader.Width())
		}
		out.Reset(loader, loader.Len)
		return out, nil
	})
}

// A visitStage loads the listed columns of each batch, or all if there is no list.
type visitStage struct {
	visit   func(columns []*batch.Vector) error
	columns []int
	vectors []*batch.Vector
}

func (v *visitStage) Push(b *batch.Batch) error {
	if v.columns == nil {
		v.columns = colops.FirstColumns(b.Width())
	}
	if v.vectors == nil {
		v.vectors = make([]*batch.Vector, len(v.columns))
	}
	if err := b.Columns(v.vectors, v.columns); err != nil {
		return err
	}
	return v.visit(v.vectors)
}

func (*visitStage) Flush() error { return nil }
