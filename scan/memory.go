package scan

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// Batches is a source of batches in memory, of any length. It copies nothing, and the caller
// keeps the batches alive and unchanged while it is in use.
func Batches(schema *arrow.Schema, batches []arrow.RecordBatch, opts ...Option) Source {
	s := &batchSource{batches: slices.Clone(batches), ends: make([]int64, len(batches))}
	var rows int64
	for i, record := range batches {
		if record == nil {
			rows++ // so that a scan reaches it, and says so
		} else {
			rows += record.NumRows()
		}
		s.ends[i] = rows
	}
	s.info = Info{Name: "batches", Schema: schema, Rows: rows, Reversible: true, Resident: true, NoNulls: s.noNulls}.With(opts...)
	return s
}

type batchSource struct {
	info    Info
	batches []arrow.RecordBatch
	ends    []int64
}

func (s *batchSource) Info() Info { return s.info }

func (s *batchSource) noNulls(field int, atEnds bool) bool {
	batches, check := s.batches, checker{schema: s.info.Schema}
	if x := (index{ends: s.ends}); atEnds && s.info.Rows > 0 {
		batches = []arrow.RecordBatch{batches[x.recordOf(0)], batches[x.recordOf(s.info.Rows-1)]}
	}
	return !slices.ContainsFunc(batches, func(record arrow.RecordBatch) bool {
		columns, err := check.columnsOf(0, record)
		return err != nil || batch.MayHaveNulls(columns[field].Data())
	})
}

func (s *batchSource) Open(_ context.Context, r Request) (Splits, error) {
	return &recordSplits{&batchRecords{
		index:   newIndex(s.ends, r, maxRun),
		checker: checker{schema: s.info.Schema},
		columns: r.Columns,
		batches: s.batches,
	}, s.info.Schema, r}, nil
}

type batchRecords struct {
	index
	checker
	unshelved
	columns []int
	batches []arrow.RecordBatch
}

// acquire takes many batches, so that the misses of the cache on their descriptions overlap.
func (b *batchRecords) acquire(s span, r *run) (err error) {
	var columns [maxRun][]arrow.Array
	count, end := 0, b.start(s.record)+int64(s.from+s.rows)
	for i := s.record; count < len(columns) && b.start(i) < end; i, count = i+1, count+1 {
		if columns[count], err = b.columnsOf(i, b.batches[i]); err != nil {
			return err
		}
		r.lengths = append(r.lengths, b.length(i))
	}
	for j, column := range b.columns {
		r.columns[j] = slices.Grow(r.columns[j], count)[:count]
		for i, all := range columns[:count] {
			a := &r.columns[j][i]
			a.Data, a.Rows = all[column].Data(), r.lengths[i]
		}
	}
	return nil
}

// maxRun is the most records that are acquired at once.
const maxRun = 64

// unshelved records are the caller's, and need no release.
type unshelved struct{}

func (unshelved) release(int, int) {}
func (unshelved) Close()           {}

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
