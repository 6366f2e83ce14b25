package volley

import "github.com/volley-arrow/volley/internal/colops"

// Without switches shortcuts off, to measure one or to rule it out as a cause.
func Without(shortcuts ...Shortcut) Option {
	return func(o *options) {
		for _, s := range shortcuts {
			o.Without |= s
		}
	}
}

// A Shortcut is a rewrite or a fast path. None changes a result, though one may spare a query
// an error that it would meet on rows that do not count.
type Shortcut = colops.Shortcut

// The shortcuts.
const (
	ColumnPruning    Shortcut = colops.ColumnPruning    // read and compute only the columns that are used
	FilterPushdown   Shortcut = colops.FilterPushdown   // move conditions toward the scans
	RuntimeFilters   Shortcut = colops.RuntimeFilters   // test a join's keys in the scans of its probe side
	AdaptiveFilters  Shortcut = colops.AdaptiveFilters  // reorder tests by what they reject, and drop useless runtime filters
	DictionaryCodes  Shortcut = colops.DictionaryCodes  // work once for each entry of a dictionary
	CompactKeys      Shortcut = colops.CompactKeys      // pack keys into words, or use them to index an array
	Coalescing       Shortcut = colops.Coalescing       // gather very short batches into longer ones
	MaskedGroups     Shortcut = colops.MaskedGroups     // aggregate a few groups with one vector pass for each
	ZeroCopy         Shortcut = colops.ZeroCopy         // give unfiltered columns out as slices of the input
	ReadInOrder      Shortcut = colops.ReadInOrder      // replace a sort by a read in order, a reversed read or a merge
	SortLimit        Shortcut = colops.SortLimit        // turn a sort under a limit into a TopN
	LimitPushdown    Shortcut = colops.LimitPushdown    // move a limit below projections and outer joins
	CutOffs          Shortcut = colops.CutOffs          // reject early the rows that cannot be among a TopN's best, or win in a Latest
	LazyInputs       Shortcut = colops.LazyInputs       // open a merge's input only when its first key is reached
	GroupJoin        Shortcut = colops.GroupJoin        // aggregate by a join's keys in the join's own table
	Pruning          Shortcut = colops.Pruning          // skip the files, row groups and pages whose statistics rule out a match
	DistinctAsGroups Shortcut = colops.DistinctAsGroups // compute distinct aggregates of one value by grouping twice
	SortedGroups     Shortcut = colops.SortedGroups     // group keys that arrive in ascending order without a table
	PackedRows       Shortcut = colops.PackedRows       // have a sort carry many columns of numbers side by side
	AllShortcuts     Shortcut = colops.AllShortcuts
)
