package order

import (
	"context"
	"slices"
	"sync"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
)

// Sort is the sink of a sort or a TopN.
//
//	rows ─▶ sorted runs, in memory or on disk ─▶ [Merge]
//
// Each worker sorts as many rows as suit its cache by their keys, and then gathers the other
// columns. A TopN ranks each run and keeps only its best rows, and ranks again in the merge.
// So it spills as a sort does, whatever the size of a partition or the number of ties.
//
// Order: ties come in no particular order.
// Memory: runs stay in memory while the budget has room. If there are then more than can be
// read at once, some are first merged into longer ones.
type Sort struct {
	Spec
	query   *colops.Query
	meter   *colops.Meter
	columns []int    // their positions in the input, or after the packing
	given   []int    // likewise, before it
	packing *packing // or nil
	top     *Top
	cutOff  *CutOff

	mu     sync.Mutex
	runs   []run
	held   int // bytes
	rows   int
	Counts SortCounts

	forRuns, forMerging colops.Loan
	room                int // bytes, for merging
}

// SortCounts says what a sort did.
type SortCounts struct{ Runs, Spilled, Remerged, Packed int }

type run struct {
	spool *colops.Spool
	first []*batch.Vector // its first row's keys
}

// NewSort returns a sort of the given columns of its input. With a top, it is a TopN.
func NewSort(q *colops.Query, m *colops.Meter, spec Spec, columns []int, top *Top) *Sort {
	s := newSort(q, m, spec, columns, top)
	if q.Uses(colops.PackedRows) {
		s.packing, s.Spec = newPacking(spec)
	}
	if s.packing != nil {
		s.columns, s.Counts.Packed = colops.FirstColumns(len(s.Kinds)), len(s.packing.packed)
	}
	return s
}

func newSort(q *colops.Query, m *colops.Meter, spec Spec, columns []int, top *Top) *Sort {
	s := &Sort{Spec: spec, query: q, meter: m, columns: columns, given: columns, top: top, room: q.Allowance()}
	if top != nil && top.Per == 0 {
		s.cutOff = &CutOff{order: spec.Order, keepsTies: top.Func != RowNumber}
	}
	return s
}

// CutOff returns the worst row that may still be among the best, for a TopN without partitions.
func (s *Sort) CutOff() *CutOff { return s.cutOff }

// Run consumes the input, and returns the source of the sorted rows.
func (s *Sort) Run(input *colops.Pipeline) (*Merge, error) {
	err := input.Into(s, s.meter)
	if err == nil {
		err = s.query.Runner(s.meter)(1, func(int) error { return s.thin() })
	}
	m := s.merge(s.meter, s.runs)
	if m.loans = []*colops.Loan{&s.forRuns, &s.forMerging}; s.packing != nil {
		m.after = func(next colops.Stage) colops.Stage { return s.packing.newUnpackStage(s.meter.Arena, next) }
	}
	return m, err
}

// Start implements [colops.Sink].
func (s *Sort) Start() colops.Stage {
	var stage colops.Stage = s.newStage()
	if s.top != nil && s.query.Uses(colops.CutOffs) {
		stage = s.newBarrier(stage)
	}
	if s.packing != nil {
		stage = s.packing.newPackStage(s.meter.Arena, s.given, stage)
	}
	return s.query.Coalesce(s.meter.Arena, s.given, stage)
}

// thin merges runs until few enough are on disk for all to be read at once.
func (s *Sort) thin() error {
	for {
		var spilled, kept []run
		widest := 1
		for _, r := range s.runs {
			if r.spool.Held == 0 {
				spilled, widest = append(spilled, r), max(widest, r.spool.Widest)
			} else {
				kept = append(kept, r)
			}
		}
		wanted := max(3*widest*len(spilled), s.query.Workers*min(s.rows, rowsPerLane*len(s.runs)+cutBatches*s.query.BatchRows)*cutRowBytes)
		s.room = s.query.Allowance() + s.query.Borrow(&s.forMerging, wanted-s.query.Allowance())
		fanIn := max(s.room/(3*widest), 2)
		if len(spilled) <= fanIn {
			return nil
		}
		if len(kept) > 0 { // their memory is better spent on merging
			s.runs = spilled
			if err := s.remerge(kept); err != nil {
				return err
			}
			s.held = s.query.Borrow(&s.forRuns, 0)
			continue
		}
		slices.SortStableFunc(spilled, func(a, b run) int { return a.spool.Len() - b.spool.Len() })
		// Several passes' worth are merged in one round, so that sorting the list is not quadratic.
		s.runs = nil
		for left := len(spilled); left > fanIn && len(spilled) > 1; {
			count := min(fanIn, left-fanIn+1, len(spilled))
			if err := s.remerge(spilled[:count]); err != nil {
				return err
			}
			spilled, left = spilled[count:], left-count+1
		}
		s.runs = append(s.runs, spilled...)
	}
}

func (s *Sort) merge(meter *colops.Meter, runs []run) *Merge {
	lanes, blocks := make([]*lane, len(runs)), 0
	for i, r := range runs {
		lanes[i], blocks = &lane{spool: r.spool, bound: r.first}, blocks+r.spool.Len()
	}
	m := newMerge(s.query, meter, s.Spec, lanes)
	m.room = s.room
	if m.serial = blocks <= max(len(runs), 2); s.top != nil {
		if m.group = s.top.Per; s.top.Ranked {
			m.width++
		}
		m.newReducer = func(r *reader) reducer { return &ranking{ranker: newRanker(meter.Arena, *s.top), reader: r} }
	}
	return m
}

// remerge merges runs into one more, on disk.
func (s *Sort) remerge(runs []run) error {
	w := &runWriter{Sort: s, spill: true, vectors: make([]*batch.Vector, len(s.Kinds))}
	if err := s.drain(runs, nil, w); err != nil {
		return err
	}
	s.Counts.Remerged++
	s.runs = append(s.runs, w.run)
	return nil
}

// drain pushes all of a merge of runs, on the calling worker. That never waits.
func (s *Sort) drain(runs []run, w *colops.Worker, stage colops.Stage) error {
	scratch := &colops.Meter{Arena: batch.NewArena(s.query.Budget, "merge of sorted runs")}
	defer scratch.Arena.Close()
	m := s.merge(scratch, runs)
	defer m.Close()
	m.start()
	r, _ := m.NewReader(w, stage)
	defer r.Close()
	for {
		if more, err := r.Claim(context.Background()); !more || err != nil {
			return err
		}
		if err := r.Run(); err != nil {
			return err
		}
	}
}

// A runWriter makes a run of sorted rows. As a stage, it takes the first columns of its batches.
type runWriter struct {
	*Sort
	run     run
	spill   bool
	vectors []*batch.Vector
}

func (w *runWriter) add(vectors []*batch.Vector, rows int) error {
	if w.run.spool == nil {
		w.run = run{w.query.NewSpool(w.meter), batch.CloneRow(vectors[:len(w.Order)], 0)}
	}
	for from := 0; from < rows; {
		n := batch.Fit(vectors, from, rows-from, w.query.BlockBytes())
		block, err := colops.NewBlock(w.meter.Arena, vectors, from, n)
		if err == nil {
			err = w.run.spool.Add(block, w.spill)
		}
		if from += n; err != nil {
			return err
		}
	}
	return w.query.Err()
}

func (w *runWriter) Push(b *batch.Batch) error {
	for i := range w.vectors {
		v, err := b.Column(i)
		if err != nil {
			return err
		}
		w.vectors[i] = v.Flat()
	}
	return w.add(w.vectors, b.Len)
}

func (*runWriter) Flush() error { return nil }
