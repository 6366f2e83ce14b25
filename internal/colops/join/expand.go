package join

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// An expansion is one worker's scratch for listing pairs of rows.
type expansion struct{ starts, counts, probe, places, build []int32 }

// expand lists each probe row beside every build row of its id, and with padded beside an absent
// one if it has none. It visits a batch of pairs at a time, and leaves a row once that is settled.
func (s *probeStage) expand(b *batch.Batch, ids []int32, padded bool, settled kernels.Mask, visit func(joined) error) error {
	const longBatch = 256
	if rows := s.table.Len(); len(s.ProbeKeys) == 0 && rows > 0 && (rows <= b.Len || b.Len >= longBatch && settled == nil) {
		return s.expandByBuildRow(b, settled, visit)
	}
	e, limit := &s.expansion, s.query.BatchRows
	starts, counts := batch.Scratch(s.arena, &e.starts, len(ids)), batch.Scratch(s.arena, &e.counts, len(ids))
	probe, places := batch.Scratch(s.arena, &e.probe, limit+kernels.SpanSlack), batch.Scratch(s.arena, &e.places, limit+kernels.SpanSlack)
	s.table.Spans(starts, counts, ids)
	for row := 0; padded && row < len(counts); row++ {
		counts[row] = max(counts[row], 1)
	}
	for row := 0; s.NullsUnknown && row < len(ids); row++ {
		if ids[row] == everyRow {
			starts[row], counts[row] = 1, int32(s.table.Len())
		}
	}
	for row := 0; row < len(ids); {
		var n int
		if n, row = kernels.ListSpans(probe, places, limit, starts, counts, row); n == 0 {
			break
		}
		build := batch.Scratch(s.arena, &e.build, n)
		s.table.RowsAt(build, places[:n])
		if err := visit(joined{in: b, probe: probe[:n], build: build, padded: padded, byKey: s.pairsByKey}); err != nil {
			return err
		}
		if err := s.query.Err(); err != nil {
			return err
		}
		if settled != nil && row < len(ids) && settled.Has(row) {
			row++
		}
	}
	return nil
}

// expandByBuildRow is for a join without keys. It puts each build row, as constants, beside all the probe rows.
func (s *probeStage) expandByBuildRow(b *batch.Batch, settled kernels.Mask, visit func(joined) error) error {
	build := batch.Scratch(s.arena, &s.expansion.build, b.Len)
	for row := 0; row < s.table.Len() && settled.Count() < b.Len; row++ {
		if build[0] = int32(row); s.sieve != nil { // which marks the rows of pairs; to load takes only the first
			kernels.Fill(build, int32(row))
		}
		if err := visit(joined{in: b, build: build, constant: true}); err != nil {
			return err
		}
		if err := s.query.Err(); err != nil {
			return err
		}
	}
	return nil
}
