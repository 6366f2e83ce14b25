package order

import (
	"fmt"

	"github.com/volley-arrow/volley/batch"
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
		l := &latest{LatestSpec: rule, reader: r, arena: m.Arena, picked: batch.NewVectors(m.Arena, len(spec.Kinds)), pair: batch.NewVectors(m.Arena, 2)}
		r.sort = l.sortWinners
		return l
	}
	if rule.Deleted != Absent {
		merge.after = func(next colops.Stage) colops.Stage {
			return &tombstones{Stage: next, LatestSpec: rule, arena: m.Arena}
		}
	}
	return merge
}

type latest struct {
	LatestSpec
	*reader
	arena *batch.Arena

	finished     *colops.Block // the winner of a group that ended with the chunk before
	picked, pair []*batch.Vector
	masks        []uint64
	winners      []int32
	words        []int64
	crowded      bool // the last chunk had several rows of a key from each of its inputs
}

var byVersion = []batch.Direction{{NullsFirst: true}}

// beats reports whether a row wins over one that came before it.
func (l *latest) beats(versions []*batch.Vector, row int, others []*batch.Vector, other int) bool {
	order := 0
	if l.Version != Absent {
		order = batch.Compare(versions[l.Version:], row, others[l.Version:], other, byVersion)
	}
	return order > 0 || order == 0 && !l.FirstWins
}

// sortWinners sorts a chunk. If keys repeat within the inputs, it first keeps only the winner of each.
func (l *latest) sortWinners(c *chunk) error {
	if l.crowded && c.rows > 0 {
		_, tied, err := l.groups(c)
		if err != nil {
			return err
		}
		c.keep(l.pick(c, tied))
	}
	return c.sort()
}

// groups returns a chunk's keys, and marks the rows that tie with the next. It loads the versions if there are any such.
func (l *latest) groups(c *chunk) (keys []*batch.Vector, tied kernels.Mask, err error) {
	if keys, err = c.inOrder(len(c.Order)); err == nil && c.rows > 1 {
		tied = l.ties(keys, c.rows)
	}
	if err == nil && l.Version != Absent && (tied.Count() > 0 || l.finished != nil) {
		err = c.load(l.Version)
	}
	return keys, tied, err
}

// ties marks each of n rows whose keys the next row has too.
func (l *latest) ties(keys []*batch.Vector, n int) kernels.Mask {
	words := kernels.MaskWords(n - 1)
	masks := kernels.Mask(batch.Scratch(l.arena, &l.masks, 2*words))
	tied, same := masks[:words], masks[words:]
	tied.Fill(n - 1)
	for _, key := range keys {
		l.pair[0].Slice(key, 0, n-1)
		l.pair[1].Slice(key, 1, n-1)
		batch.Same(same, l.pair[0], l.pair[1])
		tied.And(same)
	}
	return tied
}

func (l *latest) reduce(c *chunk, state *carry, open bool) error {
	l.finished, state.winner = state.winner, nil
	if c.rows == 0 {
		return nil
	}
	keys, tied, err := l.groups(c)
	if err != nil {
		return err
	}
	l.crowded = c.total > 2*l.cut.inputs*(c.rows-tied.Count())
	if l.finished == nil && !open && tied.Count() == 0 {
		return nil
	}
	winners := l.pick(c, tied)
	if held := l.finished; held != nil && batch.Compare(held.Vectors, 0, keys, 0, c.Order) == 0 {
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

// pick returns the place of each group's winner.
func (l *latest) pick(c *chunk, tied kernels.Mask) []int32 {
	winners, groups := batch.Scratch(l.arena, &l.winners, c.rows), 0
	if tied.Count() == 0 {
		kernels.Count(winners, 0)
		return winners
	}
	words := batch.Scratch(l.arena, &l.words, c.rows)
	switch rows := (batch.Selection{Rows: c.list}); {
	case l.Version == Absent:
		clear(words)
	case c.loaded[l.Version].Valid != nil || !c.loaded[l.Version].Kind.OneWord():
		winners[0] = 0
		for i := 1; i < c.rows; i++ {
			if !tied.Has(i - 1) {
				groups++
			} else if !l.beats(c.loaded, rows.Row(i), c.loaded, rows.Row(int(winners[groups]))) {
				continue
			}
			winners[groups] = int32(i)
		}
		return winners[:groups+1]
	case rows.All():
		words = c.loaded[l.Version].Word(0)
	default:
		kernels.Gather(words, c.loaded[l.Version].Word(0), c.list)
	}
	return kernels.GreatestOfRuns(winners, words, tied, l.FirstWins)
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
