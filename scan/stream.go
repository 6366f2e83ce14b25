package scan

import (
	"context"
	"errors"
	"iter"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/sync/semaphore"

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

// queueLength is the most batches that wait, however short they are.
const queueLength = 256

func (s *streamSource) Open(ctx context.Context, r Request) (Splits, error) {
	ctx, stop := context.WithCancel(ctx)
	records := &streamRecords{
		checker: checker{schema: s.info.Schema},
		request: r,
		queue:   make(chan int, queueLength),
		room:    semaphore.NewWeighted(int64(r.SplitRows)),
		stop:    stop,
	}
	go func() {
		defer close(records.queue)
		batch.Guard(&records.err, nil, func() error { return records.produce(ctx, s.batches(ctx)) })
	}()
	return &recordSplits{records, s.info.Schema, r}, nil
}

// streamRecords shelves each batch that has rows, and queues its length.
type streamRecords struct {
	shelf
	checker
	request Request
	queue   chan int
	room    *semaphore.Weighted // rows that may be queued
	stop    context.CancelFunc
	err     error // valid once the queue is closed
	next    span  // the rows of a record that no split has yet
}

func (s *streamRecords) weight(rows int) int64 { return int64(min(rows, s.request.SplitRows)) }

func (s *streamRecords) produce(ctx context.Context, batches iter.Seq2[arrow.RecordBatch, error]) error {
	number, shelved := 0, 0
	for record, err := range batches {
		var columns []arrow.Array
		if err == nil {
			columns, err = s.columnsOf(number, record)
		}
		if err == nil {
			err = ctx.Err()
		}
		if number++; err != nil {
			return err
		}
		rows, arrays := int(record.NumRows()), make([]arrow.ArrayData, len(s.request.Columns))
		if rows == 0 {
			continue
		}
		for i, column := range s.request.Columns {
			arrays[i] = columns[column].Data()
			arrays[i].Retain()
			s.request.BytesRead.Add(batch.ArrayBytes(arrays[i]))
		}
		s.slot(shelved, rows).arrays = arrays
		shelved++
		if err := s.room.Acquire(ctx, s.weight(rows)); err != nil {
			return err
		}
		s.queue <- rows
	}
	return ctx.Err() // a function that stops for its context has not yielded everything
}

// claim waits for one batch, and adds those that are queued behind it.
func (s *streamRecords) claim(ctx context.Context) (span, error) {
	claimed := span{s.next.record, s.next.from, 0}
	for claimed.rows < s.request.SplitRows && (claimed.rows == 0 || s.next.rows > 0 || len(s.queue) > 0) {
		if s.next.rows == 0 {
			select {
			case rows, ok := <-s.queue:
				if !ok {
					return span{}, s.err
				}
				s.room.Release(s.weight(rows))
				s.next.rows = rows
			case <-ctx.Done():
				return span{}, ctx.Err()
			}
		}
		rows := min(s.next.rows, s.request.SplitRows)
		claimed.rows += rows
		if s.next.from, s.next.rows = s.next.from+rows, s.next.rows-rows; s.next.rows == 0 {
			s.next = span{record: s.next.record + 1}
		}
	}
	return claimed, nil
}

func (s *streamRecords) acquire(claimed span, into *run) error {
	for record, left := claimed.record, claimed.from+claimed.rows; left > 0; record++ {
		r := s.slot(record, 0)
		into.add(r.rows, r.arrays)
		left -= r.rows
	}
	return nil
}

func (s *streamRecords) Close() {
	s.stop()
	for range s.queue { // it is closed when the function has returned
	}
	s.clear()
}
