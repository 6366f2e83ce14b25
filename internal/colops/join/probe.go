package join

import (
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/scanner"
	"github.com/volley-arrow/volley/kernels"
)

// Start implements [colops.Operator], for the probe side.
func (h *Hash) Start(next colops.Stage) colops.Stage {
	s := &probeStage{output: h.newOutput(next), loader: h.newKeyLoader(h.ProbeKeys), cursor: hashtable.NewCursor(h.meter.Arena)}
	if h.NewSieve != nil {
		s.sieve = h.NewSieve(h.meter)
	}
	if h.spill != nil {
		return h.query.Coalesce(h.meter.Arena, h.probed, h.newDivertStage(s))
	}
	return h.query.Coalesce(h.meter.Arena, h.probed, s)
}

type probeStage struct {
	output
	loader keyLoader
	cursor *hashtable.Cursor
	sieve  *scanner.Sieve
	own    *marks

	expansion        expansion
	ids, picked      []int32
	matched, doubted []uint64
}

func (s *probeStage) Push(b *batch.Batch) error {
	ids, valid, err := s.find(b)
	if err == nil && s.Build != None && s.own == nil {
		s.own, err = s.newMarks()
	}
	if err != nil {
		return err
	}
	matched := kernels.Mask(batch.Scratch(s.arena, &s.matched, kernels.MaskWords(b.Len)))
	if s.sieve != nil {
		err = s.testPairs(b, ids, matched, s.own.matchedRows())
	} else if kernels.InRange(matched, ids, 0, math.MaxInt32, nil); s.own != nil {
		s.own.markIDs(ids)
	}
	var doubted kernels.Mask
	if err == nil && s.NullsUnknown {
		doubted, err = s.doubt(b, ids, valid)
	}
	switch {
	case err != nil:
		return err
	case !s.Pairs || s.sieve != nil:
		return s.emitLone(b, matched, doubted)
	case s.Probe == Unmatched && !s.pairsByKey && s.chunk == nil && (s.Ordered || s.table.Unique()):
		return s.emitPairs(b, ids, true)
	case s.Probe == Unmatched:
		copied := batch.Scratch(s.arena, &s.doubted, len(matched))
		if err := s.emitLone(b, copied[:copy(copied, matched)], nil); err != nil {
			return err
		}
	}
	if b.Keep(matched); b.Len < len(ids) {
		ids = kernels.Compress(batch.Scratch(s.arena, &s.picked, len(ids)), ids, matched, nil)
	}
	return s.emitPairs(b, ids, false)
}

// find returns the id of each row's key, and the rows in which no key is NULL, or nil for all.
func (s *probeStage) find(b *batch.Batch) (ids []int32, valid kernels.Mask, err error) {
	if valid, err = s.loader.load(b); err != nil {
		return nil, nil, err
	}
	ids = batch.Scratch(s.arena, &s.ids, b.Len)
	if err = s.cursor.Find(s.table, ids, s.loader.keys); !s.NullsEqual {
		for row := range valid.Unmarked(b.Len) {
			ids[row] = hashtable.Absent
		}
	}
	return ids, valid, err
}

// emitLone emits the probe rows that come out by themselves. It changes the masks.
func (s *probeStage) emitLone(b *batch.Batch, matched, doubted kernels.Mask) error {
	if s.Probe == None {
		return nil
	}
	if s.chunk != nil {
		if err := s.chunk.recall(b, matched, doubted); err != nil || !s.chunk.last {
			return err
		}
	}
	switch chosen := s.choose(s.Probe, matched, doubted, b.Len); {
	case chosen == nil:
	case s.Pairs:
		rows := kernels.Select(batch.Scratch(s.arena, &s.picked, b.Len), chosen, b.Len)
		return s.emit(joined{in: b, probe: rows}, len(rows))
	default:
		b.Keep(chosen)
	}
	return s.emit(joined{in: b}, b.Len)
}

// emitPairs pairs each row with the build rows of its key. With padded, some have none.
func (s *probeStage) emitPairs(b *batch.Batch, ids []int32, padded bool) error {
	if s.table.Unique() || s.pairsByKey || len(ids) == 0 {
		return s.emit(joined{in: b, build: ids, padded: padded, byKey: s.pairsByKey}, len(ids))
	}
	return s.expand(b, ids, padded, nil, func(pairs joined) error { return s.emit(pairs, len(pairs.build)) })
}

// testPairs marks the probe rows, and unless built is nil the build rows, that are in a pair which
// passes the conditions. If pairs come out, it emits them.
func (s *probeStage) testPairs(b *batch.Batch, ids []int32, probed, built kernels.Mask) error {
	var settled kernels.Mask
	if clear(probed); !s.Pairs && built == nil {
		settled = probed
	}
	return s.expand(b, ids, false, settled, func(pairs joined) error {
		s.set(pairs, len(pairs.build))
		if err := s.sieve.Sift(s.out); err != nil || s.out.Len == 0 {
			return err
		}
		passed, probe := s.out.Selection(), batch.Selection{Rows: pairs.probe}
		for i := 0; i < s.out.Len && s.Probe != None; i++ {
			probed.Set(probe.Row(passed.Row(i)))
		}
		for i := 0; i < s.out.Len && built != nil; i++ {
			built.Set(int(pairs.build[passed.Row(i)]))
		}
		if !s.Pairs {
			return nil
		}
		return s.next.Push(s.out)
	})
}

func (s *probeStage) Flush() error {
	if s.sieve != nil {
		s.sieve.Report()
	}
	return s.next.Flush()
}
