package colops

import "math"

// A Demand is what a plan asks of the budget.
type Demand struct {
	Holders int // sorts and merges
	Leases  int // joins, aggregations and shared plans
	Width   int // the most columns in a batch

	Rows  int64 // of all its sources; very many if one is a stream
	Pages int64 // the bytes that a worker holds to read the widest of its files
}

const (
	valueBytes  = 48      // of a worker's scratch, for each value of a batch, which is copied a few times on its way
	workerBytes = 1 << 20 // of a grant, for each worker, beside its pages
	leastRows   = 32
	smallValues = 1 << 17 // in all the sources of a small query
)

// small reports whether the query has so little to read that it need not queue behind others.
func (d Demand) small() bool { return d.Rows <= smallValues/d.width() }

func (d Demand) width() int64 { return int64(max(d.Width, 1)) }

// halves returns how many halves of an allowance the operators are owed: one for each lease,
// and two for each operator that may be filling buffers at the same time.
func (d Demand) halves() int64 { return int64(2*max(d.Holders+min(d.Leases, 1), 1) + d.Leases) }

// forWorkers returns the grant that lets so many workers run.
func (d Demand) forWorkers(workers int) int64 {
	return int64(workers) * (d.Pages + workerBytes) / 2 * 3
}

// grant returns what lets one worker run with batches of so many rows and an allowance of so many bytes.
func (d Demand) grant(rows, allowance int64) int64 {
	rows = min(rows, max(d.Rows, leastRows))
	allowance = min(allowance, 16<<10+min(d.Rows, 1<<30)*d.width()*4*valueBytes)
	return max(2*rows*d.width()*valueBytes, allowance*d.halves())
}

// grants returns the least that a query is admitted with, what it waits for while the engine
// is busy anyway, and the most that it has a use for.
func (s *Settings) grants(d Demand) (least, fair, most int64) {
	limit, workers := s.Budget.Limit(), int64(s.Workers)
	size := func(rows, allowance int64) int64 {
		return min(d.Pages+min(d.grant(rows, allowance), limit/16), limit/4*3)
	}
	most = d.Pages + 4*workerBytes + 2*int64(s.BatchRows)*d.width()*valueBytes
	if d.Holders+d.Leases > 0 {
		most += d.grant(0, 128<<20)
	} else {
		most += d.grant(0, 16<<20)
	}
	return size(256, 64<<10), size(int64(s.BatchRows), 1<<20), workers * most
}

// shares are the parts of a grant that buffers are sized by.
type shares struct {
	allowance int64 // of each operator that can spill
	output    int64 // for results that are being made or wait for the consumer
}

// fit divides a grant. With a small one, the query runs on fewer workers and in shorter batches, rather than fail.
func (s *Settings) fit(d Demand, grant int64) {
	workers := min(int64(s.Workers), max(grant/d.forWorkers(1), 1))
	rest := max(grant-workers*d.Pages, grant/4)
	rowBytes := workers * d.width() * valueBytes
	rows := min(int64(s.BatchRows), max(rest/2/rowBytes, leastRows))
	s.Workers, s.BatchRows, s.output = int(workers), int(rows), rest/4
	if d.Holders+d.Leases > 0 {
		s.output = min(rest/8, workers<<24)
	}
	s.allowance = min(s.SpillAfter, max(rest-rows*rowBytes-s.output, rest/4)/d.halves()*2)
}

// Allowance returns the bytes around which an operator that can spill plans its buffers.
// They are a part of the query's grant.
func (s *Settings) Allowance() int { return int(min(s.allowance, math.MaxInt)) }

// TableRows returns how many keys a worker's own table may have, given what suits two workers. With more, each
// has fewer of the rows, and repays a large table only if the sources have so many for each of its keys.
func (q *Query) TableRows(forTwo, rowsPerKey int) int {
	repaid := q.root.demand.Rows / int64(q.Workers*rowsPerKey)
	return int(min(int64(forTwo), max(int64(2*forTwo/min(q.Workers, 32)), repaid)))
}

// BlockBytes returns about the most that one block should hold: little enough for a merge to have
// hundreds open, but enough to repay a system call unless it could then have only a few.
func (s *Settings) BlockBytes() int {
	return min(max(s.Allowance()/256, min(s.Allowance()/32, 32<<10), 256), 256<<10)
}
