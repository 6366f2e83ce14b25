package colops

import (
	"errors"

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
func (p *Pipeline) driveOutput(w *Worker, out *Output, morsels morselStage, deliver func(result) error) error {
	exporter, err := p.query.newExportStage(out, deliver)
	if err != nil {
		return err
	}
	return p.drive(w, p.query.Coalesce(out.Meter.Arena, FirstColumns(out.Schema.NumFields()), exporter), out.Meter, morsels)
}

// FirstColumns returns the positions of a batch's first n columns.
func FirstColumns(n int) []int {
	columns := make([]int, n)
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// emitAlone makes the caller's goroutine both the worker and the consumer.
func (p *Pipeline) emitAlone(out *Output, consume func(result) error) error {
	p.query.run(p.query.borrowedWorker(out.Meter), func(w *Worker) error {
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
	limit := min(q.output/2, int64(workers)<<22)
	queue := newQueue[result](out.Ordered, limit, limit, make(chan struct{}, 1))
	for range workers {
		queue.add(q, out.Meter, func(l *lane[result]) error { return p.driveOutput(l.worker, out, l, l.deliver) })
	}
	finished := false
	defer func() {
		if !finished {
			q.Fail(errStopped)
		}
		queue.close(out.discard)
	}()
	for {
		switch r, state := queue.poll(); state {
		case Ended:
			finished = true
			return q.Err()
		case Pending:
			<-queue.arrived
		default:
			if err := consume(r); err != nil {
				return err
			}
		}
	}
}
