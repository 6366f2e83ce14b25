package colops

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/volley-arrow/volley/batch"
)

// Why a query is not admitted.
var (
	ErrClosed    = errors.New("the engine is closed")
	ErrQueueFull = errors.New("the engine's queue is full")
)

// A Gate shares an engine's memory and workers among its queries.
//
// A query is admitted with a grant that nobody else can take, and sizes its buffers by that.
// Operators that can spill borrow on top of it. What a query needs beyond both comes from whatever
// is unclaimed. Each use stops at a ceiling, so that there is always room for the next:
//
//	0                                  80%        90%       95%      limit
//	├────────── grants and loans ───────┼─ grants ─┼─ small ─┼─ needs ─┤
//	                                                 or nested
type Gate struct {
	budget    *batch.Budget
	slots     slots
	maxQueued int
	leased    atomic.Int64
	short     atomic.Int32 // reservations that wait

	mu      sync.Mutex
	running map[*Query]bool
	large   int // of those
	queue   []*Query
	counts  Load
	closed  bool
	stall
	hoped time.Duration // when those last had reason to
	takes int64         // of slots by the other queries, until then
}

// The ceilings, in hundredths of the limit.
const (
	loansUpTo  = 80
	grantsUpTo = 90
	urgentUpTo = 95
	// fairUpTo bounds the grants alone while the workers are busy: more queries would only spill more.
	fairUpTo = 50
)

// A ticket is a query's place at the gate.
type ticket struct {
	demand            Demand
	least, fair, most int64 // grants
	admitted          chan struct{}

	number          int64
	granted, leased int64
	jumped          bool  // it went before queries that had waited longer
	fresh           bool  // it was admitted since the last look at the queue
	seen            int64 // its takes of a slot at that look
}

// A Load is a gate's state at one moment.
type Load struct {
	Running, Queued   int // queries
	Started, Rejected int64
	Waited            time.Duration
	Granted, Leased   int64 // bytes
	Busy, Waiting     int   // workers
}

// NewGate returns the gate to a budget and so many workers, at which so many queries may wait.
func NewGate(budget *batch.Budget, workers, maxQueued int) *Gate {
	return &Gate{budget: budget, slots: slots{count: workers, free: workers}, maxQueued: maxQueued, running: map[*Query]bool{}}
}

func (g *Gate) part(percent int64) int64 { return g.budget.Limit() / 100 * percent }

// Admit waits until a query has a grant, or stops, and fits its settings to the grant.
// The query's budget is a child of the gate's.
func (g *Gate) Admit(q *Query, d Demand) error {
	q.gate, q.demand = g, d
	q.Budget.SetWaiter(q)
	q.least, q.fair, q.most = q.grants(d)
	queued, err := g.arrive(q)
	if queued {
		err = g.await(q)
	}
	if err == nil {
		q.fit(d, q.granted)
	}
	return err
}

func (g *Gate) arrive(q *Query) (queued bool, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return false, ErrClosed
	}
	if (len(g.queue) == 0 || q.demand.small()) && g.admitFairly(q) {
		return false, nil
	}
	if len(g.queue) == 0 {
		g.watch()
	}
	q.admitted, g.queue = make(chan struct{}), append(g.queue, q)
	if g.advance(); len(g.queue) > g.maxQueued {
		g.queue = g.queue[:len(g.queue)-1]
		g.counts.Rejected++
		return false, fmt.Errorf("%w: %d queries are running, and %d wait for memory", ErrQueueFull, len(g.running), len(g.queue))
	}
	return true, nil
}

func (g *Gate) await(q *Query) error {
	start := clock()
	select {
	case <-q.admitted:
	case <-q.ctx.Done():
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.counts.Waited += clock() - start; !g.running[q] {
		g.queue = slices.DeleteFunc(g.queue, func(other *Query) bool { return other == q })
		g.advance()
	}
	return q.Err()
}

// admitFairly admits a query if there is room for it to run well. Each gets less than the one
// before, so that hundreds can be paused by their consumers and still leave half for loans.
func (g *Gate) admitFairly(q *Query) bool {
	free, small := g.budget.Limit()-g.budget.Claimed(), q.demand.small()
	room := min(q.Budget.Limit(), free)
	share := min(max(room/4, q.demand.forWorkers(q.Workers)), room/5*2)
	if g.large > 0 || small && len(g.running) > 0 {
		share = min(share, free/int64(8*(len(g.running)+1)))
	}
	grant := max(min(share, q.most), q.fair)
	switch {
	case len(g.running) == 0:
		return g.admit(q, min(grant, free/4*3), g.budget.Limit())
	case small:
		return g.admit(q, grant, g.part(grantsUpTo)) || g.admit(q, q.least, g.part(urgentUpTo))
	}
	return g.short.Load() == 0 && (g.counts.Granted+grant <= g.part(fairUpTo) || g.large < 2*g.slots.count) && g.admit(q, grant, g.part(grantsUpTo))
}

func (g *Gate) admit(q *Query, grant, ceiling int64) bool {
	if !q.Budget.Assure(grant, ceiling) {
		return false
	}
	g.counts.Started++
	g.counts.Granted += grant
	g.running[q], q.number, q.granted, q.fresh = true, g.counts.Started, grant, true
	if !q.demand.small() {
		g.large++
	}
	if q.admitted != nil {
		close(q.admitted)
	}
	return true
}

// leave ends the grant and the loans of a query that holds no memory.
func (g *Gate) leave(q *Query, starved bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.running[q] {
		return
	}
	delete(g.running, q)
	q.Budget.Assure(-q.granted-q.leased, 0)
	g.counts.Granted -= q.granted
	g.leased.Add(-q.leased)
	if !q.demand.small() {
		g.large--
		g.stuck = g.stuck && q.jumped && !starved
	}
	g.advance()
}

// Close makes every query fail with [ErrClosed], now and from now on.
func (g *Gate) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, q := range slices.AppendSeq(g.queue, maps.Keys(g.running)) {
		q.Fail(ErrClosed)
	}
	g.closed, g.queue = true, nil
}

// Load returns the gate's state.
func (g *Gate) Load() Load {
	g.mu.Lock()
	defer g.mu.Unlock()
	load := g.counts
	load.Running, load.Queued, load.Leased = len(g.running), len(g.queue), g.leased.Load()
	load.Busy, load.Waiting = g.slots.load()
	return load
}
