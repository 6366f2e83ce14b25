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
