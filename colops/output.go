package colops

import (
	"context"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
)

// errStopped ends a query whose consumer wants no more.
var errStopped = errors.New("the consumer has stopped")

// Emit runs the pipeline, and calls yield with each batch of its result on the caller's goroutine.
// A batch is released when yield returns. If yield returns false or panics, the workers stop first.
func (p *Pipeline) Emit(out *Output, yield func(arrow.RecordBatch) bool) error {
	defer p.close()
	q := p.query
	workers, err := p.open()
	if err != nil {
		return err
	}
	consume := func(r result) error {
		defer out.discard(r)
		if err := q.Err(); err != nil {
			return err
		}
		if out.Meter.Rows.Add(r.record.NumRows()); !yield(r.record) {
			return errStopped
		}
		return nil
	}
	if workers == 1 {
		err = p.emitAlone(out, consume)
	} else {
		err = p.emitTogether(out, workers, consume)
	}
	if errors.Is(err, errStopped) {
		return nil
	}
	return err
}

func (out *Output) discard(r result) {
	r.record.Release()
	out.Meter.Arena.Release(r.bytes)
}

// driveOutput is drive, with results for deliver.
func (p *Pipeline) driveOutput(w *worker, out *Output, morsels morselStage, deliver func(result) error) error {
	exporter, err := p.query.newExportStage(out, deliver)
	if err != nil {
		return err
	}
	columns := make([]int, out.Schema.NumFields())
	for i := range columns {
		columns[i] = i
	}
	return p.drive(w, p.query.Coalesce(out.Meter.Arena, columns, exporter), out.Meter, morsels)
}

// emitAlone makes the caller's goroutine both the worker and the consumer.
func (p *Pipeline) emitAlone(out *Output, consume func(result) error) error {
	w := &worker{query: p.query}
	p.query.run(w, func(w *worker) error {
		return p.driveOutput(w, out, anyOrder{}, func(r result) error {
			m := w.rest()
			w.inCaller = true
			err := consume(r)
			if w.inCaller = false; err != nil {
				return err
			}
			return w.resume(m)
		})
	})
	return p.query.Err()
}

type anyOrder struct{}

func (anyOrder) begin(int) {}
func (anyOrder) end()      {}

func (p *Pipeline) emitTogether(out *Output, workers int, consume func(result) error) (err error) {
	q := p.query
	queue := newQueue(out.Ordered, workers, min(q.Budget.Limit()/8, int64(workers)<<22))
	defer context.AfterFunc(q.ctx, queue.stop)()
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			lane := &lane{queue: queue, worker: &worker{query: q}}
			defer lane.leave()
			q.run(lane.worker, func(w *worker) error { return p.driveOutput(w, out, lane, lane.deliver) })
		})
	}
	finished := false
	defer func() {
		if !finished {
			q.Fail(errStopped)
		}
		group.Wait()
		for _, r := range queue.left() {
			out.discard(r)
		}
	}()
	for r, ok := queue.next(); ok; r, ok = queue.next() {
		if err := consume(r); err != nil {
			return err
		}
	}
	finished = true
	return q.Err()
}
