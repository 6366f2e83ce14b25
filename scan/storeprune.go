package scan

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// unpruned returns those of n segments, from the first on, that have rows which may match.
func (s *storeSplits) unpruned(first, n int) (segments []int, err error) {
	rows, keep := make([]int64, n), make(kernels.Mask, kernels.MaskWords(n))
	for i := range rows {
		if rows[i] = int64(s.Segments[first+i]); rows[i] > 0 {
			keep.Set(i)
		}
	}
	if s.request.Pruner != nil && s.Summarize != nil {
		err = guarded(func() error { return s.prune(first, rows, keep) })
	}
	for i := range keep.Marked() {
		segments = append(segments, first+i)
	}
	return segments, err
}

func (s *storeSplits) prune(first int, rows []int64, keep kernels.Mask) (failure error) {
	s.request.Pruner.Prune(Zones{Level: RowGroups, Rows: rows, Stats: func(column int) Stats {
		summary, err := s.summary(column)
		if err != nil {
			failure = fmt.Errorf("the summary of column %q: %w", s.field(column).Name, err)
			return Stats{}
		}
		return summary.stats(first, rows)
	}}, keep)
	return failure
}

// A summary is a [Summary] that has been checked.
type summary struct {
	Summary
	field  arrow.Field // with the type of its values
	bounds [2]*batch.Vector
}

func (s *storeSplits) summary(column int) (_ *summary, err error) {
	if known := s.summaries[column]; known != nil {
		return known, nil
	}
	if s.summaries == nil {
		s.summaries = map[int]*summary{}
	}
	m, segments := &summary{field: s.field(column)}, len(s.Segments)
	s.summaries[column], m.field.Type = m, batch.ValueType(m.field.Type)
	if m.Summary, err = s.Summarize(s.ctx, s.request.Columns[column]); err != nil {
		m.Summary = Summary{}
		return nil, err
	}
	if m.Nulls != nil && len(m.Nulls) != segments {
		return nil, fmt.Errorf("%w: Nulls has %d entries, for %d segments", batch.ErrCorrupt, len(m.Nulls), segments)
	}
	for i, bound := range []arrow.Array{m.Min, m.Max} {
		if bound == nil {
			continue
		}
		if err = checkArray(bound, m.field.Type, segments); err == nil {
			m.bounds[i], err = vectorOf(bound)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", [...]string{"Min", "Max"}[i], err)
		}
	}
	return m, nil
}

func (m *summary) release() {
	release(m.Min)
	release(m.Max)
}

// stats returns what is known of the segments, from the first on, that have so many rows.
func (m *summary) stats(first int, rows []int64) Stats {
	n, words := len(rows), kernels.MaskWords(len(rows))
	part := func(bound *batch.Vector) *batch.Vector {
		if bound == nil {
			return nil
		}
		some := batch.NewVector(nil)
		some.Slice(bound, first, n)
		return some
	}
	stats := Stats{Min: part(m.bounds[0]), Max: part(m.bounds[1])}
	stats.NoNulls, stats.AllNull, stats.NoNaN = make(kernels.Mask, words), make(kernels.Mask, words), make(kernels.Mask, words)
	for i := range rows {
		switch {
		case m.Nulls == nil:
		case m.Nulls[first+i] == 0:
			stats.NoNulls.Set(i)
		case int64(m.Nulls[first+i]) == rows[i]:
			stats.AllNull.Set(i)
		}
	}
	if m.NoNaN {
		stats.NoNaN.Fill(n)
	}
	if m.MayHold != nil {
		stats.MayHold = func(zone int, values *batch.Vector) bool { return m.mayHold(first+zone, values) }
	}
	return stats
}

func (m *summary) mayHold(segment int, values *batch.Vector) bool {
	exporter, _ := batch.NewExporter(m.field.Type) // the plan has checked the type
	data, err := exporter.Export(nil, values)
	if err != nil {
		return true
	}
	defer data.Release()
	few := array.MakeFromData(data)
	defer few.Release()
	return m.MayHold(segment, few)
}
