package plan

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/scan"
)

// A column of a file is decoded a page at a time, and some writers make a page of a whole row group.
const (
	pageRows               = 128 << 10
	numberBytes, textBytes = 8, 16 // for each row of a page, stored and decoded
)

// Weigh adds what the plan reads to its demand.
func (p *Plan) Weigh() {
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
	if n.info.Resident {
		return 0
	}
	for _, field := range n.fields {
		if bytes += numberBytes; batch.KindOf(n.all[field].Type) == batch.Bytes {
			bytes += textBytes - numberBytes
		}
	}
	return bytes * min(n.info.Rows, pageRows)
}

// aheadBytes returns what each stream may have waiting. Its workers hold about as much again.
func (r *Run) aheadBytes() int { return max(min(r.Allowance()/8, 4<<20)/max(r.plan.streams, 1), 1) }
