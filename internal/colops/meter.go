package colops

import (
	"sync/atomic"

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
