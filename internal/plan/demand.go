package plan

import (
	"github.com/volley-arrow/volley/scan"
)

// weigh adds what the plan reads to its demand.
func (p *Plan) weigh() {
	const endless = 1 << 50
	weigh := func(n node) {
		s, ok := n.(*scanNode)
		switch {
		case !ok || sharedBy(n) != nil:
		case s.info.Rows == scan.UnknownRows:
			p.Demand.Rows = endless
			p.streams++
		default:
			p.Demand.Rows = min(p.Demand.Rows+min(s.info.Rows, endless), endless)
			p.Demand.Pages = max(p.Demand.Pages, s.pageBytes())
		}
	}
	walk(p.root, weigh)
	for _, n := range p.shared {
		walk(n, weigh)
	}
}

// pageBytes guesses what a worker holds of the source.
func (n *scanNode) pageBytes() (bytes int64) {
	for i := 0; i < len(n.fields) && n.info.PageBytes != nil; i++ {
		bytes += min(max(n.info.PageBytes(n.fields[i]), 0), 1<<30)
	}
	return bytes + bytes/4 // buffers are rounded up
}

// aheadBytes returns what each stream may have waiting. Its workers hold about as much again.
func (r *Run) aheadBytes() int { return max(min(r.Allowance()/8, 4<<20)/max(r.plan.streams, 1), 1) }
