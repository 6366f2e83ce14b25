package group

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/kernels"
)

// This file makes the states that the rows of a spilled group-join carry (join/fold.go), and reads them again.

// NewFolder returns what gives each worker its [join.Folder] of the part's side, or nil if its states cannot be carried.
func (p Part) NewFolder(q *colops.Query) func(*colops.Meter) join.Folder {
	if len(p.holders) > 0 { // they are no smaller than their rows
		return nil
	}
	return func(m *colops.Meter) join.Folder { return p.newAdder(q, m, true) }
}

// An adder aggregates the joined rows of one worker by their ids, in states that it keeps only briefly.
type adder struct {
	*stage
	project colops.Stage
	numbers *batch.Vector // if it has rows, they stand in for the ids
	counts  []int64
}

func (p Part) newAdder(q *colops.Query, m *colops.Meter, carrying bool) *adder {
	a := &adder{stage: newHash(q, m, p.spec(carrying)).newStage(), numbers: batch.NewVector(m.Arena)}
	a.local = a.newRange(0, 0, false)
	a.project = p.Project(m).Start(&visitStage{columns: a.inputs, visit: a.addInputs})
	return a
}

func (a *adder) Add(rows *batch.Batch, keys int) error {
	a.local.count = keys
	return a.project.Push(rows)
}

// addEach makes each row a group of its own.
func (a *adder) addEach(rows *batch.Batch) error {
	a.Reset()
	kernels.Count(batch.Make[int32](a.numbers, batch.Int32, rows.Len), 0)
	return a.Add(rows, rows.Len)
}

func (a *adder) Write(states *batch.Vector, bytes int) error {
	all := batch.Scratch(a.arena, &a.from, a.local.count)
	kernels.Count(all, 0)
	return a.local.states.Write(states, all, bytes)
}

func (a *adder) Reset() { a.local.states.Reset() }

// rowCounts returns how many rows each group of a carrying spec stands for, taking none for one.
func (a *adder) rowCounts() []int64 {
	counts, counter := batch.Scratch(a.arena, &a.counts, a.local.count), a.local.states.Column(a.counter)
	for i := range counts {
		counts[i] = int64(max(counter.Of(int32(i))[0], 1))
	}
	return counts
}

func (a *adder) addInputs(inputs []*batch.Vector) error {
	if a.numbers.Len > 0 {
		inputs[0] = a.numbers
	}
	if err := a.add(a.local, inputs, inputs[0].Len); err != nil {
		return err
	}
	return a.query.Err()
}

// addCarried adds the states that some rows carry to the groups u.ids, and returns the other rows, or nil for all.
func (u *updater) addCarried(g *groups, carried *batch.Vector) (kernels.Mask, error) {
	n := len(u.ids)
	marked := kernels.Mask(batch.Scratch(u.arena, &u.uncarried, kernels.MaskWords(n)))
	marked.Fill(n)
	marked.And(carried.Valid)
	rows := kernels.Select(batch.Scratch(u.arena, &u.carriers, n), marked, n)
	if len(rows) == 0 {
		return nil, nil
	}
	states := batch.NewVector(u.arena)
	defer states.Free()
	states.Take(carried, batch.Selection{Rows: rows})
	kernels.Gather(batch.Scratch(u.arena, &u.skipping, len(rows)), u.ids, rows)
	marked.Not(n)
	return marked, g.states.Read(u.skipping, states)
}

// A weigher is the way to the ordinary aggregation for joined rows that may carry states. Each is a
// group-join by itself: the states of one side are repeated for every row that the other stands for.
type weigher struct {
	*Join
	probe, build *adder
	keys         colops.Stage
}

func (j *Join) newWeigher(m *colops.Meter) *weigher {
	w := &weigher{Join: j, probe: j.Probe.newAdder(j.query, m, true), build: j.Build.newAdder(j.query, m, true)}
	w.keys = j.Plain.Project(m).Start(&visitStage{columns: colops.FirstColumns(j.Plain.keys), visit: w.absorb})
	return w
}

func (w *weigher) Push(b *batch.Batch) error {
	sides := [2]*adder{w.probe, w.build}
	for _, side := range sides {
		if err := side.addEach(b); err != nil {
			return err
		}
	}
	times := [2][]int64{w.build.rowCounts(), w.probe.rowCounts()}
	for i, side := range sides {
		if err := side.repeat(side.local.states, 0, times[i]); err != nil {
			return err
		}
	}
	return w.keys.Push(b)
}

func (w *weigher) absorb(keys []*batch.Vector) error {
	s, rows := w.absorbers.take(w.plain.newStage), w.probe.numbers.Codes()
	defer w.absorbers.put(s)
	return s.absorb(keys, sideGroups{w.probe.Spec, w.probe.local, rows}, sideGroups{w.build.Spec, w.build.local, rows})
}

func (*weigher) Flush() error { return nil }
