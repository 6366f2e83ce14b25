package scan

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// Table is like [Batches], for a table, whose columns may be chunked differently.
func Table(table arrow.Table, opts ...Option) Source {
	info := Info{Name: "table"}
	if table != nil {
		info.Schema, info.Rows, info.Reversible, info.Resident = table.Schema(), table.NumRows(), true, true
		info.NoNulls = func(field int, _ bool) bool {
			return !slices.ContainsFunc(table.Column(field).Data().Chunks(), func(a arrow.Array) bool { return batch.MayHaveNulls(a.Data()) })
		}
	}
	return &tableSource{info.With(opts...), table}
}

type tableSource struct {
	info  Info
	table arrow.Table
}

func (s *tableSource) Info() Info { return s.info }

// Open cuts the requested columns wherever one of them starts a chunk.
func (s *tableSource) Open(_ context.Context, r Request) (Splits, error) {
	t := &tableRecords{index: newIndex([]int64{s.info.Rows}, r, maxRun)}
	for _, column := range r.Columns {
		chunks := chunkedColumn{chunks: s.table.Column(column).Data().Chunks()}
		var rows int64
		for _, chunk := range chunks.chunks {
			rows += int64(chunk.Len())
			chunks.ends = append(chunks.ends, rows)
			t.ends = append(t.ends, min(rows, s.info.Rows))
		}
		t.columns = append(t.columns, chunks)
	}
	slices.Sort(t.ends)
	t.ends = slices.Compact(t.ends)
	return &recordSplits{t, s.info.Schema, r}, nil
}

type tableRecords struct {
	index
	unshelved
	columns []chunkedColumn
}

type chunkedColumn struct {
	index
	chunks []arrow.Array
}

func (t *tableRecords) acquire(s span, r *run) error {
	end := t.start(s.record) + int64(s.from+s.rows)
	for i := s.record; len(r.lengths) < maxRun && t.start(i) < end; i++ {
		r.lengths = append(r.lengths, t.length(i))
	}
	for j, c := range t.columns {
		chunk, _ := slices.BinarySearch(c.ends, t.start(s.record)+1)
		for i, rows := range r.lengths {
			start := t.start(s.record + i)
			for c.ends[chunk] <= start {
				chunk++
			}
			r.columns[j] = append(r.columns[j], batch.Array{Data: c.chunks[chunk].Data(), From: int(start - c.start(chunk)), Rows: rows})
		}
	}
	return nil
}
