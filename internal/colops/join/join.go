// Package join holds the hash join.
package join

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/scanner"
	"github.com/volley-arrow/volley/kernels"
)

// Hash is a hash join of any kind. It is the sink of the build side, then an operator on the
// probe side, and last, if build rows come out by themselves, the source of those.
//
//	build: 1a 2b 2c 4d ─▶ table ─┐
//	                             ├─▶ 2xb 2xc 3y- 1za, and then 4-d
//	probe: 2x 3y 1z ─────────────┘
//
// Without keys, every row has the same one, and the join is a nested loop.
//
// Output: no longer than a batch, whatever the fan-out. It is two lists of row numbers, and a
// column is gathered only if it is used, for the rows that are still selected by then.
// Order: with Ordered, that of the probe side, unless build rows come out by themselves, or there are conditions or no keys.
// Memory: a copy of the build side's keys and output columns, the table, and a bit for each row and worker.
// What does not fit spills, and the rows then come in no order.
type Hash struct {
	Spec
	// NewSieve, if not nil, gives a worker's further conditions on a pair of rows.
	NewSieve  func(*colops.Meter) *scanner.Sieve
	NewFolder Folders

	query *colops.Query
	meter *colops.Meter
	table *hashtable.Table

	stored []int // the build side's columns that are kept, keys first
	probed []int // the probe side's columns that are used
	slots  []int // for each output column of the build side, its place among the stored

	pairsByKey, restByKey bool
	nullID                int32 // of the NULL key, or absent, if NullsUnknown
	facts                 *facts

	mu       sync.Mutex
	builders []*buildStage
	marks    []*marks

	built, density atomic.Int64 // rows, and the bytes that each partition in memory needs
	leased, room   atomic.Int64 // bytes, in all and for those partitions
	kept           atomic.Int32 // partitions in memory
	spill          *spill

	// The join of a tape is a Hash too.
	given          Spec
	whole, current *Hash // the first, and in that one the last so far
	level          int
	chunk          *chunk
	carries        [2]bool
	counts         struct{ tables, levels, chunks int } // of those
	folded         [2]atomic.Int64                      // rows of each side, by them all
}

// A Spec describes a join by the positions of columns in its inputs.
type Spec struct {
	Name                 string // for errors
	BuildKeys, ProbeKeys []int
	Output               []Column

	Pairs        bool // the pairs of rows that match come out
	Build, Probe Lone
	NullsEqual   bool
	NullsUnknown bool // as in SQL's IN: a row is not unmatched if a NULL key might have matched it
	Ordered      bool // unmatched probe rows keep their places among the pairs
	Negated      bool // a mark is true for the unmatched rows
}

// A Column is a column of the output.
type Column struct {
	From     Origin
	Position int // in the side that it is from
	Kind     batch.Kind
}

// An Origin is where a column comes from.
type Origin uint8

// The origins.
const (
	Probe Origin = iota
	Build
	Mark   // whether the row has a match
	KeyID  // see [Hash.ByKey]
	States // that a row of the side Origin(Position) carries, or NULL: see [Folder]
)

// New returns a join whose build side has yet to run.
func New(q *colops.Query, m *colops.Meter, spec Spec) *Hash {
	h := &Hash{Spec: spec, query: q, meter: m, stored: slices.Clone(spec.BuildKeys), slots: make([]int, len(spec.Output))}
	h.given, h.whole, h.current, h.facts = spec, h, h, &facts{}
	if len(h.stored) == 0 {
		h.stored = []int{-1}
	}
	for _, position := range spec.ProbeKeys {
		place(&h.probed, position)
	}
	for i, c := range spec.Output {
		switch c.From {
		case Build:
			h.slots[i] = place(&h.stored, c.Position)
		case Probe:
			place(&h.probed, c.Position)
		}
	}
	return h
}

// place returns where a position is in a list, to which it is added if need be.
func place(list *[]int, position int) int {
	if i := slices.Index(*list, position); i >= 0 {
		return i
	}
	*list = append(*list, position)
	return len(*list) - 1
}

// Table returns the table of the build side, once that has run.
func (h *Hash) Table() *hashtable.Table { return h.table }

// ByKey has the join give a matched probe row once, with the id of its key in place of that key's
// build rows. With rest, it also gives each key once in place of the build rows that come out by
// themselves. The column [KeyID] is NULL in all other rows, and in every row of their batches.
//
// Beside an id, the build side's columns and the conditions need a table whose keys are unique.
func (h *Hash) ByKey(rest bool) {
	if h.pairsByKey, h.restByKey = true, rest; h.Probe == Matched {
		h.Pairs, h.Probe = true, None
	}
}

// Meter returns the meter that has the table.
func (h *Hash) Meter() *colops.Meter { return h.meter }

// Built returns the number of the build side's rows.
func (h *Hash) Built() int { return int(h.built.Load()) }

// LoadBuild sets dst to some rows of an output column that is from the build side.
func (h *Hash) LoadBuild(dst *batch.Vector, column int, rows []int32) error {
	return h.table.Keys().Load(dst, h.slots[column], 0, h.table.Len(), batch.Selection{Rows: rows})
}

// A keyLoader loads one worker's keys.
type keyLoader struct {
	positions []int
	keys      []*batch.Vector
	arena     *batch.Arena
	mask      []uint64
}

func (h *Hash) newKeyLoader(positions []int) keyLoader {
	return keyLoader{positions: positions, keys: batch.NewVectors(h.meter.Arena, max(len(positions), 1)), arena: h.meter.Arena}
}

// load sets l.keys, and returns the rows in which none is NULL, or nil for all.
func (l *keyLoader) load(b *batch.Batch) (valid kernels.Mask, err error) {
	if len(l.positions) == 0 {
		clear(batch.Make[int8](l.keys[0], batch.Int8, b.Len))
		return nil, nil
	}
	if err := b.Columns(l.keys, l.positions); err != nil {
		return nil, err
	}
	for _, key := range l.keys {
		if key.Valid != nil && valid == nil {
			valid = batch.Scratch(l.arena, &l.mask, len(key.Valid))
			valid.Fill(b.Len)
		}
		valid.And(key.Valid)
	}
	return valid, nil
}
