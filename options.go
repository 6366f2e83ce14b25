package volley

import (
	"fmt"
	"time"

	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/colops"
)

// An Option changes one run.
type Option func(*options)

type options struct {
	colops.Settings
	memoryLimit int64
	bindings    []binding
	profile     *Profile
	report      func(Progress)
	interval    time.Duration
	err         error
}

type binding struct {
	param string
	value *ast.Node
}

// The limits on options.
const (
	maxWorkers   = 4096
	maxBatchRows = 1 << 20
)

// setWithin sets an option whose zero is the default.
func setWithin[T int | int64](o *options, name string, field *T, value, most T) {
	switch {
	case value < 0 || value > most:
		o.err = fmt.Errorf("%w: %s(%d) is not from 0 to %d", ErrInvalidPlan, name, value, most)
	case value > 0:
		*field = value
	}
}

// Bind gives a value, as for [expr.Lit], to the parameter of that name. It must fit the parameter's type.
func Bind(param string, value any) Option {
	literal := ast.Expr(expr.Lit(value)).Node()
	return func(o *options) { o.bindings = append(o.bindings, binding{param, literal}) }
}

// MemoryLimit limits the run's memory, within the engine's limit. 0 is that limit.
func MemoryLimit(bytes int64) Option {
	return func(o *options) { setWithin(o, "MemoryLimit", &o.memoryLimit, bytes, 1<<63-1) }
}

// SpillAfter has each operator that can spill do so beyond about that many bytes, though the budget
// has room. It keeps a background query small, and tests what a plan does when it spills.
func SpillAfter(bytes int64) Option {
	return func(o *options) { setWithin(o, "SpillAfter", &o.SpillAfter, bytes, 1<<63-1) }
}

// Workers sets how many workers share the run. No more than the engine's compute at once. 0 is that number.
func Workers(n int) Option {
	return func(o *options) { setWithin(o, "Workers", &o.Workers, n, maxWorkers) }
}

// BatchRows sets the most rows in a batch, inside the query and in its output. 0 is the default, 2,048.
func BatchRows(n int) Option {
	return func(o *options) { setWithin(o, "BatchRows", &o.BatchRows, n, maxBatchRows) }
}

// ProfileTo fills in a profile when the run ends, whether or not it succeeds.
func ProfileTo(p *Profile) Option { return func(o *options) { o.profile = p } }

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
	ColumnPruning    = colops.ColumnPruning    // read and compute only the columns that are used
	FilterPushdown   = colops.FilterPushdown   // move conditions toward the scans
	RuntimeFilters   = colops.RuntimeFilters   // test a join's keys in the scans of its probe side
	AdaptiveFilters  = colops.AdaptiveFilters  // reorder tests by what they reject, and drop useless runtime filters
	DictionaryCodes  = colops.DictionaryCodes  // work once for each entry of a dictionary
	CompactKeys      = colops.CompactKeys      // pack keys into words, or use them to index an array
	Coalescing       = colops.Coalescing       // gather very short batches into longer ones
	MaskedGroups     = colops.MaskedGroups     // aggregate a few groups with one vector pass for each
	ZeroCopy         = colops.ZeroCopy         // give unfiltered columns out as slices of the input
	ReadInOrder      = colops.ReadInOrder      // replace a sort by a read in order, a reversed read or a merge
	SortLimit        = colops.SortLimit        // turn a sort under a limit into a TopN
	LimitPushdown    = colops.LimitPushdown    // move a limit below projections and outer joins
	CutOffs          = colops.CutOffs          // reject early the rows that cannot be among a TopN's best, or win in a Latest
	LazyInputs       = colops.LazyInputs       // open a merge's input only when its first key is reached
	GroupJoin        = colops.GroupJoin        // aggregate by a join's keys in the join's own table
	Pruning          = colops.Pruning          // skip the files, row groups and pages whose statistics rule out a match
	DistinctAsGroups = colops.DistinctAsGroups // compute distinct aggregates of one value by grouping twice
	SortedGroups     = colops.SortedGroups     // group keys that arrive in ascending order without a table
	AllShortcuts     = colops.AllShortcuts
)

// The parts of a profile.
type (
	// A Profile says what a run did. It can be printed, marshalled as JSON, or drawn with its method Mermaid.
	Profile = colops.Profile
	// An OperatorProfile is one operator of a plan, and what it did.
	OperatorProfile = colops.OperatorProfile
	// Pruned is the parts of a source that a filter ruled out by their statistics.
	Pruned = colops.Pruned
	// A FilterProfile is one test of a scan or a filter.
	FilterProfile = colops.FilterProfile
)
