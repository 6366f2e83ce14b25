package order

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/kernels"
)

const (
	// A run has so many batches, which the cache holds, until that would make more than about
	// runsPerDoubling runs each time that a worker's rows double.
	runBatches, runsPerDoubling = 32, 64
	// blockBatches is the most batches in a block of a run.
	blockBatches = 4
	manyColumns  = 4
	// sorterBytes is the scratch that sorting takes for each row.
	sorterBytes = 48
)

// A sortStage is one worker's part of a sort.
type sortStage struct {
	*Sort
	arena *batch.Arena

	staged *batch.Store
	seen   int // rows
	best   int // rows of staged that are left from the last ranking
	sorter collate.Sorter
	ranker *ranker
	loan   colops.Loan
	lent   int // bytes

	inputs, all, picked []*batch.Vector
	rows                []int32
	mask                []uint64
}

func (s *Sort) newStage() *sortStage {
	arena, width := s.meter.Arena, len(s.Kinds)
	stage := &sortStage{
		Sort: s, arena: arena, staged: batch.NewStore(arena, width), sorter: collate.Sorter{Arena: arena},
		inputs: make([]*batch.Vector, width), all: batch.NewVectors(arena, width), picked: batch.NewVectors(arena, width),
	}
	if s.top != nil {
		stage.ranker = newRanker(arena, *s.top)
	}
	return stage
}

// room returns the bytes that the staged rows may take, with what sorting them does.
func (s *sortStage) room() int { return min(s.query.Allowance()/4*3/s.query.Workers+s.lent, 1<<30) }

func (s *sortStage) Push(b *batch.Batch) error {
	if s.cutOff != nil && int64(b.Len)/4 > s.top.N {
		if err := s.keepBest(b); err != nil {
			return err
		}
	}
	if err := s.load(b, len(s.columns)); err != nil {
		return err
	}
	for from := 0; from < b.Len; {
		n, part := batch.Fit(s.inputs, from, b.Len-from, s.room()/4), s.inputs
		if n < b.Len {
			part = s.picked
			for i, v := range s.inputs {
				part[i].Slice(v, from, n)
			}
		}
		if err := s.staged.Append(part, n, batch.Selection{}); err != nil {
			return err
		}
		if from, s.seen = from+n, s.seen+n; s.full() {
			if err := s.sortStaged(false); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sortStage) load(b *batch.Batch, columns int) error {
	for i, column := range s.columns[:columns] {
		v, err := b.Column(column)
		if err != nil {
			return err
		}
		s.inputs[i] = v.Flat()
	}
	return nil
}

// keepBest narrows a batch to its own best rows, by their keys alone, so that
// the other columns are not copied even if every row is better than those before.
func (s *sortStage) keepBest(b *batch.Batch) error {
	if err := s.load(b, len(s.Order)); err != nil {
		return err
	}
	b.Keep(batch.MaskOf(s.arena, &s.mask, b.Len, s.order(s.inputs, b.Len)))
	return nil
}

func (s *sortStage) full() bool {
	rows := s.staged.Len()
	if s.cutOff != nil && int64(rows)/2 >= max(s.top.N, int64(s.best)) {
		return true
	}
	bytes := s.staged.Bytes()
	cached := max(rows, bytes/(usualValueBytes*len(s.Kinds))) >= runBatches*s.query.BatchRows
	return !s.fits(bytes, rows) || s.cutOff == nil && cached && rows >= s.seen/runsPerDoubling
}

// fits reports whether there is room to stage and sort so many rows. A store may take twice their size.
func (s *sortStage) fits(bytes, rows int) bool {
	needed := 2*bytes + sorterBytes*rows
	if needed >= s.room() {
		most := int(min(s.query.Budget.Limit()/4, 1<<30)) / s.query.Workers // the rest is better spent on runs
		s.lent = s.query.Borrow(&s.loan, min(s.lent+needed+needed/2-s.room(), most))
	}
	return needed < s.room()
}

// order returns n rows of some columns in sorted order, without those that a TopN has no use for.
func (s *sortStage) order(columns []*batch.Vector, n int) []int32 {
	rows := s.sorter.Sort(columns, s.Order, n)
	if s.ranker == nil {
		return rows
	}
	for i := range s.ranker.keys(s.Order) {
		s.picked[i].Take(columns[i], batch.Selection{Rows: rows})
	}
	s.ranker.rank(s.picked, s.Order, n, &carry{})
	kernels.Gather(batch.Scratch(s.arena, &s.rows, len(s.ranker.kept)), rows, s.ranker.kept)
	if s.cutOff != nil && s.ranker.full() {
		s.cutOff.tighten(columns, int(s.rows[len(s.rows)-1]))
	}
	return s.rows
}

// sortStaged makes a run of the staged rows. A TopN without partitions keeps its best ones staged instead, while they are few.
func (s *sortStage) sortStaged(last bool) error {
	if err := s.staged.LoadFirst(s.all, 0, s.staged.Len(), batch.Selection{}); err != nil {
		return err
	}
	rows, bytes := s.order(s.all, s.staged.Len()), s.staged.Bytes()
	bytes = bytes / s.staged.Len() * len(rows)
	if s.best = 0; s.cutOff != nil && !last && s.fits(2*bytes, 2*len(rows)) {
		s.best = len(rows)
		return s.staged.Arrange(rows)
	}
	// Gathering a block at a time would fetch each of many columns again for every block.
	arranged := len(s.all) > manyColumns && bytes > 2*kernels.CacheBytes
	if arranged {
		if err := s.staged.Arrange(rows); err != nil {
			return err
		}
	}

	w := runWriter{Sort: s.Sort, spill: s.reserve(len(rows), bytes)}
	step := min(blockBatches*s.query.BatchRows, max(s.query.BlockBytes()*len(rows)/max(bytes, 1), 64))
	for from := 0; from < len(rows); from += step {
		var err error
		n := min(step, len(rows)-from)
		if arranged {
			err = s.staged.LoadFirst(s.picked, from, n, batch.Selection{})
		} else {
			for i, v := range s.all {
				s.picked[i].Take(v, batch.Selection{Rows: rows[from:][:n]})
			}
		}
		if err == nil {
			err = w.add(s.picked, n)
		}
		if err != nil {
			return err
		}
	}
	s.staged.Reset()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, w.run)
	return nil
}

// reserve counts a run of that size, and reports whether it must go to disk.
func (s *Sort) reserve(rows, bytes int) (spill bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rows += rows
	if s.Counts.Runs++; !s.query.Keeps(&s.forRuns, s.held+bytes) {
		s.Counts.Spilled++
		return true
	}
	s.held += bytes
	return false
}

// Flush ends the worker's input.
func (s *sortStage) Flush() (err error) {
	if s.staged.Len() > 0 {
		err = s.sortStaged(true)
	}
	s.staged.Free()
	s.sorter.Free()
	for i := range s.all {
		s.all[i].Free()
		s.picked[i].Free()
	}
	s.lent = s.query.Borrow(&s.loan, 0)
	return err
}
