package order

import (
	"fmt"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/kernels"
)

// Absent is the position of a column that a spec does without.
const Absent = -1

// A LatestSpec says which row of a key wins, by the positions of columns.
type LatestSpec struct {
	Version, Deleted int  // or Absent
	FirstWins        bool // among equal versions; the inputs, and their rows, come newest first
	DeletedName      string
}

// NewLatest returns the merge of some inputs that keeps one row of each key.
//
//	oldest: 1a 2b 2c ─┐
//	                  ├─▶ 1a 2c 3e
//	newest: 3d 3e    ─┘
//
// The highest version wins, NULL being the lowest, and then the row that the merge gives last.
// A winner that is deleted is dropped. The other columns are loaded only after that.
func NewLatest(q *colops.Query, m *colops.Meter, spec Spec, rule LatestSpec, inputs []Input) *Merge {
	merge := NewMerge(q, m, spec, inputs)
	merge.group = len(spec.Order)
	merge.newReducer = func(r *reader) reducer {
		return &latest{judge: newJudge(m.Arena, rule), reader: r, picked: batch.NewVectors(m.Arena, len(spec.Kinds))}
	}
	if q.Uses(colops.CutOffs) {
		for _, l := range merge.pending {
			l.feed.Before = func(next colops.Stage) colops.Stage {
				return &heat{Stage: next, judge: newJudge(m.Arena, rule), columns: l.feed.Columns, keys: len(spec.Order), vectors: make([]*batch.Vector, len(spec.Kinds))}
			}
		}
	}
	if rule.Deleted != Absent {
		merge.after = func(next colops.Stage) colops.Stage {
			return &tombstones{Stage: next, LatestSpec: rule, arena: m.Arena}
		}
	}
	return merge
}

type latest struct {
	judge
	*reader

	finished *colops.Block // the winner of a group that ended with the chunk before
	picked   []*batch.Vector
}

func (l *latest) reduce(c *chunk, state *carry, open bool) error {
	l.finished, state.winner = state.winner, nil
	if c.rows == 0 {
		return nil
	}
	keys, err := c.inOrder(len(c.Order))
	if err != nil {
		return err
	}
	tied := l.ties(keys, c.rows)
	if l.Version != Absent && (tied.Count() > 0 || l.finished != nil) {
		if err := c.load(l.Version); err != nil {
			return err
		}
	}
	if l.finished == nil && !open && tied.Count() == 0 {
		return nil
	}
	winners := l.pick(c.loaded, batch.Selection{Rows: c.list}, c.rows, tied)
	if held := l.finished; held != nil && collate.Compare(held.Vectors, 0, keys, 0, c.Order) == 0 {
		if l.beats(c.loaded, batch.Selection{Rows: c.list}.Row(int(winners[0])), held.Vectors, 0) {
			l.finished = nil
			held.Release()
		} else if winners = winners[1:]; open && len(winners) == 0 {
			state.winner, l.finished = held, nil
		}
	}
	if c.keep(winners); !open || len(winners) == 0 {
		return nil
	}
	c.window(c.rows-1, 1)
	for i, v := range l.picked {
		if err := c.Load(v, i, batch.Selection{}); err != nil {
			return err
		}
	}
	if state.winner, err = colops.NewBlock(l.arena, l.picked, 0, 1); c.list == nil {
		c.list = winners
	}
	c.rows--
	return err
}

func (l *latest) emit(c *chunk) error {
	if held := l.finished; held != nil {
		l.finished = nil
		defer held.Release()
		vectors := batch.Vectors(held.Vectors)
		l.out.Reset(&vectors, 1)
		if err := l.next.Push(l.out); err != nil {
			return err
		}
	}
	return l.push(c, c.rows)
}

// tombstones is the stage after a merge's reader that drops deleted winners.
type tombstones struct {
	colops.Stage
	LatestSpec
	arena *batch.Arena
	masks []uint64
}

func (t *tombstones) Push(b *batch.Batch) error {
	v, err := b.Column(t.Deleted)
	if err != nil {
		return err
	}
	words, zero := kernels.MaskWords(b.Len), int64(0)
	masks := kernels.Mask(batch.Scratch(t.arena, &t.masks, 2*words))
	deleted, other := masks[:words], masks[words:]
	if v.Kind == batch.Uint64 {
		zero = -1 << 63
	}
	batch.InRange(deleted, v, zero+1, zero+1)
	batch.InRange(other, v, zero, zero+1)
	other.Not(b.Len)
	if other.And(v.Valid); other.Count() > 0 {
		return fmt.Errorf("latest: %w: column %q marks deleted rows, and has a value that is neither 0 nor 1", batch.ErrInvalidCast, t.DeletedName)
	}
	deleted.And(v.Valid)
	deleted.Not(b.Len)
	if b.Keep(deleted); b.Len == 0 {
		return nil
	}
	return t.Stage.Push(b)
}
