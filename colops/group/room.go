package group

// This file says how much memory an aggregation may have.

// leastNested is what a nested aggregation may always hold, so that splitting comes to an end.
const leastNested = 48 << 10

// fits reports whether the lease has room for what the aggregation holds, and so many bytes more.
func (h *Hash) fits(more int) bool {
	needed := int(h.meter.Arena.Used()) + more
	if int64(needed) <= h.granted.Load() {
		return true
	}
	granted := h.query.Lease(h.meter, needed+needed/16)
	h.granted.Store(int64(granted))
	return needed <= granted
}

// fitsTwice reports whether some groups can be merged into one of them, which copies what grows with their rows.
func (h *Hash) fitsTwice(all []*groups) bool {
	growing := 0
	for _, g := range all {
		growing += g.states.GrowingBytes()
	}
	return len(all) == 1 || growing <= h.workerBytes() || h.fits(2*growing)
}

// giveBack lowers the lease to what the aggregation still holds.
func (h *Hash) giveBack() { h.query.Lease(h.meter, int(h.meter.Arena.Used())) }

// workerBytes is what a worker's own table may take, or all its queues.
func (h *Hash) workerBytes() int { return h.query.Allowance() / (4 * h.query.Workers) }

// outgrows reports whether groups of that size must leave memory, as there is no room for them to double.
func (h *Hash) outgrows(bytes int) bool { return (!h.nested || bytes > leastNested) && !h.fits(bytes) }

func (s *stage) localIsHeavy() bool {
	switch g := s.local; {
	case s.nested:
		return (g.len() > 1 || len(s.holders) > 0) && s.outgrows(g.bytes())
	case g.keys == nil: // a range has been given room for its words
		return g.bytes()-(g.count+1)*s.stateBytes > s.workerBytes()
	default:
		return g.bytes() > s.workerBytes()
	}
}
