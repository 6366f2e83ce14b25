package scan

import (
	"context"
	"errors"
	"iter"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/batch"
)

// Stream is a source of the batches that a function yields. Each run calls the function once,
// on a goroutine of its own, and waits for it to return, which it should do once its context ends.
//
// A yielded batch is only borrowed: the source retains it, and the function may release it as
// soon as yield returns. The source reads ahead by about one split for each worker, and one more.
func Stream(schema *arrow.Schema, batches func(context.Context) iter.Seq2[arrow.RecordBatch, error], opts ...Option) Source {
	return &streamSource{Info{Name: "stream", Schema: schema, Rows: UnknownRows}.With(opts...), batches}
}

// Reader is a source of a reader's batches. It can be run once. The caller keeps the reader
// alive until then, and releases it. Cancelling waits for a call of Next that is blocked,
// which [Stream] avoids.
func Reader(reader array.RecordReader, opts ...Option) Source {
	var schema *arrow.Schema
	if reader != nil {
		schema = reader.Schema()
	}
	var used atomic.Bool
	return Stream(schema, func(context.Context) iter.Seq2[arrow.RecordBatch, error] {
		return func(yield func(arrow.RecordBatch, error) bool) {
			if used.Swap(true) {
				yield(nil, errors.New("a reader can be read only once; use scan.Stream or scan.Batches to run again"))
				return
			}
			for reader.Next() {
				if !yield(reader.RecordBatch(), nil) {
					return
				}
			}
			if err := reader.Err(); err != nil {
				yield(nil, err)
			}
		}
	}, append([]Option{Named("reader")}, opts...)...)
}

type streamSource struct {
	info    Info
	batches func(context.Context) iter.Seq2[arrow.RecordBatch, error]
}

func (s *streamSource) Info() Info { return s.info }

func (s *streamSource) Open(ctx context.Context, r Request) (Splits, error) {
	return Deliveries(ctx, s.info.Schema, r, func(ctx context.Context, deliver func(Delivery) error) error {
		number, c := 0, checker{schema: s.info.Schema}
		for record, err := range s.batches(ctx) {
			if err != nil {
				return err
			}
			columns, err := c.columnsOf(number, record)
			number++
			if err != nil {
				return err
			}
			next := Delivery{Rows: int(record.NumRows()), Arrays: make([]arrow.ArrayData, len(r.Columns))}
			for i, column := range r.Columns {
				next.Arrays[i] = columns[column].Data()
				next.Arrays[i].Retain()
				r.BytesRead.Add(batch.ArrayBytes(next.Arrays[i]))
			}
			if err := deliver(next); err != nil {
				return err
			}
		}
		return nil
	}), nil
}
