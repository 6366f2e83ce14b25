// Package colops holds the operators and the driver that runs them.
//
// A query is a sequence of pipelines. Each pushes batches from a source, through operators, into a sink:
//
//	Source ─▶ Operator ─▶ Operator ─▶ Sink        shared by the workers
//	Reader ─▶  Stage   ─▶  Stage   ─▶ Stage       one for each worker
//
// Workers claim morsels of the source, and share nothing else until the sink combines their
// results. A worker holds one of the engine's CPU slots while it works on a morsel, and none
// while it waits for input or for the consumer. A pipeline's only worker is the caller's goroutine.
package colops

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/fault"
	"github.com/volley-arrow/volley/spillfile"
)

// Settings are what a query runs with.
type Settings struct {
	Budget     *batch.Budget
	Workers    int
	BatchRows  int
	Params     eval.Params
	Without    Shortcut
	Spill      *spillfile.Space // nil if spilling is forbidden
	SpillAfter int64            // the most bytes that an operator which can spill keeps in memory
	Profiled   bool             // count each operator's rows and time

	gate *Gate
	shares
}

// A Query is what the pipelines of one run share.
type Query struct {
	Settings
	ctx    context.Context
	cancel context.CancelCauseFunc

	failed func(error) // if not nil, is told of the error that stops it

	root    *Query                // that holds the meters
	closing atomic.Pointer[error] // the first error in closing a source
	mu      sync.Mutex
	meters  []*Meter
	ticket
	activity
}

// NewQuery starts a run, which ends with the context or at its first error.
func NewQuery(ctx context.Context, settings Settings) *Query {
	q := &Query{Settings: settings}
	q.ctx, q.cancel = context.WithCancelCause(ctx)
	q.root = q
	return q
}

// child returns a part of the query that can be stopped, or fail, without the rest.
func (q *Query) child() *Query {
	child := NewQuery(q.ctx, q.Settings)
	child.root = q.root
	return child
}

// Context returns the context that ends when the query does.
func (q *Query) Context() context.Context { return q.ctx }

// Fail stops the query, unless it has stopped already or err is nil.
func (q *Query) Fail(err error) {
	if err == nil {
		return
	}
	if q.failed != nil && q.ctx.Err() == nil && !errors.Is(err, errStopped) {
		q.failed(err)
	}
	q.cancel(failure{err, q})
}

// A failure tells the query's own errors from the cause of its caller's context.
type failure struct {
	error
	query *Query
}

// Err returns why the query has stopped, if it has.
func (q *Query) Err() error {
	q.Fail(q.Budget.Err())
	err := q.ctx.Err()
	if err == nil {
		return nil
	}
	if cause, ok := context.Cause(q.ctx).(failure); ok && cause.query == q { //nolint:errorlint // it is never wrapped
		return cause.error
	}
	return err
}

// Close frees all the query's memory and disk, and makes room for others. No worker may be running.
func (q *Query) Close() (err error) {
	starved := q.gate != nil && q.jumped && errors.Is(q.Err(), batch.ErrMemoryLimit)
	q.cancel(nil)
	for _, m := range q.meters {
		m.Arena.Close()
	}
	if q.Spill != nil {
		err = q.Spill.Close()
	}
	if q.gate != nil {
		q.gate.leave(q, starved)
	}
	if closing := q.closing.Load(); closing != nil {
		return *closing
	}
	return err
}

// together has so many workers do an operator's work, and waits for all. A lone one is the caller's goroutine.
func (q *Query) together(workers int, m *Meter, work func(w *Worker) error) error {
	if workers <= 1 {
		q.run(q.borrowedWorker(m), work)
		return q.Err()
	}
	var group sync.WaitGroup
	for range workers {
		group.Go(func() { q.run(q.ownWorker(m), work) })
	}
	group.Wait()
	return q.Err()
}

// run fails the query if work fails or panics. A panic of the caller's own code is the caller's.
func (q *Query) run(w *Worker, work func(w *Worker) error) {
	var err error
	defer func() {
		w.rest()
		q.Fail(err)
	}()
	fault.Guard(&err, &w.inCaller, func() error { return work(w) })
}

// Runner returns a [batch.Runner] that spreads tasks over the workers, and counts their time for an operator.
func (q *Query) Runner(m *Meter) batch.Runner {
	return func(tasks int, task func(i int) error) error {
		// The caller may go on after an error of a task, so that one does not stop the query.
		var next atomic.Int64
		var first atomic.Pointer[error]
		err := q.together(min(tasks, q.Workers), m, func(w *Worker) error {
			for i := next.Add(1) - 1; i < int64(tasks) && first.Load() == nil; i = next.Add(1) - 1 {
				if err := w.resume(m); err != nil {
					return err
				}
				if err := task(int(i)); err != nil {
					first.CompareAndSwap(nil, &err)
				}
				q.pace(&w.turn)
				w.rest()
			}
			return nil
		})
		if err == nil && first.Load() != nil {
			return *first.Load()
		}
		return err
	}
}
