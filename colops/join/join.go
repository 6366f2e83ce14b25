// Package join holds the hash join.
package join

import (
	"math"
	"slices"
	"sync"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/colops"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/kernels"
)

// Hash is an inner join. It is the sink of the build side, and then an operator on the probe side.
//
//	build: 1a 2b 2c ─▶ table ─┐
//	                          ├─▶ 2xb 2xc 1za
//	probe: 2x 3y 1z ──────────┘
//
// Output: no longer than a batch, whatever the fan-out. It is two lists of row numbers, and a
// column is gathered only if it is used, for the rows that are still selected by then.
// Memory: a copy of the build side's keys and output columns, and the table.
type Hash struct {
	Spec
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

// Inner gives the pairs of rows that match.
const Inner Kind = 0

func (Kind) String() string { return "inner" }

// A Spec describes a join by the positions of columns in its inputs.
type Spec struct {
	BuildKeys, ProbeKeys []int
	Output               []Column
	NullsEqual           bool
}

// A Column is a column of one input.
type Column struct {
	Build    bool
	Position int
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

// Start implements [colops.Operator], for the probe side.
func (h *Hash) Start(next colops.Stage) colops.Stage {
	arena := h.meter.Arena
	return h.query.Coalesce(arena, h.probed, &probeStage{
		Hash: h, Stage: next, arena: arena, cursor: hashtable.NewCursor(arena),
		keys: make([]*batch.Vector, len(h.ProbeKeys)), out: batch.New(arena, len(h.Output)),
	})
}

type probeStage struct {
	*Hash
	colops.Stage
	arena  *batch.Arena
	cursor *hashtable.Cursor
	keys   []*batch.Vector

	in, out      *batch.Batch
	probe, build batch.Selection // the rows of out

	ids, matches, probeRows, buildRows, composed []int32
	mask                                         []uint64
}

func (s *probeStage) Push(b *batch.Batch) error {
	ids := batch.Scratch(s.arena, &s.ids, b.Len)
	if err := b.Columns(s.keys, s.ProbeKeys); err != nil {
		return err
	}
	if err := s.cursor.Find(s.table, ids, s.keys); err != nil {
		return err
	}
	matched := kernels.Mask(batch.Scratch(s.arena, &s.mask, kernels.MaskWords(b.Len)))
	kernels.InRange(matched, ids, 0, math.MaxInt32, nil)
	if b.Keep(matched); b.Len == 0 {
		return nil
	}
	if s.in = b; b.Len < len(ids) {
		ids = kernels.Compress(batch.Scratch(s.arena, &s.matches, len(ids)), ids, matched, nil)
	}
	if s.table.Unique() {
		return s.emit(nil, ids)
	}
	return s.expand(ids)
}

// expand emits each probe row with every build row of its key.
func (s *probeStage) expand(ids []int32) error {
	limit, n := s.query.BatchRows, 0
	probe, build := batch.Scratch(s.arena, &s.probeRows, limit), batch.Scratch(s.arena, &s.buildRows, limit)
	for row, id := range ids {
		for _, match := range s.table.Rows(id) {
			probe[n], build[n] = int32(row), match
			if n++; n < limit {
				continue
			}
			if err := s.emit(probe, build); err != nil {
				return err
			}
			if err := s.query.Err(); err != nil {
				return err
			}
			n = 0
		}
	}
	if n == 0 {
		return nil
	}
	return s.emit(probe[:n], build[:n])
}

func (s *probeStage) emit(probe, build []int32) error {
	s.probe.Rows, s.build.Rows = probe, build
	s.out.Reset(s, len(build))
	return s.Stage.Push(s.out)
}

func (s *probeStage) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	if c := s.Output[column]; !c.Build {
		return s.in.Load(dst, c.Position, s.probe.Then(sel, s.arena, &s.composed))
	}
	return s.table.Keys().Load(dst, s.slots[column], 0, s.table.Len(), s.build.Then(sel, s.arena, &s.composed))
}
