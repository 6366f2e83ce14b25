package colops

// A Loan is memory that an operator has from the engine, beyond its query's grant. The zero value is none.
type Loan struct{ bytes int64 }

// Borrow asks for a loan of so many bytes in all, and returns how many it is: never fewer than before,
// unless fewer are asked for. It does not wait, so operators that borrow cannot deadlock.
// What is not given back goes with the query. It is safe for concurrent use.
func (q *Query) Borrow(l *Loan, bytes int) int {
	return q.borrow(l, min(int64(bytes), q.SpillAfter-q.allowance))
}

func (q *Query) borrow(l *Loan, bytes int64) int {
	root, wanted := q.root, max(bytes, 0)
	root.mu.Lock()
	defer root.mu.Unlock()
	if wanted > l.bytes && q.gate.short.Load() > 0 {
		wanted = l.bytes
	} else if wanted > l.bytes {
		wanted = min(wanted, l.bytes+root.credit(l))
	}
	if more := wanted - l.bytes; more != 0 && q.Budget.Assure(more, q.gate.part(loansUpTo)) {
		l.bytes, root.leased = wanted, root.leased+more
		q.gate.leased.Add(more)
	}
	return int(l.bytes)
}

// credit returns how much a loan may grow. It leaves a part of what it could have to the loans that come after it.
func (q *Query) credit(l *Loan) int64 {
	own := q.Budget.Limit()/100*loansUpTo - max(q.granted+q.leased, q.Budget.Used())
	free := min(own, q.gate.part(loansUpTo)-q.gate.budget.Claimed())
	if q.demand.Holders+q.demand.Leases == 1 {
		return max(free-(free+l.bytes)/8, 0)
	}
	return max(free-(free+l.bytes)/4, 0)
}

// Lease asks that an operator may hold so many bytes in all, and returns how many it may: fewer if it must
// spill, but never fewer than half an allowance. Asking for fewer than before gives the rest back,
// as closing the meter does. It is safe for concurrent use.
func (q *Query) Lease(m *Meter, bytes int) int { return q.lease(&m.loan, bytes, q.Allowance()/2) }

func (q *Query) lease(l *Loan, bytes, floor int) int {
	if q.Spill == nil {
		return bytes
	}
	return min(bytes, floor+q.borrow(l, min(int64(bytes), q.SpillAfter)-int64(floor)))
}

// Keeps reports whether blocks of so many bytes in all may stay in memory, and borrows for them.
func (q *Query) Keeps(l *Loan, bytes int) bool {
	bytes += bytes / 4 // buffers are rounded up
	return q.lease(l, bytes, q.Allowance()/4) == bytes
}
