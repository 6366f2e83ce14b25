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

	columns []exported
	part    *batch.Vector
}

// An exported column is a vector, or else is in Arrow form already.
type exported struct {
	exporter *batch.Exporter
	vector   *batch.Vector
	data     arrow.ArrayData
	from     int
	rowBytes int // on average, if the array was made for the output
}

func (q *Query) newExportStage(out *Output, deliver func(result) error) (s *exportStage, err error) {
	s = &exportStage{
		Output: out, copies: !q.Uses(ZeroCopy), deliver: deliver, part: batch.NewVector(out.Meter.Arena),
		maxBytes: int(min(q.output/int64(2*q.Workers), 16<<20)),
		columns:  make([]exported, out.Schema.NumFields()),
	}
	for i := range s.columns {
		if s.columns[i].exporter, err = batch.NewExporter(out.Schema.Field(i).Type); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *exportStage) Push(b *batch.Batch) error {
	defer s.releaseArrays()
	for i := range s.columns {
		if err := s.columns[i].find(s, b, i); err != nil {
			return err
		}
	}
	return s.export(0, b.Len)
}

// find takes a column as an array if it can.
func (c *exported) find(s *exportStage, b *batch.Batch, i int) (err error) {
	t := s.Schema.Field(i).Type
	if c.data, c.from = nil, 0; !s.copies {
		if c.data, c.from = b.Arrow(i); c.data != nil {
			c.data.Retain()
		} else if s.Allocator == nil && batch.IsOpaque(t) {
			if c.data, err = b.Assemble(i, nil, batch.Selection{}); c.data != nil {
				c.rowBytes = int(batch.ArrayBytes(c.data))/b.Len + 1
			}
		}
	}
	if c.vector = nil; err != nil || c.data != nil && arrow.TypeEqual(c.data.DataType(), t) {
		return err
	}
	if c.vector, err = b.Column(i); err == nil {
		c.vector = c.vector.Flat()
	}
	return err
}

func (s *exportStage) releaseArrays() {
	for i := range s.columns {
		if c := &s.columns[i]; c.data != nil {
			c.data.Release()
			c.data, c.rowBytes = nil, 0
		}
	}
}

// export delivers the rows [from, to), halving them until they are few enough.
func (s *exportStage) export(from, to int) error {
	err, bytes := batch.ErrTooLarge, s.size(from, to)
	if bytes <= s.maxBytes || to-from == 1 {
		if err = s.Meter.Arena.Reserve(int64(bytes)); err != nil {
			return err
		}
		var record arrow.RecordBatch
		if record, err = s.record(from, to); err == nil {
			return s.deliver(result{record, int64(bytes)})
		}
		s.Meter.Arena.Release(int64(bytes))
	}
	if !errors.Is(err, batch.ErrTooLarge) || to-from == 1 {
		return err
	}
	if err := s.export(from, (from+to)/2); err != nil {
		return err
	}
	return s.export((from+to)/2, to)
}

// size returns about how many bytes the rows take in Arrow form.
func (s *exportStage) size(from, to int) int {
	bytes := 0
	for i, c := range s.columns {
		if v := c.vector; v == nil {
			bytes += (to - from) * c.rowBytes
		} else if fixed, ok := s.Schema.Field(i).Type.(arrow.FixedWidthDataType); ok {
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

func (s *exportStage) record(from, to int) (arrow.RecordBatch, error) {
	arrays := make([]arrow.Array, 0, len(s.columns))
	defer func() {
		for _, a := range arrays {
			a.Release()
		}
	}()
	for i, c := range s.columns {
		var data arrow.ArrayData
		if c.vector == nil {
			data = array.NewSliceData(c.data, int64(c.from+from), int64(c.from+to))
		} else {
			var err error
			if data, err = c.exporter.Export(s.Allocator, s.slice(c.vector, from, to)); err != nil {
				return nil, fmt.Errorf("output column %q: %w", s.Schema.Field(i).Name, err)
			}
		}
		arrays = append(arrays, array.MakeFromData(data))
		data.Release()
	}
	return array.NewRecordBatch(s.Schema, arrays, int64(to-from)), nil
}

func (*exportStage) Flush() error { return nil }
