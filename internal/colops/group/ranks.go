package group

import (
	"context"
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/order"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/kernels"
)

// restoreRanks fills a quantile's state from a tape of values and their weights.
func (s *stage) restoreRanks(state int, holder aggregate.Holder, tape *colops.Tape) error {
	var total int64
	kind := batch.Bool
	err := s.play(tape, true, func(columns []*batch.Vector) error {
		sum, _ := kernels.Sum(columns[1].Word(0), nil).Add(kernels.Wide(total))
		var fits bool
		if total, fits = sum.Int64(); !fits {
			return aggregate.ErrTooManyRows
		}
		kind = max(kind, columns[0].Kind) // decimals are narrow where they can be
		return nil
	})
	if err != nil {
		return err
	}
	picker := &rankPicker{stage: s, holder: holder, column: s.locals[0].states.Column(state), kept: batch.NewVectors(s.arena, 2), ranks: []int64{total - 1}}
	for i, call := range s.calls {
		if s.states[i] == state {
			picker.ranks = append(picker.ranks, int64(min(uint64(call.Quantile*float64(total)), uint64(total-1))))
		}
	}
	slices.Sort(picker.ranks)

	return s.query.Aside(func() error {
		s.sorting.Lock()
		defer s.sorting.Unlock()
		return sortInto(s.query, s.meter, picker, tape, kind)
	})
}

// sortInto sorts a tape of values and weights, and pushes them to a sink on one worker.
func sortInto(q *colops.Query, m *colops.Meter, sink colops.Sink, tape *colops.Tape, kind batch.Kind) error {
	reading, sorting, columns := q.NewPart(m), q.NewPart(m), colops.FirstColumns(2)
	blocks, _, _ := tape.Size()
	sort := order.NewSort(q, sorting, order.Spec{Kinds: []batch.Kind{kind, batch.Int64}, Order: make([]collate.Direction, 1)}, columns, nil)
	sorted, err := sort.Run(q.From(&colops.Replay{Tape: tape, Arena: reading.Arena, To: blocks, Columns: columns}, reading))
	if err != nil {
		return err
	}
	defer q.CloseMeter(sorting)
	return q.From(oneWorker{sorted}, sorting).Into(sink, sorting)
}

type oneWorker struct{ colops.Source }

func (s oneWorker) Open(ctx context.Context, _ int) (int, error) { return s.Source.Open(ctx, 1) }

// A rankPicker is the sink of sorted values and their weights. It keeps those near some ranks, and the
// last, and adds to each the weight of those that it left out before it. So those ranks keep their values.
type rankPicker struct {
	*stage
	holder aggregate.Holder
	column aggregate.Column
	ranks  []int64 // in order, of those that are not yet passed

	passed, leftOut int64
	kept            []*batch.Vector
}

// nearRanks covers both neighbours of a quantile, however it is rounded, and if a group-join repeats the rows.
const nearRanks = 2

func (p *rankPicker) Start() colops.Stage { return p }

func (*rankPicker) Flush() error { return nil }

func (p *rankPicker) Push(b *batch.Batch) error {
	var columns [2]*batch.Vector
	if err := b.Columns(columns[:], []int{0, 1}); err != nil {
		return err
	}
	rows, weights := batch.Scratch(p.arena, &p.from, b.Len)[:0], batch.Make[int64](p.kept[1], batch.Int64, b.Len)[:0]
	for row, weight := range columns[1].Word(0) {
		for p.ranks[0] < p.passed-nearRanks {
			p.ranks = p.ranks[1:]
		}
		if p.passed, p.leftOut = p.passed+weight, p.leftOut+weight; p.passed > p.ranks[0]-nearRanks {
			rows, weights, p.leftOut = append(rows, int32(row)), append(weights, p.leftOut), 0
		}
	}
	if len(rows) == 0 {
		return nil
	}
	p.kept[0].Take(columns[0], batch.Selection{Rows: rows})
	p.kept[1].SetIntegers(batch.Int64, weights)
	return p.holder.Refill(p.column, p.onlyGroup(len(rows)), p.kept)
}
