package colops

import (
	"context"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// Union is the [Source] of the rows of several inputs. It opens each when the one before has no
// morsel left, and its workers run the input's operators themselves, so nothing is copied.
type Union struct {
	query   *Query
	meter   *Meter
	inputs  []Input // that have not been opened
	current *branch

	// For a sequence.
	least   int           // workers
	running atomic.Int32  // morsels
	idle    chan struct{} // is sent to, without waiting, when the last of those ends
}

// A branch is an open input, which is closed when the union and every worker have left it.
type branch struct {
	*Pipeline
	union   *Union
	columns []int
	users   atomic.Int32
}

func (b *branch) leave() {
	if b != nil && b.users.Add(-1) == 0 {
		b.closeExcept(b.union.meter)
	}
}

// NewUnion returns the union of the inputs.
func (q *Query) NewUnion(m *Meter, inputs []Input) *Union {
	return &Union{query: q, meter: m, inputs: inputs}
}

// A Step opens a pipeline.
type Step func() (*Pipeline, error)

// Step returns the step that gives p.
func (p *Pipeline) Step() Step { return func() (*Pipeline, error) { return p, nil } }

// Sequence returns a union of pipelines with so many columns, each of which is opened only once the
// one before has ended. It takes as many workers as the first can keep busy, but at least so many.
func (q *Query) Sequence(m *Meter, columns, workers int, steps ...Step) *Pipeline {
	u := &Union{query: q, meter: m, least: workers, idle: make(chan struct{}, 1)}
	for _, step := range steps {
		u.inputs = append(u.inputs, Input{Columns: FirstColumns(columns), Open: func(*Query) (*Pipeline, error) { return step() }})
	}
	return q.From(u, m)
}

// Open implements [Source].
func (u *Union) Open(ctx context.Context, workers int) (int, error) {
	if u.idle == nil {
		return workers, nil
	}
	useful, err := u.openNext(ctx)
	return min(max(useful, u.least), workers), err
}

// NewReader implements [Source].
func (u *Union) NewReader(w *Worker, next Stage) (Reader, error) {
	return &unionReader{union: u, worker: w, next: next}, nil
}

// Close implements [Source].
func (u *Union) Close() {
	u.current.leave()
	u.current = nil
}

func (u *Union) openNext(ctx context.Context) (workers int, err error) {
	for u.idle != nil && u.running.Load() > 0 {
		select {
		case <-u.idle:
		case <-ctx.Done():
			return 0, u.query.Err()
		}
	}
	input := u.inputs[0]
	pipeline, err := input.Open(u.query)
	if err != nil {
		return 0, err
	}
	u.inputs, u.current = u.inputs[1:], &branch{Pipeline: pipeline, union: u, columns: input.Columns}
	u.current.users.Add(1)
	return pipeline.open()
}

type unionReader struct {
	union  *Union
	worker *Worker
	next   Stage

	branch  *branch
	reader  Reader
	first   Stage
	in, out *batch.Batch
}

func (r *unionReader) Claim(ctx context.Context) (ok bool, err error) {
	for u := r.union; u.current != nil || len(u.inputs) > 0; u.Close() {
		if u.current == nil {
			r.Close()
			if _, err := u.openNext(ctx); err != nil {
				return false, err
			}
		}
		if r.branch != u.current {
			r.Close()
			reader, first, err := u.current.start(r.worker, r, u.meter)
			if err != nil {
				return false, err
			}
			r.branch, r.reader, r.first = u.current, reader, first
			r.branch.users.Add(1)
		}
		if ok, err = r.reader.Claim(ctx); ok || err != nil {
			u.running.Add(1)
			return ok, err
		}
	}
	return false, nil
}

// Run flushes the input's stages, which the worker may not come back to.
func (r *unionReader) Run() error {
	defer r.worker.enter(r.worker.enter(r.branch.meters[0]))
	if err := r.reader.Run(); err != nil {
		return err
	}
	if err := r.first.Flush(); err != nil {
		return err
	}
	if r.union.running.Add(-1) == 0 {
		notify(r.union.idle)
	}
	return nil
}

func (r *unionReader) Close() {
	if r.branch != nil {
		r.reader.Close()
		r.branch.leave()
		r.branch = nil
	}
}

// Push and Flush make the reader the last stage of an input.
func (r *unionReader) Push(b *batch.Batch) error {
	if r.out == nil {
		r.out = batch.New(r.union.meter.Arena, len(r.branch.columns))
	}
	r.in = b
	r.out.Reset(r, b.Len)
	return r.next.Push(r.out)
}

func (*unionReader) Flush() error { return nil }

func (r *unionReader) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	return r.in.Load(dst, r.branch.columns[column], sel)
}

func (r *unionReader) Arrow(column int) (arrow.ArrayData, int) {
	return r.in.Arrow(r.branch.columns[column])
}
