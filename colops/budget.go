package colops

import (
	"math"
)

// A Demand is what a plan asks of the budget.
type Demand struct {
	Holders int // sorts and merges
	Leases  int // joins, aggregations and shared plans
	Width   int // the most columns in a batch
}

const (
	workerBytes = 4 << 20 // of the budget, for each worker
	valueBytes  = 256     // of a worker's budget, for each value of a batch, which is copied a few times on its way
	leastRows   = 32
)

// Fit shares half the budget among the operators that can spill. If the budget is small,
// it has the query run on fewer workers and in shorter batches, rather than fail.
func (s *Settings) Fit(d Demand) {
	limit := s.Budget.Limit()
	s.allowance = min(s.SpillAfter, limit/int64(2*max(d.Holders+min(d.Leases, 2), 1)))
	s.Workers = int(min(int64(s.Workers), max(limit/workerBytes, 1)))
	s.BatchRows = int(min(int64(s.BatchRows), max(limit/int64(s.Workers*max(d.Width, 1)*valueBytes), leastRows)))
}

// Allowance returns the bytes around which an operator that can spill plans its buffers.
func (s *Settings) Allowance() int { return int(min(s.allowance, math.MaxInt)) }

// BlockBytes returns about the most that one block should hold: little enough for a merge to have
// hundreds open, but enough to repay a system call unless it could then have only a few.
func (s *Settings) BlockBytes() int {
	return min(max(s.Allowance()/512, min(s.Allowance()/32, 32<<10), 256), 256<<10)
}

// MustSpill reports whether an operator that would then hold so many bytes should write to disk instead.
// It goes by the other operators and queries too.
func (s *Settings) MustSpill(bytes int) bool {
	return s.Spill != nil && (bytes > s.Allowance() || s.Budget.Available() < s.Budget.Limit()/2)
}

// Lease asks that an operator may hold so many bytes in all, and returns how many it may: fewer if it must
// spill. Asking for fewer than before gives the rest back, as closing the meter does. It is safe for concurrent use.
func (q *Query) Lease(m *Meter, bytes int) int {
	if q.Spill == nil {
		return bytes
	}
	root := q.root
	root.mu.Lock()
	defer root.mu.Unlock()
	pool := q.Budget.Limit() / 8 * 5
	free := pool - root.leased + m.leased
	granted := min(int64(bytes), q.SpillAfter, max(free/4*3, m.leased, pool/32))
	root.leased, m.leased = root.leased+granted-m.leased, granted
	return int(granted)
}
