package group

import (
	"cmp"
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/colops"
	"github.com/volley-arrow/volley/colops/order"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/kernels"
)

// This file spills a single group, which no hash of its keys can split. Only the states that keep values
// outgrow memory. They are drained to a tape each, and at the end filled with no more than the results need:
//
//	a set's values ──────▶ grouped by themselves ─▶ each once, to the state behind the set
//	a quantile's values ─▶ sorted ────────────────▶ those around the wanted ranks, with the weight of the rest

// drains reports whether the group's values may leave memory. Those of a stored state are its result.
func (h *Hash) drains() bool {
	return len(h.holders) > 0 && (h.partial || !slices.ContainsFunc(h.calls, func(c *aggregate.Call) bool { return c.Stores }))
}

func (s *stage) limitLone() error {
	if bytes := s.local.states.GrowingBytes(); s.drains() && bytes > s.workerBytes()/4 && s.outgrows(bytes) {
		return s.drainLone(s.local.states)
	}
	return nil
}

func (s *stage) drainLone(states *aggregate.States) error {
	s.mu.Lock()
	if s.drained == nil {
		s.drained = s.newTapes(len(s.holders))
	}
	s.mu.Unlock()
	states.WorkIn(&s.scratch)
	for i, state := range s.holders {
		err := s.holder(i).Drain(states.Column(state), []int32{0}, func(_ []int32, values []*batch.Vector) error { return s.write(s.drained[i], values) })
		if err != nil {
			return err
		}
	}
	return states.DropValues()
}

// combineLone merges the workers' states into the first, and brings back what was drained.
func (s *stage) combineLone() error {
	if s.drained != nil || s.drains() && !s.fitsTwice(s.locals) {
		for _, g := range s.locals {
			if err := s.drainLone(g.states); err != nil {
				return err
			}
		}
	}
	err := s.mergeLocals()
	for i := 0; i < len(s.drained) && err == nil && !s.partial; i++ {
		s.giveBack()
		if _, rows, _ := s.drained[i].Size(); rows > 0 {
			err = s.restore(s.holders[i], s.holder(i), s.drained[i])
		}
	}
	return err
}

func (s *stage) restore(state int, holder aggregate.Holder, tape *colops.Tape) error {
	inner, column := holder.Inner(), s.locals[0].states.Column(state)
	if inner == nil {
		return s.restoreRanks(state, holder, tape)
	}
	if holder = aggregate.HolderOf(inner); holder == nil {
		return s.eachOnce(tape, func(values []*batch.Vector) error { return inner.Add(column, s.onlyGroup(values[0].Len), values) })
	}
	weighed, ones := s.query.NewTape(), batch.NewVector(s.arena)
	err := s.eachOnce(tape, func(values []*batch.Vector) error {
		kernels.Fill(batch.Make[int64](ones, batch.Int64, values[0].Len), 1)
		return s.write(weighed, []*batch.Vector{values[0], ones})
	})
	if err != nil {
		return err
	}
	return s.restoreRanks(state, holder, weighed)
}

// onlyGroup returns the ids of n rows.
func (s *stage) onlyGroup(n int) []int32 {
	clear(batch.Scratch(s.arena, &s.ids, n))
	return s.ids
}

// eachOnce visits each different row of a tape.
func (s *stage) eachOnce(tape *colops.Tape, visit func(values []*batch.Vector) error) error {
	loader, p := colops.NewTapeLoader(s.arena), s.newSpilled(0)
	defer loader.Close()
	if err := loader.Read(tape, 0); err != nil {
		return err
	}
	p.rows = tape
	result, err := s.replay(NewSpec(colops.FirstColumns(loader.Width())), p)
	if err != nil {
		return err
	}
	r, values := &reader{result: result}, batch.NewVectors(s.arena, loader.Width())
	defer s.query.CloseMeter(result.meter)
	defer r.Close()
	for {
		g, from, n, err := r.advance()
		if n > 0 {
			if err = g.loadKeys(values, from, n, batch.Selection{}); err == nil {
				err = visit(values)
			}
		}
		if err = cmp.Or(err, s.query.Err()); err != nil || n == 0 && !r.claim(result) {
			return err
		}
	}
}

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

	// The sort is a query of its own, whose one worker stands in for this one.
	settings := s.query.Settings
	settings.Slots, settings.Workers, settings.SpillAfter = make(colops.Slots, 1), 1, int64(max(4*s.workerBytes(), leastNested))
	settings.Fit(colops.Demand{Holders: 1})
	q := colops.NewQuery(s.query.Context(), settings)
	defer q.Close()
	reading, sorting, columns := q.NewMeter("aggregate"), q.NewMeter("aggregate"), colops.FirstColumns(2)
	blocks, _, _ := tape.Size()
	sort := order.NewSort(q, sorting, order.Spec{Kinds: []batch.Kind{kind, batch.Int64}, Order: make([]batch.Direction, 1)}, columns, nil)
	sorted, err := sort.Run(q.From(&colops.Replay{Tape: tape, Arena: reading.Arena, To: blocks, Columns: columns}, reading))
	if err != nil {
		return err
	}
	return q.From(sorted, sorting).Into(picker, q.NewMeter("aggregate"))
}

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
