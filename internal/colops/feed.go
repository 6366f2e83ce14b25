package colops

import (
	"fmt"
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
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
	Order   []collate.Direction // of its first columns, which every block has as vectors, and is checked within each
	Eager   bool                // it starts with all its workers
	Vital   bool                // its error fails the query at once, not when it is reached

	Enough int64                  // if not zero, no more rows than these are wanted
	Before func(next Stage) Stage // if not nil, gives a stage that the rows pass first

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
		stage := f.query.Coalesce(f.Meter.Arena, f.Columns, f.newBlockStage(l.deliver))
		if f.Before != nil {
			stage = f.Before(stage)
		}
		return f.pipeline.drive(l.worker, stage, f.Meter, l)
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
