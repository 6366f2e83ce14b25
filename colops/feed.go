package colops

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
)

// An Input is a part of a plan that an operator starts when it wants to, if at all.
type Input struct {
	Name    string // for errors
	Open    func(*Query) (*Pipeline, error)
	Columns []int // the positions of those that the operator takes
	Stream  bool  // it may wait on something outside the query
}

// A Feed runs an input on goroutines of its own, a little ahead of an operator that pulls from it.
// It starts with one worker and one block, and speeds up as its blocks are taken.
type Feed struct {
	Input
	Meter   *Meter
	Ordered bool
	Order   []batch.Direction // of its first columns, which is checked within each block
	Copied  int               // so many first columns are copied even if they are in Arrow arrays
	Eager   bool              // it starts with all its workers
	Vital   bool              // its error fails the query at once, not when it is reached

	Enough int64 // if not zero, no more rows than these are wanted

	Workers, BatchRows int
	MaxBytes           int           // that may wait
	Arrived            chan struct{} // is sent to when a poll may find something new; it has room for one

	parent, query *Query
	queue         *queue[*Block]
	pipeline      *Pipeline
	helped        atomic.Bool // it has more than one worker
}

// soloMorsels is how many morsels a feed's first worker does before others join it.
const soloMorsels = 4

// Start starts the input.
func (f *Feed) Start(q *Query) {
	f.parent, f.query, f.queue = q, q.child(), newQueue[*Block](f.Ordered, 0, int64(f.MaxBytes), f.Arrived)
	if f.Eager {
		f.queue.limit = f.queue.most
	}
	if f.query.BatchRows = f.BatchRows; f.Vital {
		f.query.failed = func(err error) { q.Fail(f.named(err)) }
	}
	work := func(l *lane[*Block]) error {
		stage := &blockStage{Feed: f, deliver: l.deliver, comparer: batch.Comparer{Arena: f.Meter.Arena}, vectors: make([]*batch.Vector, len(f.Columns))}
		return f.pipeline.drive(l.worker, f.query.Coalesce(f.Meter.Arena, f.Columns, stage), f.Meter, l)
	}
	f.queue.add(f.query, f.Meter, func(l *lane[*Block]) (err error) {
		if f.pipeline, err = f.Open(f.query); err != nil {
			return err
		}
		workers, err := f.pipeline.open()
		if err != nil {
			return err
		}
		solo := soloMorsels
		help := func() {
			for range min(workers, f.Workers) - 1 {
				f.helped.Store(true)
				f.queue.add(f.query, f.Meter, work)
			}
		}
		if f.Eager {
			help()
			return work(l)
		}
		l.ended = func() {
			if solo--; solo == 0 {
				help()
			}
		}
		return work(l)
	})
}

func (f *Feed) named(err error) error {
	if err == nil || f.Name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", f.Name, err)
}

// Poll returns the next block, if it is there. The caller releases it.
func (f *Feed) Poll() (*Block, State, error) {
	block, state := f.queue.poll()
	if state != Ended {
		return block, state, nil
	}
	err := f.query.Err()
	if f.Stop(); err != nil && f.parent.Err() != nil {
		return nil, Ended, f.parent.Err()
	}
	return nil, Ended, f.named(err)
}

// Stop stops the input, if it was started, and frees its memory.
func (f *Feed) Stop() {
	if f.query == nil {
		return
	}
	f.query.Fail(errStopped)
	if f.queue.close((*Block).Release); f.pipeline != nil {
		f.pipeline.close()
		f.pipeline = nil
	}
}

// Unsorted returns the error for rows that are out of order.
func (f *Feed) Unsorted() error { return f.named(errBackwards) }

var errBackwards = fmt.Errorf("%w: a row belongs before the one that it follows", batch.ErrUnsorted)

// A blockStage turns batches into blocks.
type blockStage struct {
	*Feed
	deliver         func(*Block) error
	comparer        batch.Comparer
	vectors, copied []*batch.Vector
	rows            int64 // that it has delivered
}

func (s *blockStage) Push(b *batch.Batch) error {
	var arrays []batch.Array
	for i, column := range s.Columns {
		s.vectors[i] = nil
		if a := b.Origin(column); !s.Stream && s.query.Uses(ZeroCopy) && a.Data != nil && batch.ValueType(a.Data.DataType()) == a.Data.DataType() {
			if arrays == nil {
				arrays = make([]batch.Array, len(s.Columns))
			}
			if arrays[i] = a; i >= s.Copied {
				continue
			}
		}
		v, err := b.Column(column)
		if err != nil {
			return err
		}
		s.vectors[i] = v.Flat()
	}
	if len(s.Order) > 0 && !s.comparer.Sorted(s.vectors, s.Order, b.Len) {
		return errBackwards
	}

	s.copied = slices.DeleteFunc(append(s.copied[:0], s.vectors...), func(v *batch.Vector) bool { return v == nil })
	for from := 0; from < b.Len; {
		n := batch.Fit(s.copied, from, b.Len-from, s.query.BlockBytes())
		block, err := NewBlock(s.Meter.Arena, s.vectors, from, n)
		if err == nil && arrays != nil {
			err = block.refer(partOf(arrays, b, from, n))
		}
		if err == nil {
			err = s.deliver(block)
		}
		if from, s.rows = from+n, s.rows+int64(n); err != nil {
			return err
		}
		if s.Enough > 0 && s.rows >= s.Enough && !s.helped.Load() {
			return errStopped // without reading on until the consumer gets to say so
		}
	}
	return nil
}

// partOf returns the arrays, and the selection from them, of n rows of a batch.
func partOf(arrays []batch.Array, b *batch.Batch, from, n int) ([]batch.Array, batch.Selection) {
	if n < b.Len {
		arrays = slices.Clone(arrays)
	}
	if sel := b.Selection(); !sel.All() {
		return arrays, batch.Selection{Rows: sel.Rows[from:][:n]}
	}
	for i := range arrays {
		arrays[i].From, arrays[i].Rows = arrays[i].From+from, n
	}
	return arrays, batch.Selection{}
}

func (*blockStage) Flush() error { return nil }
