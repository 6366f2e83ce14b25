package group

import "github.com/volley-arrow/volley/kernels"

// This file says how much memory an aggregation may have.

// leastNested is what a nested aggregation may always hold, so that splitting comes to an end.
const leastNested = 48 << 10

// fits reports whether the lease has room for what the aggregation holds, and so many bytes more.
func (h *Hash) fits(more int) bool {
	needed := int(h.meter.Arena.Used()) + more - h.buffers()
	if int64(needed) <= h.granted.Load() {
		return true
	}
	granted := h.query.Lease(h.meter, needed+needed/16)
	h.granted.Store(int64(granted))
	return needed <= granted
}

// buffers returns the part of the allowance that needs no lease. Nested aggregations share one.
func (h *Hash) buffers() int {
	allowance := int64(h.query.Allowance())
	bytes := int(min(allowance/4*3, h.query.SpillAfter-allowance))
	if h.nested {
		return bytes / (2 * h.query.Workers)
	}
	return bytes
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
func (h *Hash) giveBack() {
	held := int(h.meter.Arena.Used())
	h.granted.Store(int64(h.query.Lease(h.meter, min(held, int(h.granted.Load())))))
}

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
	case g.bytes() <= 2*kernels.CacheBytes && s.shared == nil: // many workers need not share a few groups
		return g.bytes() > s.workerBytes() && !s.fits(2*s.query.Workers*g.bytes())
	default:
		return g.bytes() > s.workerBytes()
	}
}
