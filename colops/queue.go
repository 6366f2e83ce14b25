package colops

import (
	"slices"
	"sync"
)

// A queue carries results from the workers to the consumer, if need be in the order of their morsels.
//
// Workers run ahead until a fixed amount is waiting. The worker of the morsel that the consumer
// needs may always add one result, so a full queue cannot deadlock.
type queue struct {
	mu            sync.Mutex
	arrived, room sync.Cond
	ordered       bool

	first   int      // the morsel that the consumer needs
	morsels []morsel // from that one on; a single one if there is no order
	workers int      // that have not left
	stopped bool

	bytes, limit int64
}

type morsel struct {
	results []result
	taken   int
	done    bool
}

// resultBytes is counted for each result, since one that copies nothing still holds its input.
const resultBytes = 16 << 10

func newQueue(ordered bool, workers int, limit int64) *queue {
	q := &queue{ordered: ordered, workers: workers, limit: limit}
	q.arrived.L, q.room.L = &q.mu, &q.mu
	return q
}

func (q *queue) at(number int) *morsel {
	for len(q.morsels) <= number-q.first {
		q.morsels = append(q.morsels, morsel{})
	}
	return &q.morsels[number-q.first]
}

func (q *queue) stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = true
	q.arrived.Broadcast()
	q.room.Broadcast()
}

// next waits for a result, and reports false at the end or once the queue is stopped.
func (q *queue) next() (result, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.stopped {
		switch m := q.at(q.first); {
		case m.taken < len(m.results):
			r := m.results[m.taken]
			m.results[m.taken] = result{}
			if m.taken++; 2*m.taken >= len(m.results) {
				m.results, m.taken = slices.Delete(m.results, 0, m.taken), 0
			}
			if q.bytes -= r.bytes + resultBytes; 2*q.bytes <= q.limit || len(m.results) == 0 {
				q.room.Broadcast()
			}
			return r, true
		case m.done:
			q.first, q.morsels = q.first+1, q.morsels[1:]
			q.room.Broadcast()
		case q.workers == 0:
			return result{}, false
		default:
			q.arrived.Wait()
		}
	}
	return result{}, false
}

// left returns the results that were not consumed, once the workers have gone.
func (q *queue) left() (results []result) {
	for _, m := range q.morsels {
		results = append(results, m.results[m.taken:]...)
	}
	return results
}

// A lane is one worker's way into the queue.
type lane struct {
	*queue
	worker *worker
	morsel int
}

func (l *lane) begin(morsel int) {
	if l.ordered {
		l.morsel = morsel
	}
}

func (l *lane) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.at(l.morsel).done = l.ordered; l.morsel == l.first {
		l.arrived.Signal()
	}
}

func (l *lane) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.workers--
	l.arrived.Signal()
}

// deliver adds a result, and then waits, without a CPU slot, until there is room for another.
func (l *lane) deliver(r result) error {
	l.mu.Lock()
	m := l.at(l.morsel)
	m.results, l.bytes = append(m.results, r), l.bytes+r.bytes+resultBytes
	if l.morsel == l.first {
		l.arrived.Signal()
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

func (l *lane) full() bool {
	return !l.stopped && l.bytes > l.limit && (l.morsel != l.first || len(l.at(l.first).results) > 0)
}
