package colops

import (
	"sync/atomic"
	"time"

	"github.com/volley-arrow/volley/batch"
)

// A Meter is an operator's memory and, in a profiled query, its counts for all workers.
type Meter struct {
	Arena *batch.Arena
	Rows  atomic.Int64 // that it gave
	Nanos atomic.Int64 // that it computed
	// Of a scan: the rows that it has read, and those that statistics have spared it.
	Scanned, Pruned atomic.Int64

	whole  *Meter // of the operator, if this is for a part of one
	disk   DiskUse
	loan   Loan
	closed atomic.Bool
}

// DiskUse counts what an operator has spilled.
type DiskUse struct {
	Bytes, Rows atomic.Int64 // ever written
	RowsFreed   atomic.Int64
}

// Disk returns the counts of the whole operator.
func (m *Meter) Disk() *DiskUse {
	for m.whole != nil {
		m = m.whole
	}
	return &m.disk
}

// Closed reports whether the operator has ended.
func (m *Meter) Closed() bool { return m.closed.Load() }

// Part returns a meter for memory that the operator frees early. The caller closes it.
func (m *Meter) Part() *Meter {
	return &Meter{Arena: batch.NewArena(m.Arena.Budget(), m.Arena.Name()), whole: m}
}

// NewMeter returns a meter whose memory errors bear the operator's name.
func (q *Query) NewMeter(operator string) *Meter {
	return q.keep(&Meter{Arena: batch.NewArena(q.Budget, operator)})
}

// NewPart is like [Meter.Part], for a meter that is closed with the query at the latest.
func (q *Query) NewPart(m *Meter) *Meter { return q.keep(m.Part()) }

func (q *Query) keep(m *Meter) *Meter {
	q.root.mu.Lock()
	defer q.root.mu.Unlock()
	q.root.meters = append(q.root.meters, m)
	return m
}

// CloseMeter frees an operator's memory and ends its lease.
func (q *Query) CloseMeter(m *Meter) {
	m.closed.Store(true)
	m.Arena.Close()
	q.Borrow(&m.loan, 0)
}

// A Worker is one goroutine's hold on a CPU slot, and its clock.
type Worker struct {
	query    *Query
	holding  bool
	inCaller bool   // it is running the consumer's loop
	meter    *Meter // that the time since is counted for
	since    time.Time
	turn     time.Duration // when its turn began
}

// resume waits for a slot, and then counts time for an operator.
func (w *Worker) resume(m *Meter) error {
	w.query.takeSlot()
	w.holding = true
	w.enter(m)
	return w.query.Err()
}

// rest gives up the slot, if the worker has one, and returns the operator that it was in.
func (w *Worker) rest() *Meter {
	if w.holding {
		w.query.giveSlot()
		w.holding = false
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
