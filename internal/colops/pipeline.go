package colops

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/fault"
)

// A Source begins a pipeline.
type Source interface {
	// Open returns how many of the workers the source can keep busy.
	Open(ctx context.Context, workers int) (useful int, err error)
	// NewReader returns a worker's reader, which pushes to next.
	NewReader(w *Worker, next Stage) (Reader, error)
	// Close follows Open, even one that failed, and every reader's Close.
	Close()
}

// A Reader is one worker's part of a source.
type Reader interface {
	// Claim takes the next morsel, and reports false if none is left. One reader claims at a time.
	Claim(context.Context) (bool, error)
	// Run pushes the morsel's rows.
	Run() error
	Close()
}

// An Operator turns batches into batches.
type Operator interface {
	// Start returns one worker's stage, which pushes to next.
	Start(next Stage) Stage
}

// A Sink ends a pipeline.
type Sink interface {
	// Start returns one worker's stage.
	Start() Stage
}

// A Stage is one worker's part of an operator or a sink.
type Stage interface {
	// Push hands over a batch that is not empty. The stage may narrow it, but not keep it.
	Push(*batch.Batch) error
	// Flush hands on whatever is held back, and flushes the next stage.
	Flush() error
}

// A Pipeline is a source and the operators that follow it. It runs once.
type Pipeline struct {
	query     *Query
	source    Source
	operators []Operator
	meters    []*Meter // of the source, and then of each operator

	claiming sync.Mutex
	claimed  int
	drained  bool
}

// From starts a pipeline.
func (q *Query) From(source Source, m *Meter) *Pipeline {
	return &Pipeline{query: q, source: source, meters: []*Meter{m}}
}

// Then adds an operator, and returns p.
func (p *Pipeline) Then(op Operator, m *Meter) *Pipeline {
	p.operators, p.meters = append(p.operators, op), append(p.meters, m)
	return p
}

// Into runs the pipeline into a sink, and then frees the memory of the source and the operators,
// but for those that share the sink's meter.
func (p *Pipeline) Into(sink Sink, m *Meter) error {
	defer p.closeExcept(m)
	workers, err := p.open()
	if err != nil {
		return err
	}
	return p.query.together(workers, m, func(w *Worker) error { return p.drive(w, sink.Start(), m, nil) })
}

func (p *Pipeline) open() (workers int, err error) {
	fault.Guard(&err, nil, func() (err error) {
		workers, err = p.source.Open(p.query.ctx, p.query.Workers)
		return err
	})
	return workers, err
}

func (p *Pipeline) close() { p.closeExcept(nil) }

func (p *Pipeline) closeExcept(kept *Meter) {
	p.source.Close()
	for _, m := range p.meters {
		if m != kept {
			p.query.CloseMeter(m)
		}
	}
}

// A morselStage is a sink's stage that is told which morsel its batches come from.
type morselStage interface {
	begin(morsel int)
	end()
}

// start returns a worker's reader, and the first of its stages, the last of which is given.
func (p *Pipeline) start(w *Worker, stage Stage, to *Meter) (Reader, Stage, error) {
	for i, from := range slices.Backward(p.meters) {
		if p.query.Profiled && from != to {
			stage = &metered{stage, w, from, to}
		}
		if to = from; i > 0 {
			stage = p.operators[i-1].Start(stage)
		}
	}
	reader, err := p.source.NewReader(w, stage)
	return reader, stage, err
}

// drive is one worker's loop. It flushes at the end, and after each morsel if there is a morselStage.
func (p *Pipeline) drive(w *Worker, stage Stage, sink *Meter, morsels morselStage) error {
	reader, stage, err := p.start(w, stage, sink)
	if err != nil {
		return err
	}
	defer reader.Close()

	for {
		morsel, err := p.claim(reader)
		if err == nil {
			err = w.resume(p.meters[0])
		}
		if err != nil {
			return err
		}
		switch {
		case morsel < 0:
			return stage.Flush()
		case morsels == nil:
			err = reader.Run()
		default:
			morsels.begin(morsel)
			if err = reader.Run(); err == nil {
				err = stage.Flush()
			}
			if err == nil {
				morsels.end()
			}
		}
		if err != nil {
			return err
		}
		p.query.pace(&w.turn)
		w.rest()
	}
}

// claim returns the number of the morsel that the reader has claimed, or -1.
func (p *Pipeline) claim(reader Reader) (morsel int, err error) {
	p.claiming.Lock()
	defer p.claiming.Unlock()
	if !p.drained {
		p.drained = true // and stays so if Claim panics
		var ok bool
		if ok, err = reader.Claim(p.query.ctx); ok && err == nil {
			p.drained = false
			p.claimed++
			return p.claimed - 1, nil
		}
	}
	return -1, err
}

// PushAll pushes the batches that next gives, but for empty ones, until it gives nil or the query stops.
func (q *Query) PushAll(stage Stage, next func() (*batch.Batch, error)) error {
	var turn time.Duration
	for count := 1; ; count++ {
		if count%4 == 3 { // the clock costs a few hundredths of a quick batch
			q.pace(&turn)
		}
		b, err := next()
		if b == nil || err != nil {
			return err
		}
		if b.Len > 0 {
			if err := stage.Push(b); err != nil {
				return err
			}
		}
		if err := q.Err(); err != nil {
			return err
		}
	}
}
