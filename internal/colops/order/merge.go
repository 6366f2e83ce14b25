// Package order holds the operators that order rows: sort, TopN, merge and last-write-wins.
// All of them end in one [Merge], and their batches have the keys as their first columns.
package order

import (
	"context"
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/colops"
)

// A Spec describes the rows of an operator, and their order.
type Spec struct {
	Kinds []batch.Kind        // of all the columns
	Order []collate.Direction // of the first ones
}

// Merge combines sorted inputs into one sorted [colops.Source].
//
//	a: 1 4 │ 6 9 ─┐
//	       │      ├─▶ 1a 2b 4a 4b │ 6a 7b 9a
//	b: 2 4 │ 7   ─┘
//
// Claiming a morsel only cuts the inputs at one key, by binary search. The worker then sorts that
// chunk in its cache, so a row costs the same for any number of inputs, and all workers help,
// even with streams. A stretch that one input has to itself is passed on as it is.
//
// Order: ties go to the earlier input.
// Memory: a few blocks for each open input; more is queued, and spilled, only while one starves.
// Errors: [batch.ErrUnsorted] if an input goes backwards. The first error stops the other inputs.
type Merge struct {
	Spec
	query *colops.Query
	meter *colops.Meter
	cutter

	// newReducer, if not nil, gives what a worker makes of the groups of rows that share the
	// first keys, of which there are cutter.group.
	newReducer func(*reader) reducer
	after      func(next colops.Stage) colops.Stage // if not nil, gives a stage for the rows that are left
	width      int                                  // of the output
	whole      bool                                 // a reducer takes a morsel as one chunk, even from a single input
	baton      *baton
	serial     bool
	loans      []*colops.Loan // that end with it
}

// A reducer gives some rows of each chunk. If a chunk's last group goes on in the next one,
// the reducer leaves what it needs to know in the carry.
type reducer interface {
	reduce(c *chunk, carry *carry, open bool) error
	// emit follows each reduce, when the carry may already be with another worker.
	emit(c *chunk) error
}

// A carry is the state of a group that goes on.
type carry struct {
	last    []*batch.Vector // the keys of its last row, or nil if no group goes on
	ranks   ranks
	winner  *colops.Block
	segment *sortStage
}

// A baton takes a carry from the worker of one morsel to that of the next.
type baton struct {
	carry
	passed chan struct{}
}

func newMerge(q *colops.Query, m *colops.Meter, spec Spec, lanes []*lane) *Merge {
	merge := &Merge{Spec: spec, query: q, meter: m, width: len(spec.Kinds)}
	merge.cutter = cutter{query: q, room: q.Allowance(), order: spec.Order, pending: lanes, group: ungrouped, step: 1}
	return merge
}

// Open implements [colops.Source].
func (m *Merge) Open(_ context.Context, workers int) (int, error) {
	if m.start(); m.serial {
		return 1, nil
	}
	return workers, nil
}

// NewReader implements [colops.Source].
func (m *Merge) NewReader(w *colops.Worker, next colops.Stage) (colops.Reader, error) {
	if m.after != nil {
		next = m.after(next)
	}
	r := &reader{merge: m, worker: w, next: next, out: batch.New(m.meter.Arena, m.width), chunk: newChunk(m.meter.Arena, m.Spec)}
	if m.newReducer != nil {
		r.reducer = m.newReducer(r)
	}
	return r, nil
}

// Close implements [colops.Source].
func (m *Merge) Close() {
	m.close()
	for _, loan := range m.loans {
		m.query.Borrow(loan, 0)
	}
}

type reader struct {
	merge   *Merge
	worker  *colops.Worker
	next    colops.Stage
	reducer reducer
	chunk   *chunk
	out     *batch.Batch

	cut      cut
	from, to *baton // nil where no group crosses the morsel's edge
}

func (r *reader) Claim(context.Context) (bool, error) {
	m := r.merge
	r.cut.release()
	if err := m.next(&r.cut); err != nil || len(r.cut.pieces) == 0 && m.baton == nil {
		return false, err
	}
	if r.from, r.to = m.baton, nil; r.cut.open {
		r.to = &baton{passed: make(chan struct{})}
	}
	m.baton = r.to
	return true, nil
}

func (r *reader) Run() error {
	defer r.cut.release()
	for _, read := range slices.Backward(r.cut.reads) { // the next cutter starts at the other end
		if _, err := read(); err != nil {
			return err
		}
	}
	pieces, state, from := r.cut.pieces, &carry{}, r.from
	for done := false; !done; {
		// The pieces of one input are in order, and are taken one by one so as not to be copied.
		part, open := pieces, r.cut.open
		if r.cut.inputs == 1 && !r.merge.whole && len(pieces) > 1 {
			part, open = pieces[:1], r.merge.joined(pieces[0], pieces[1])
		}
		pieces, done = pieces[len(part):], len(part) == len(pieces)
		if r.chunk.reset(part); r.cut.inputs > 1 {
			if err := r.chunk.sort(); err != nil {
				return err
			}
		}
		if r.reducer == nil {
			if err := r.push(r.chunk, r.chunk.rows); err != nil {
				return err
			}
			continue
		}
		if from != nil {
			if err := r.worker.Wait(from.passed); err != nil {
				return err
			}
			*state, from.carry, from = from.carry, carry{}, nil
		}
		if err := r.reducer.reduce(r.chunk, state, open); err != nil {
			return err
		}
		if done && r.to != nil {
			r.to.carry = *state
			close(r.to.passed)
		}
		if err := r.reducer.emit(r.chunk); err != nil {
			return err
		}
	}
	return nil
}

// A windowed loader gives its rows a batch at a time.
type windowed interface {
	batch.Loader
	window(from, n int)
}

func (r *reader) push(rows windowed, total int) error { return r.pushTo(r.next, rows, total) }

func (r *reader) pushTo(stage colops.Stage, rows windowed, total int) error {
	q, from := r.merge.query, 0
	return q.PushAll(stage, func() (*batch.Batch, error) {
		n := min(q.BatchRows, total-from)
		if n == 0 {
			return nil, nil
		}
		rows.window(from, n)
		from += n
		r.out.Reset(rows, n)
		return r.out, nil
	})
}

func (r *reader) Close() {
	r.cut.release()
	r.chunk.free()
}
