package colops

import (
	"slices"
	"time"
)

const (
	// lookEvery is how often a queue is looked at when no query comes or goes.
	lookEvery = 5 * time.Millisecond
	// A queue that has not moved for slowAfter may be jumped even though the workers are busy.
	slowAfter = 250 * time.Millisecond
	// When no large query has computed for stuckAfter, waiting is taken to be hopeless.
	stuckAfter = time.Second
)

// stall is what a gate knows of why its queue does not move.
//
// The running queries may be waiting for a queued one: it was started in the loop of one of them,
// or is the input of one. The gate cannot see that, but such a query is likely to be the newest. So
// the newest may jump the queue, into a reserve, whenever none that did so before is computing.
// As a last resort it runs in whatever memory is left, and ends one way or the other.
type stall struct {
	timer         *time.Timer
	moved, worked time.Duration // when the first in the queue was last admitted, and a large query last computed
	stuck         bool
}

// watch starts the looks at a queue that was empty.
func (g *Gate) watch() {
	if g.moved, g.worked = clock(), clock(); g.timer == nil {
		g.timer = time.AfterFunc(lookEvery, g.look)
	}
	g.timer.Reset(lookEvery)
}

func (g *Gate) look() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for q := range g.running {
		takes := q.takes.Load()
		if (takes != q.seen || q.computing()) && !q.demand.small() {
			g.worked = clock()
		}
		q.seen, q.fresh = takes, false
	}
	if len(g.queue) > 0 && clock()-g.worked >= stuckAfter {
		g.stuck, g.worked = true, clock()
	}
	if g.advance(); len(g.queue) > 0 {
		g.timer.Reset(lookEvery)
	}
}

// computing reports whether a running query has a use for a CPU slot, or is about to.
func (q *Query) computing() bool { return q.workers.Load() > 0 || q.fresh && q.takes.Load() == 0 }

// advance admits the queued queries that there is room for.
func (g *Gate) advance() {
	if len(g.queue) == 0 || g.short.Load() > 0 {
		return
	}
	computing, reserve, jumping := 0, int64(0), false
	for q := range g.running {
		if q.computing() {
			computing, jumping = computing+1, jumping || q.jumped
		}
		if q.jumped {
			reserve += q.granted
		}
	}
	// Queries that wait for their consumers or inputs leave the workers to more queries, with less memory each.
	ceiling := min(g.part(grantsUpTo)+reserve, g.part(urgentUpTo))
	for ; len(g.queue) > 0; computing++ {
		if first := g.queue[0]; !g.admitFairly(first) && (computing >= g.slots.count || !g.admit(first, first.least, ceiling)) {
			break
		}
		g.queue[0], g.queue, g.moved = nil, g.queue[1:], clock()
	}
	if len(g.queue) == 0 || jumping || computing >= g.slots.count && clock()-g.moved < slowAfter {
		return
	}
	last := len(g.queue) - 1
	newest := g.queue[last]
	grant, ceiling := newest.least, g.part(urgentUpTo)
	if g.stuck {
		grant, ceiling = min(grant, (g.budget.Limit()-g.budget.Claimed())/2), g.budget.Limit()
	}
	if newest.jumped = g.admit(newest, grant, ceiling); newest.jumped {
		g.queue = slices.Delete(g.queue, last, last+1)
	}
}
