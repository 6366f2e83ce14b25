package colops

import (
	"context"
	"runtime"
	"slices"
	"sync"
)

// A State is what a look at an input found.
type State uint8

// The states.
const (
	Ready   State = iota
	Pending       // nothing yet
	Ended
)

type item interface{ weight() int64 }

// A queue carries items from workers to one consumer, if need be in the order of their morsels.
//
// Workers run ahead until a limited weight is waiting. The worker of the morsel that the consumer
// needs may always add one item, so a full queue cannot deadlock. The limit may start low, and
// then grows with what is consumed, so that a consumer who wants little causes little work.
type queue[T item] struct {
	ordered bool
	arrived chan struct{} // is sent to, without waiting, when a poll may find something new
	group   sync.WaitGroup

	mu      sync.Mutex
	room    sync.Cond
	first   int         // the morsel that the consumer needs
	morsels []morsel[T] // from that one on; a single one if there is no order
	workers int         // that have not left

	weight, limit, most int64
}

type morsel[T item] struct {
	items []T
	taken int
	done  bool
}

func newQueue[T item](ordered bool, limit, most int64, arrived chan struct{}) *queue[T] {
	q := &queue[T]{ordered: ordered, limit: limit, most: most, arrived: arrived}
	q.room.L = &q.mu
	return q
}

func (q *queue[T]) at(number int) *morsel[T] {
	for len(q.morsels) <= number-q.first {
		q.morsels = append(q.morsels, morsel[T]{})
	}
	return &q.morsels[number-q.first]
}

// notify sends to a channel, unless that would wait.
func notify(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// add starts a worker of a query. The queue ends when every worker has.
func (q *queue[T]) add(query *Query, m *Meter, work func(*lane[T]) error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.workers++
	q.group.Go(func() {
		l := &lane[T]{queue: q, worker: query.ownWorker(m)}
		defer context.AfterFunc(query.ctx, func() { q.change(q.room.Broadcast) })()
		defer q.change(func() { q.workers-- })
		query.run(l.worker, func(*Worker) error { return work(l) })
	})
}

func (q *queue[T]) change(f func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	f()
	notify(q.arrived)
}

// poll returns the next item, if it is there.
func (q *queue[T]) poll() (next T, state State) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for {
		switch m := q.at(q.first); {
		case m.taken < len(m.items):
			next, m.items[m.taken] = m.items[m.taken], next
			if m.taken++; 2*m.taken >= len(m.items) {
				m.items, m.taken = slices.Delete(m.items, 0, m.taken), 0
			}
			q.weight, q.limit = q.weight-next.weight(), min(q.limit+next.weight()/2, q.most)
			if 2*q.weight <= q.limit || len(m.items) == 0 {
				q.room.Broadcast()
			}
			return next, Ready
		case m.done:
			q.first, q.morsels = q.first+1, q.morsels[1:]
			q.room.Broadcast()
		case q.workers == 0:
			return next, Ended
		default:
			return next, Pending
		}
	}
}

// close waits for the workers, whose query must have stopped, and discards what was not consumed.
func (q *queue[T]) close(discard func(T)) {
	q.group.Wait()
	for _, m := range q.morsels {
		for _, left := range m.items[m.taken:] {
			discard(left)
		}
	}
	q.morsels = nil
}

// A lane is one worker's way into a queue.
type lane[T item] struct {
	*queue[T]
	worker *Worker
	morsel int
	ended  func() // if not nil, is called after each morsel
}

func (l *lane[T]) begin(morsel int) {
	if l.ordered {
		l.morsel = morsel
	}
}

func (l *lane[T]) end() {
	if l.ordered {
		l.change(func() { l.at(l.morsel).done = true })
		runtime.Gosched() // with every core busy, the consumer would not run until the queue was full
	}
	if l.ended != nil {
		l.ended()
	}
}

// deliver adds an item, and then waits, without a CPU slot, until there is room for another.
func (l *lane[T]) deliver(next T) error {
	l.mu.Lock()
	m := l.at(l.morsel)
	m.items, l.weight = append(m.items, next), l.weight+next.weight()
	if l.morsel == l.first {
		notify(l.arrived)
	}
	if !l.full() {
		l.mu.Unlock()
		return nil
	}
	meter := l.worker.rest()
	for l.full() {
		l.room.Wait()
	}
	l.mu.Unlock()
	return l.worker.resume(meter)
}

func (l *lane[T]) full() bool {
	return l.weight > l.limit && (l.morsel != l.first || len(l.at(l.first).items) > 0) && l.worker.query.ctx.Err() == nil
}
