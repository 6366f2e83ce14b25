// Package join holds the hash join.
package join

import (
	"slices"
	"sync"

	"github.com/volley-arrow/volley/scan"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/colops"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/kernels"
)

// Hash is a hash join. It is the sink of the build side, and then an operator on the probe side.
//
//	build: 1a 2b 2c ─▶ table ─┐
//	                          ├─▶ 2xb 2xc 1za
//	probe: 2x 3y 1z ──────────┘
//
// Output: no longer than a batch, whatever the fan-out. It is two lists of row numbers, and a
// column is gathered only if it is used, for the rows that are still selected by then.
// Order: that of the probe side, unless a left join has further conditions.
// Memory: a copy of the build side's keys and output columns, and the table.
type Hash struct {
	Spec
	// NewSieve, if not nil, gives a worker's further conditions on the output of a left join.
	NewSieve func() *scan.Sieve

	query *colops.Query
	meter *colops.Meter
	table *hashtable.Table

	stored []int // the build side's columns that are kept, keys first
	probed []int // the probe side's columns that are used
	slots  []int // for each output column of the build side, its place among the stored

	mu     sync.Mutex
	stores []*batch.Store
}

// A Kind says which rows a join gives.
type Kind uint8

// The kinds. Package volley exports and describes them. A left join probes with its left side.
const (
	Inner Kind = iota
	Left
)

func (k Kind) String() string { return [...]string{"inner", "left"}[k] }

// A Spec describes a join by the positions of columns in its inputs.
type Spec struct {
	BuildKeys, ProbeKeys []int
	Output               []Column
	NullsEqual           bool
	Kind                 Kind
}

// A Column is a column of one input.
type Column struct {
	Build    bool
	Position int
	Kind     batch.Kind
}

// New returns a join whose build side has yet to run.
func New(q *colops.Query, m *colops.Meter, spec Spec) *Hash {
	h := &Hash{Spec: spec, query: q, meter: m, stored: slices.Clone(spec.BuildKeys), slots: make([]int, len(spec.Output))}
	for _, position := range spec.ProbeKeys {
		place(&h.probed, position)
	}
	for i, c := range spec.Output {
		if c.Build {
			h.slots[i] = place(&h.stored, c.Position)
		} else {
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

// Build runs the build side, and returns its table.
func (h *Hash) Build(side *colops.Pipeline) (*hashtable.Table, error) {
	if err := side.Into(buildSink{h}, h.meter); err != nil {
		return nil, err
	}
	run := h.query.Runner(h.meter)
	rows, err := batch.Concat(h.stores, run)
	if err == nil {
		h.table, err = hashtable.Build(h.query.TableConfig(h.meter, len(h.BuildKeys)), rows, run)
	}
	return h.table, err
}

type buildSink struct{ *Hash }

func (h buildSink) Start() colops.Stage {
	s := &buildStage{Hash: h.Hash, store: batch.NewStore(h.meter.Arena, len(h.stored)), vectors: make([]*batch.Vector, len(h.stored))}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stores = append(h.stores, s.store)
	return s
}

type buildStage struct {
	*Hash
	store   *batch.Store
	vectors []*batch.Vector
	mask    []uint64
}

func (s *buildStage) Push(b *batch.Batch) error {
	if !s.NullsEqual {
		keys, mask := s.vectors[:len(s.BuildKeys)], kernels.Mask(batch.Scratch(s.meter.Arena, &s.mask, kernels.MaskWords(b.Len)))
		if err := b.Columns(keys, s.BuildKeys); err != nil {
			return err
		}
		mask.Fill(b.Len)
		for _, key := range keys {
			mask.And(key.Valid)
		}
		if b.Keep(mask); b.Len == 0 {
			return nil
		}
	}
	if err := b.Columns(s.vectors, s.stored); err != nil {
		return err
	}
	return s.store.Append(s.vectors, b.Len, batch.Selection{})
}

func (*buildStage) Flush() error { return nil }
