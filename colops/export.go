package colops

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
)

// An Output says how a query's rows become Arrow batches.
type Output struct {
	Schema    *arrow.Schema // its fields are a batch's first columns
	Allocator memory.Allocator
	Ordered   bool // morsels come out in their order
	Meter     *Meter
}

// A result is an output batch, and the bytes that are reserved for it until the consumer is done with it.
type result struct {
	record arrow.RecordBatch
	bytes  int64
}

// weight is never very little, since a result that copies nothing still holds its input.
func (r result) weight() int64 { return r.bytes + 16<<10 }

// An exportStage turns batches into results.
type exportStage struct {
	*Output
	copies   bool // even the columns that are in Arrow form already
	maxBytes int  // of one result, unless it has one row
	deliver  func(result) error

	exporters []*batch.Exporter
	vectors   []*batch.Vector // nil for a column that is in Arrow form already
	part      *batch.Vector
}

func (q *Query) newExportStage(out *Output, deliver func(result) error) (s *exportStage, err error) {
	s = &exportStage{
		Output: out, copies: !q.Uses(ZeroCopy), deliver: deliver, part: batch.NewVector(out.Meter.Arena),
		maxBytes:  int(min(q.output/int64(2*q.Workers), 16<<20)),
		exporters: make([]*batch.Exporter, out.Schema.NumFields()),
		vectors:   make([]*batch.Vector, out.Schema.NumFields()),
	}
	for i := range s.exporters {
		if s.exporters[i], err = batch.NewExporter(out.Schema.Field(i).Type); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *exportStage) Push(b *batch.Batch) error {
	for i := range s.vectors {
		s.vectors[i] = nil
		if data, _ := b.Arrow(i); data == nil || s.copies || !arrow.TypeEqual(data.DataType(), s.Schema.Field(i).Type) {
			v, err := b.Column(i)
			if err != nil {
				return err
			}
			s.vectors[i] = v.Flat()
		}
	}
	return s.export(b, 0, b.Len)
}

// export delivers the rows [from, to), halving them until they are few enough.
func (s *exportStage) export(b *batch.Batch, from, to int) error {
	err, bytes := batch.ErrTooLarge, s.size(from, to)
	if bytes <= s.maxBytes || to-from == 1 {
		if err = s.Meter.Arena.Reserve(int64(bytes)); err != nil {
			return err
		}
		var record arrow.RecordBatch
		if record, err = s.record(b, from, to); err == nil {
			return s.deliver(result{record, int64(bytes)})
		}
		s.Meter.Arena.Release(int64(bytes))
	}
	if !errors.Is(err, batch.ErrTooLarge) || to-from == 1 {
		return err
	}
	if err := s.export(b, from, (from+to)/2); err != nil {
		return err
	}
	return s.export(b, (from+to)/2, to)
}

// size returns about how many bytes the rows take in Arrow form.
func (s *exportStage) size(from, to int) int {
	bytes := 0
	for i, v := range s.vectors {
		if v == nil {
			continue
		}
		if fixed, ok := s.Schema.Field(i).Type.(arrow.FixedWidthDataType); ok {
			bytes += (to - from) * max(fixed.BitWidth()/8, 1)
		} else if v.Kind == batch.Bytes {
			bytes += 8*(to-from) + s.slice(v, from, to).TextBytes()
		}
	}
	return bytes
}

func (s *exportStage) slice(v *batch.Vector, from, to int) *batch.Vector {
	if to-from == v.Len {
		return v
	}
	s.part.Slice(v, from, to-from)
	return s.part
}

func (s *exportStage) record(b *batch.Batch, from, to int) (arrow.RecordBatch, error) {
	arrays := make([]arrow.Array, 0, len(s.vectors))
	defer func() {
		for _, a := range arrays {
			a.Release()
		}
	}()
	for i, v := range s.vectors {
		var data arrow.ArrayData
		if v == nil {
			whole, start := b.Arrow(i)
			data = array.NewSliceData(whole, int64(start+from), int64(start+to))
		} else {
			var err error
			if data, err = s.exporters[i].Export(s.Allocator, s.slice(v, from, to)); err != nil {
				return nil, fmt.Errorf("output column %q: %w", s.Schema.Field(i).Name, err)
			}
		}
		arrays = append(arrays, array.MakeFromData(data))
		data.Release()
	}
	return array.NewRecordBatch(s.Schema, arrays, int64(to-from)), nil
}

func (*exportStage) Flush() error { return nil }
