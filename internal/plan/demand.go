package plan

import "github.com/volley-arrow/volley/scan"

// addDemand adds what a node holds or reads to what the plan asks for on admission.
func (p *Plan) addDemand(n node) {
	const endless = 1 << 50
	d := &p.Demand
	d.Width = max(d.Width, len(n.common().columns))
	switch n := n.(type) {
	case *sortNode, *mergeNode:
		d.Holders++
	case *joinNode, *aggregateNode, *sharedNode:
		d.Leases++
	case *groupJoinNode:
		d.Leases += 2
	case *scanNode:
		switch {
		case sharedBy(n) != nil:
		case n.info.Rows == scan.UnknownRows:
			d.Rows = endless
			p.streams++
		default:
			d.Rows = min(d.Rows+min(n.info.Rows, endless), endless)
			d.Pages = max(d.Pages, n.pageBytes())
		}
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
