package colops

import (
	"time"
)

const (
	// A query waits for memory that others hold for up to shortPatience, but only
	// for idlePatience while none of them computes.
	shortPatience, idlePatience = 30 * time.Second, 250 * time.Millisecond
)

// AwaitMemory implements [batch.Waiter], for a query that needs more than its grant and loans while the
// engine is full. Meanwhile nobody is admitted or lent more, and its workers' slots serve the others.
// One that would hold over half the engine's memory does not wait, since it is likely to be the cause.
func (q *Query) AwaitMemory(bytes int64, try func() bool) bool {
	g := q.gate
	if q.Budget.Used()+bytes > g.budget.Limit()/2 {
		return false
	}
	g.short.Add(1)
	defer g.short.Add(-1)
	if q.short.Add(1) == 1 {
		g.slots.resize(q.Workers)
	}
	defer func() {
		if q.short.Add(-1) == 0 {
			g.slots.resize(-q.Workers)
		}
	}()
	for start := clock(); !try(); time.Sleep(2 * time.Millisecond) {
		if q.ctx.Err() != nil || clock()-start > shortPatience || g.hopeless(start) {
			return false
		}
	}
	return true
}

// hopeless reports whether no query that could free memory has computed for a while. It then
// starts that while anew, since the failure of the one that asks may save the others.
func (g *Gate) hopeless(since time.Duration) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	var takes int64
	for q := range g.running {
		if q.short.Load() == 0 && !q.demand.small() {
			if takes += q.takes.Load(); q.workers.Load() > 0 {
				g.hoped = clock()
			}
		}
	}
	idle := clock()-max(g.hoped, since) > idlePatience
	if idle || takes != g.takes {
		g.hoped, g.takes = clock(), takes
	}
	return idle
}
