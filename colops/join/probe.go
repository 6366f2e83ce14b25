package join

import (
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/colops"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/kernels"
	"github.com/volley-arrow/volley/scan"
)

// Start implements [colops.Operator], for the probe side.
func (h *Hash) Start(next colops.Stage) colops.Stage {
	arena := h.meter.Arena
	s := &probeStage{
		Hash: h, Stage: next, arena: arena, cursor: hashtable.NewCursor(arena),
		keys: make([]*batch.Vector, len(h.ProbeKeys)), out: batch.New(arena, len(h.Output)),
	}
	if h.NewSieve != nil {
		s.sieve = h.NewSieve()
	}
	return h.query.Coalesce(arena, h.probed, s)
}

type probeStage struct {
	*Hash
	colops.Stage
	arena  *batch.Arena
	cursor *hashtable.Cursor
	sieve  *scan.Sieve
	keys   []*batch.Vector

	in, out      *batch.Batch
	probe, build batch.Selection // the rows of out; a build row may be absent
	paired       kernels.Mask    // the rows of in that have passed the sieve with some build row

	ids, matches, probeRows, buildRows, composed, clamped []int32
	mask, present                                         []uint64
}

// absent is the list of build rows for a probe row that has none.
var absent = []int32{hashtable.Absent}

func (s *probeStage) Push(b *batch.Batch) error {
	ids := batch.Scratch(s.arena, &s.ids, b.Len)
	if err := b.Columns(s.keys, s.ProbeKeys); err != nil {
		return err
	}
	if err := s.cursor.Find(s.table, ids, s.keys); err != nil {
		return err
	}
	if s.in = b; s.sieve != nil {
		return s.pairWithConditions(ids)
	}
	if s.Kind == Inner {
		matched := kernels.Mask(batch.Scratch(s.arena, &s.mask, kernels.MaskWords(b.Len)))
		kernels.InRange(matched, ids, 0, math.MaxInt32, nil)
		if b.Keep(matched); b.Len == 0 {
			return nil
		}
		if b.Len < len(ids) {
			ids = kernels.Compress(batch.Scratch(s.arena, &s.matches, len(ids)), ids, matched, nil)
		}
	}
	if s.table.Unique() {
		return s.emit(nil, ids)
	}
	return s.expand(ids, absent, s.emit)
}

// pairWithConditions emits the pairs that pass the sieve, and then the probe rows that are in none.
func (s *probeStage) pairWithConditions(ids []int32) error {
	n := len(ids)
	s.paired = batch.Scratch(s.arena, &s.mask, kernels.MaskWords(n))
	clear(s.paired)
	err := s.expand(ids, nil, func(probe, build []int32) error {
		s.setRows(probe, build)
		if err := s.sieve.Sift(s.out); err != nil || s.out.Len == 0 {
			return err
		}
		for i := range s.out.Len {
			s.paired.Set(int(probe[s.out.Selection().Row(i)]))
		}
		return s.Stage.Push(s.out)
	})
	s.paired.Not(n)
	alone := kernels.Select(batch.Scratch(s.arena, &s.matches, n), s.paired, n)
	if err != nil || len(alone) == 0 {
		return err
	}
	kernels.Fill(ids, hashtable.Absent)
	return s.emit(alone, ids[:len(alone)])
}

// expand pairs each probe row with every build row of its key, or with unmatched if it has none.
func (s *probeStage) expand(ids, unmatched []int32, emit func(probe, build []int32) error) error {
	limit, n := s.query.BatchRows, 0
	probe, build := batch.Scratch(s.arena, &s.probeRows, limit), batch.Scratch(s.arena, &s.buildRows, limit)
	for row, id := range ids {
		matches := ids[row : row+1]
		if id == hashtable.Absent {
			matches = unmatched
		} else if !s.table.Unique() {
			matches = s.table.Rows(id)
		}
		for _, match := range matches {
			probe[n], build[n] = int32(row), match
			if n++; n < limit {
				continue
			}
			if err := emit(probe, build); err != nil {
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
	return emit(probe[:n], build[:n])
}

func (s *probeStage) setRows(probe, build []int32) {
	s.probe.Rows, s.build.Rows = probe, build
	s.out.Reset(s, len(build))
}

func (s *probeStage) emit(probe, build []int32) error {
	s.setRows(probe, build)
	return s.Stage.Push(s.out)
}

func (s *probeStage) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	c := s.Output[column]
	if !c.Build {
		return s.in.Load(dst, c.Position, s.probe.Then(sel, s.arena, &s.composed))
	}
	rows := s.build.Then(sel, s.arena, &s.composed).Rows
	if s.Kind == Inner {
		return s.table.Keys().Load(dst, s.slots[column], 0, s.table.Len(), batch.Selection{Rows: rows})
	}
	if s.table.Len() == 0 {
		dst.MakeNulls(c.Kind, len(rows))
		return nil
	}
	clamped := batch.Scratch(s.arena, &s.clamped, len(rows))
	for i, row := range rows {
		clamped[i] = max(row, 0)
	}
	if err := s.table.Keys().Load(dst, s.slots[column], 0, s.table.Len(), batch.Selection{Rows: clamped}); err != nil {
		return err
	}
	present := kernels.Mask(batch.Scratch(s.arena, &s.present, kernels.MaskWords(len(rows))))
	kernels.InRange(present, rows, 0, math.MaxInt32, nil)
	present.And(dst.Valid)
	copy(dst.MakeValid(), present)
	dst.SettleValid()
	return nil
}

func (s *probeStage) Flush() error {
	if s.sieve != nil {
		s.sieve.Report()
	}
	return s.Stage.Flush()
}
