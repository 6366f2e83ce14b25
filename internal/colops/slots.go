package colops

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// quantum is how long a worker computes before it lets others.
	quantum = time.Millisecond
	// A query is young for its first turns, and then goes before older ones but for one time in oldEvery.
	youngTurns, oldEvery = 8, 4
	// A worker takes an extra slot if none has changed hands for so long: their holders are in
	// long steps, or wait for a lock that it has.
	youngPatience, oldPatience = 3 * time.Millisecond, 50 * time.Millisecond
)

// slots limit how many workers of all queries compute at once.
type slots struct {
	count int

	mu         sync.Mutex
	free       int // negative while extra ones are taken
	young, old []chan struct{}
	handed     int
	moved      time.Duration // when the last one was taken or changed hands
}

// activity is what a query's workers are doing.
type activity struct {
	workers atomic.Int32 // that have a slot or wait for one
	turns   atomic.Int64 // that they have used up
	takes   atomic.Int64 // of a slot
	short   atomic.Int32 // that wait for memory
}

var epoch = time.Now()

// clock reads only the monotonic clock, which is quicker than time.Now.
func clock() time.Duration { return time.Since(epoch) }

// takeSlot returns with a slot, which is an extra one if the query stops first.
func (q *Query) takeSlot() {
	q.root.workers.Add(1)
	// A query's first turn is not cut short between its steps, each of which would then wait for a quantum.
	resumes := q.root.takes.Add(1) > 1 && q.root.turns.Load() == 0
	s := &q.gate.slots
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.free <= 0 && (!resumes || s.free <= -s.count) {
		s.await(q)
	} else if s.free--; s.free == 0 {
		s.moved = clock()
	}
}

func (s *slots) await(q *Query) {
	line, patience := &s.old, oldPatience
	if q.root.turns.Load() < youngTurns && s.free > -s.count {
		line, patience = &s.young, youngPatience
	}
	handed := make(chan struct{})
	*line = append(*line, handed)
	for left := patience - (clock() - s.moved); left > 0 && q.ctx.Err() == nil; left = patience - (clock() - s.moved) {
		s.mu.Unlock()
		select {
		case <-handed:
		case <-q.ctx.Done():
		case <-time.After(left):
		}
		if s.mu.Lock(); !slices.Contains(*line, handed) {
			return
		}
		if s.free <= -s.count {
			patience = oldPatience
		}
	}
	*line = slices.DeleteFunc(*line, func(c chan struct{}) bool { return c == handed })
	s.free--
}

func (q *Query) giveSlot() {
	q.root.workers.Add(-1)
	s := &q.gate.slots
	s.mu.Lock()
	defer s.mu.Unlock()
	s.give()
}

// resize adds so many slots for a while, or takes them back.
func (s *slots) resize(by int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range by {
		s.give()
	}
	s.free += min(by, 0)
}

func (s *slots) give() {
	if s.free < 0 || len(s.young)+len(s.old) == 0 {
		s.free++
		return
	}
	line := &s.young
	if s.handed++; len(s.young) == 0 || len(s.old) > 0 && s.handed%oldEvery == 0 {
		line = &s.old
	}
	close((*line)[0])
	*line, s.moved = (*line)[1:], clock()
}

// pace lets other workers and goroutines run, if a turn that began at *since is over. A zero one begins now.
func (q *Query) pace(since *time.Duration) {
	switch now := clock(); {
	case *since == 0:
		*since = now
	case now-*since >= quantum:
		q.root.turns.Add(1)
		runtime.Gosched() // with every core busy, Go would leave a new request waiting for 10 ms
		q.giveSlot()
		q.takeSlot()
		*since = clock()
	}
}

func (s *slots) load() (busy, waiting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count - s.free, len(s.young) + len(s.old)
}
