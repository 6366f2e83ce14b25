package colops

import "github.com/volley-arrow/volley/batch"

// coalesceBytes is the most text that is copied to make a batch longer.
const coalesceBytes = 256 << 10

// Coalesce puts a stage before next that gathers very short batches into longer ones, in order,
// so that next pays its cost for each batch less often. Only the listed columns can then be loaded.
func (q *Query) Coalesce(arena *batch.Arena, columns []int, next Stage) Stage {
	if !q.Uses(Coalescing) {
		return next
	}
	return &coalesceStage{next: next, arena: arena, columns: columns, rows: q.BatchRows}
}

type coalesceStage struct {
	next    Stage
	arena   *batch.Arena
	columns []int
	rows    int

	started bool // the first batch passes, since it may be the only one
	vectors []*batch.Vector
	slots   []int // each column's place in the store
	store   *batch.Store
	out     *batch.Batch
}

func (s *coalesceStage) Push(b *batch.Batch) error {
	if !s.started || 16*b.Len > s.rows {
		s.started = true
		return s.pass(b)
	}
	if s.store == nil {
		s.store, s.out = batch.NewStore(s.arena, len(s.columns)), batch.New(s.arena, b.Width())
		s.vectors, s.slots = make([]*batch.Vector, len(s.columns)), make([]int, b.Width())
		for slot, column := range s.columns {
			s.slots[column] = slot
		}
	}
	if err := b.Columns(s.vectors, s.columns); err != nil {
		return err
	}
	for _, v := range s.vectors {
		if v.Kind == batch.Bytes && v.Flat().TextBytes() > coalesceBytes {
			return s.pass(b)
		}
	}
	if err := s.store.Append(s.vectors, b.Len, batch.Selection{}); err != nil {
		return err
	}
	if 16*s.store.Len() > 15*s.rows || s.store.Bytes() > coalesceBytes {
		return s.emit()
	}
	return nil
}

func (s *coalesceStage) pass(b *batch.Batch) error {
	if err := s.emit(); err != nil {
		return err
	}
	return s.next.Push(b)
}

func (s *coalesceStage) emit() error {
	if s.store == nil || s.store.Len() == 0 {
		return nil
	}
	defer s.store.Reset()
	s.out.Reset(s, s.store.Len())
	return s.next.Push(s.out)
}

func (s *coalesceStage) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	return s.store.Load(dst, s.slots[column], 0, s.store.Len(), sel)
}

func (s *coalesceStage) Flush() error {
	if err := s.emit(); err != nil {
		return err
	}
	return s.next.Flush()
}
