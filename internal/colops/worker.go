package colops

import (
	"context"
	"runtime/pprof"
	"strconv"
	"time"

	"github.com/volley-arrow/volley/batch"
)

// A Worker is one goroutine's hold on a CPU slot, and its clock.
type Worker struct {
	query    *Query
	holding  bool
	inCaller bool   // it is running the consumer's loop
	meter    *Meter // that the time since is counted for
	since    time.Time
	turn     time.Duration // when its turn began

	working, resting context.Context // have its goroutine's pprof labels
}

// borrowedWorker returns a worker of an operator on the caller's goroutine. That has the pprof labels
// of the query's context, and two more while it computes.
func (q *Query) borrowedWorker(m *Meter) *Worker {
	labels := pprof.Labels("volley.operator", m.Arena.Name(), "volley.query", strconv.FormatInt(q.root.number, 10))
	return &Worker{query: q, working: pprof.WithLabels(q.ctx, labels), resting: q.ctx}
}

// ownWorker is like borrowedWorker, on a goroutine that the query has started, which keeps the labels.
func (q *Query) ownWorker(m *Meter) *Worker {
	w := q.borrowedWorker(m)
	w.resting = w.working
	pprof.SetGoroutineLabels(w.working)
	return w
}

// resume waits for a slot, and then counts time for an operator.
func (w *Worker) resume(m *Meter) error {
	w.query.takeSlot()
	w.holding = true
	pprof.SetGoroutineLabels(w.working)
	w.enter(m)
	return w.query.Err()
}

// rest gives up the slot, if the worker has one, and returns the operator that it was in.
func (w *Worker) rest() *Meter {
	if w.holding {
		w.query.giveSlot()
		w.holding = false
		pprof.SetGoroutineLabels(w.resting)
	}
	return w.enter(nil)
}

// Wait blocks until a channel is closed, without a CPU slot.
func (w *Worker) Wait(done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	default:
	}
	m := w.rest()
	select {
	case <-done:
	case <-w.query.ctx.Done():
	}
	return w.resume(m)
}

// enter counts time for another operator, and returns the one before.
func (w *Worker) enter(m *Meter) (before *Meter) {
	before, w.meter = w.meter, m
	if w.query.Profiled {
		now := time.Now()
		if before != nil {
			before.Nanos.Add(int64(now.Sub(w.since)))
		}
		w.since = now
	}
	return before
}

// A metered stage counts the rows that one operator gives, and the time that the next one takes.
type metered struct {
	Stage
	worker   *Worker
	from, to *Meter
}

func (m *metered) Push(b *batch.Batch) error {
	m.from.Rows.Add(int64(b.Len))
	defer m.worker.enter(m.worker.enter(m.to))
	return m.Stage.Push(b)
}

func (m *metered) Flush() error {
	defer m.worker.enter(m.worker.enter(m.to))
	return m.Stage.Flush()
}

// Aside lets a worker run whole pipelines in the midst of its morsel. It holds no CPU slot meanwhile.
func (q *Query) Aside(run func() error) error {
	q.giveSlot()
	defer q.takeSlot()
	return run()
}
