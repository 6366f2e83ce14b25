package scan

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// shelf holds records that must be released, until the workers are done with all their rows.
type shelf struct {
	mu   sync.Mutex
	held map[int]*shelved
}

// shelved is one record: the requested columns, and the rows of it that are not done with.
type shelved struct {
	once         sync.Once
	rows, left   int
	arrays       []arrow.ArrayData
	memory, pool *batch.Reservation // that they were reserved from, if any
	err          error
}

// slot returns a record's place, which is empty at first.
func (s *shelf) slot(record, rows int) *shelved {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == nil {
		s.held = map[int]*shelved{}
	}
	if s.held[record] == nil {
		s.held[record] = &shelved{rows: rows, left: rows}
	}
	return s.held[record]
}

func (s *shelf) release(record, rows int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.held[record]
	r.left -= rows
	if r.left == 0 {
		delete(s.held, record)
		r.free()
	}
}

func (s *shelf) clear() {
	for _, r := range s.held {
		r.free()
	}
	s.held = nil
}

func (r *shelved) free() {
	for _, array := range r.arrays {
		array.Release()
	}
	for _, reserved := range [...]*batch.Reservation{r.memory, r.pool} {
		if reserved != nil {
			reserved.Close()
		}
	}
}

// unshelved records are the caller's, and need no release.
type unshelved struct{}

func (unshelved) release(int, int) {}
func (unshelved) Close()           {}
