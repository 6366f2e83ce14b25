package volley

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/internal/fault"
)

// Reader is like [Stmt.Run], for code that takes an Arrow reader. The work starts at the first
// call of Next. The last Release cancels it, and waits until everything is freed.
func (s *Stmt) Reader(ctx context.Context, opts ...Option) array.RecordReader {
	r := &reader{stmt: s, opts: opts}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.Retain()
	return r
}

// A reader runs its query on a goroutine, and not as a coroutine of iter.Pull, which must not
// be called from different locked threads, as the callbacks of Arrow's C interface do.
type reader struct {
	stmt   *Stmt
	opts   []Option
	ctx    context.Context
	cancel context.CancelFunc
	refs   atomic.Int64

	records chan arrow.RecordBatch
	current arrow.RecordBatch
	result  error // valid once records is closed
	err     error
	ended   bool
}

// readAhead is how many batches wait for Next, so that it does not wake the query for each.
const readAhead = 4

func (r *reader) produce() {
	defer close(r.records)
	fault.Guard(&r.result, nil, func() error {
		var cut error // the query may not have seen yet that the context has ended
		err := r.stmt.run(r.ctx, r.opts, func(record arrow.RecordBatch) bool {
			record.Retain()
			select {
			case r.records <- record:
			case <-r.ctx.Done():
				record.Release()
				cut = r.ctx.Err()
			}
			return cut == nil
		})
		return cmp.Or(err, cut)
	})
}

func (r *reader) Next() bool {
	if r.records == nil {
		r.records = make(chan arrow.RecordBatch, readAhead)
		go r.produce()
	}
	r.drop()
	if r.ended {
		return false
	}
	if r.err = r.ctx.Err(); r.err != nil {
		r.drain()
	} else if r.current = <-r.records; r.current == nil {
		r.err = r.result
	}
	r.ended = r.current == nil
	return !r.ended
}

func (r *reader) drop() {
	if r.current != nil {
		r.current.Release()
		r.current = nil
	}
}

func (r *reader) drain() {
	for record := range r.records {
		record.Release()
	}
}

func (r *reader) Schema() *arrow.Schema          { return r.stmt.Schema() }
func (r *reader) RecordBatch() arrow.RecordBatch { return r.current }
func (r *reader) Record() arrow.RecordBatch      { return r.current }
func (r *reader) Err() error                     { return r.err }
func (r *reader) Retain()                        { r.refs.Add(1) }

func (r *reader) Release() {
	if r.refs.Add(-1) == 0 {
		r.cancel()
		r.drop()
		if r.records != nil {
			r.drain()
		}
	}
}
