package group

import (
	"errors"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/kernels"
)

// This file moves partitions to disk and back.
//
//	partition ─ its groups, when it outgrows the lease ─┐
//	workers' tables ─ their groups of it, from then on ─┼─▶ tapes ─▶ a nested aggregation, with a new seed
//	queues ─ their rows, from then on ──────────────────┘            and its own partitions
//
// Only as many partitions go as must. Each is aggregated by one worker once those in memory have been
// read, so the workers take different ones. That may spill again, until one group is left: see lone.go.

// spilled is a partition on disk.
type spilled struct {
	rows   *colops.Tape   // of the spec's inputs
	states *colops.Tape   // of keys, and what States.Write gives
	values []*colops.Tape // for each holder, of keys and what it drains
}

func (p *spilled) bytes() (total int64) {
	for _, tape := range append([]*colops.Tape{p.rows, p.states}, p.values...) {
		_, _, bytes := tape.Size()
		total += bytes
	}
	return total
}

func (h *Hash) newTapes(n int) []*colops.Tape {
	tapes := make([]*colops.Tape, n)
	for i := range tapes {
		tapes[i] = h.query.NewTape(h.meter)
	}
	return tapes
}

func (h *Hash) newSpilled(holders int) *spilled {
	tapes := h.newTapes(2 + holders)
	return &spilled{tapes[0], tapes[1], tapes[2:]}
}

func (s *Spec) holder(i int) aggregate.Holder {
	return aggregate.HolderOf(s.layout.Accumulators[s.holders[i]])
}

// limitPartition evicts a partition that has grown, unless there is room.
func (s *stage) limitPartition(p *partition) error {
	before := p.bytes
	if p.bytes = p.groups.bytes(); p.bytes <= before || s.fits(p.bytes) {
		return nil
	}
	defer p.free()
	p.spilled = s.newSpilled(len(s.holders))
	return s.inBatches(0, p.len(), func(groups []int32) error { return s.writeGroups(p.spilled, p.groups, groups) })
}

// writeGroups adds the listed groups to a spilled partition.
func (s *stage) writeGroups(to *spilled, g *groups, listed []int32) error {
	if s.written == nil {
		s.written = batch.NewVectors(s.arena, s.keys+1)
	}
	keys := s.written[:s.keys:s.keys]
	withKeys := func(tape *colops.Tape, groups []int32, columns []*batch.Vector) error {
		if err := g.loadKeys(keys, 0, g.len(), batch.Selection{Rows: groups}); err != nil {
			return err
		}
		return s.write(tape, append(keys, columns...))
	}
	g.states.WorkIn(&s.scratch)
	for i, state := range s.holders {
		err := s.holder(i).Drain(g.states.Column(state), listed, func(owners []int32, values []*batch.Vector) error {
			kernels.Gather(owners, listed, owners)
			return withKeys(to.values[i], owners, values)
		})
		if err != nil {
			return err
		}
	}
	for states := s.written[s.keys]; len(listed) > 0; listed = listed[states.Len:] {
		if err := g.states.Write(states, listed, s.blockBytes()); err != nil {
			return err
		}
		if err := withKeys(to.states, listed[:states.Len], s.written[s.keys:]); err != nil {
			return err
		}
	}
	return nil
}

// replay aggregates a spilled partition on the calling worker. The caller closes the result's meter.
func (h *Hash) replay(spec *Spec, p *spilled) (result *Result, err error) {
	nested := newHash(h.query, h.meter.Part(), spec)
	defer func() {
		if result == nil {
			h.query.CloseMeter(nested.meter)
		}
	}()
	nested.nested, nested.partial, nested.sorting = true, h.partial, h.sorting
	if p.bytes() <= 32*int64(max(h.workerBytes(), leastNested)) { // it needs few partitions, if any
		nested.joined = 8
	}
	if err := nested.newStage().read(p); err != nil {
		return nil, err
	}
	r, err := nested.result()
	if err != nil {
		return nil, err
	}
	return r, nil
}

// read is a stage's whole input. Groups come first, since they go through the local table.
func (s *stage) read(p *spilled) (err error) {
	if len(s.holders) > 0 {
		s.lone, err = s.hasOneKey(p)
	}
	toLocal := func(tape *colops.Tape, add func(states *aggregate.States, columns []*batch.Vector) error) error {
		return s.play(tape, false, func(columns []*batch.Vector) error {
			g, n := s.localGroups(), columns[0].Len
			if err := s.find(g, columns[:s.keys], n); err != nil {
				return err
			}
			if err := add(g.states, columns[s.keys:]); err != nil {
				return err
			}
			return s.limitLocal(n)
		})
	}
	if err == nil {
		err = toLocal(p.states, func(states *aggregate.States, written []*batch.Vector) error { return states.Read(s.ids, written[0]) })
	}
	for i := 0; i < len(p.values) && err == nil; i++ {
		err = toLocal(p.values[i], func(states *aggregate.States, values []*batch.Vector) error {
			return s.holder(i).Refill(states.Column(s.holders[i]), s.ids, values)
		})
	}
	if err != nil {
		return err
	}
	err = s.play(p.rows, false, func(columns []*batch.Vector) error {
		copy(s.vectors, columns)
		return s.push(columns[0].Len)
	})
	if err != nil {
		return err
	}
	return s.Flush()
}

var errSecondKey = errors.New("there is a second key")

// hasOneKey reports whether a partition cannot be split any further. It mostly needs one block to tell.
func (s *stage) hasOneKey(p *spilled) (bool, error) {
	table := hashtable.New(s.query.TableConfig(s.meter, s.keys))
	defer table.Free()
	for _, tape := range []*colops.Tape{p.states, p.rows} { // each value's group is also among the states
		err := s.play(tape, true, func(columns []*batch.Vector) error {
			err := s.cursor.Insert(table, batch.Scratch(s.arena, &s.ids, columns[0].Len), columns[:s.keys])
			if err == nil && table.Len() > 1 {
				return errSecondKey
			}
			return err
		})
		if errors.Is(err, errSecondKey) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}
