package colops

import "github.com/volley-arrow/volley/hashtable"

// A Shortcut is a rewrite or a fast path, or a set of them. None changes a result,
// though one may spare a query an error that it would meet on rows that do not count.
type Shortcut uint32

// The shortcuts. Package volley exports and describes them.
const (
	ColumnPruning Shortcut = 1 << iota
	FilterPushdown
	RuntimeFilters
	AdaptiveFilters
	DictionaryCodes
	CompactKeys
	Coalescing
	MaskedGroups
	ZeroCopy
	ReadInOrder
	SortLimit
	LimitPushdown
	CutOffs
	LazyInputs
	GroupJoin
	Pruning
	DistinctAsGroups
	SortedGroups
	PackedRows

	AllShortcuts Shortcut = 1<<iota - 1
)

// Uses reports whether a shortcut is on.
func (s *Settings) Uses(shortcut Shortcut) bool { return s.Without&shortcut == 0 }

// TableConfig describes an operator's hash table.
func (s *Settings) TableConfig(m *Meter, columns int) hashtable.Config {
	return hashtable.Config{Columns: columns, Arena: m.Arena, AlwaysHash: !s.Uses(CompactKeys)}
}
