package plan

import (
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/scanner"
)

// prefer tells the scan that a key comes from, if nothing in between depends on its order, which rows a TopN wants.
func prefer(n node, key sortKey) {
	switch n := n.(type) {
	case *scanNode:
		if idsOf(n.all)[key.ID] {
			n.preferred = sortKeys{key}
		}
	case *filterNode, *projectNode, *joinNode:
		for _, input := range n.common().inputs {
			prefer(input, key)
		}
	case *unionNode:
		for i := 0; i < len(n.inputs) && idsOf(n.columns)[key.ID]; i++ {
			prefer(n.inputs[i], sortKey{n.sources[i][key.ID], key.Direction})
		}
	}
}

// endIsBetter reports whether a TopN's cut-offs would tighten sooner if the scan began at its end,
// as they do for the newest rows of a log.
func (n *scanNode) endIsBetter(r *Run) (bool, error) {
	const leastBatches, leastStoredRows = 8, 1 << 18 // that are worth a look at both ends, which for a file takes I/O
	long := n.info.Rows >= int64(leastBatches*r.BatchRows) && (n.info.Resident || n.info.Rows >= leastStoredRows)
	if n.preferred == nil || !n.info.Reversible || !long {
		return false, nil
	}
	fields := n.fieldsOf(n.preferred.columns())
	first, err := scanner.Edge(r.Context(), n.source, fields, false)
	if err != nil {
		return false, err
	}
	last, err := scanner.Edge(r.Context(), n.source, fields, true)
	return first != nil && last != nil && collate.Compare(last, 0, first, 0, n.preferred.directions()) < 0, err
}
