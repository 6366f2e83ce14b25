package colops

import (
	"context"
	"time"

	"github.com/volley-arrow/volley/scan"
)

// Scan is the [Source] of a scan.
type Scan struct{ *scan.Scan }

// NewReader implements [Source].
func (s Scan) NewReader(w *Worker, next Stage) (Reader, error) {
	worker, err := s.NewWorker(w.waitForInput)
	return &scanReader{worker, w.query, next}, err
}

// slotPatience is how long a worker whose input has come waits for a CPU slot.
const slotPatience = 50 * time.Millisecond

// waitForInput is a [scan.Wait]. Columns are loaded late, perhaps under a lock for which the holders of all
// the slots are waiting. So unlike [Worker.Wait], it will rather finish the morsel without a slot than hang.
func (w *Worker) waitForInput(done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	default:
	}
	q := w.query
	defer w.enter(w.rest())
	select {
	case <-done:
	case <-q.ctx.Done():
		return q.Err()
	}
	select {
	case q.Slots <- struct{}{}:
		w.holding = true
	case <-time.After(slotPatience):
	}
	return nil
}

type scanReader struct {
	*scan.Worker
	query *Query
	next  Stage
}

func (r *scanReader) Run() error { return r.query.PushAll(r.next, r.Next) }

// Nothing is the [Source] of no rows.
type Nothing struct{}

// Open implements [Source].
func (Nothing) Open(context.Context, int) (int, error) { return 1, nil }

// NewReader implements [Source].
func (Nothing) NewReader(*Worker, Stage) (Reader, error) { return noMorsels{}, nil }

// Close implements [Source].
func (Nothing) Close() {}

type noMorsels struct{ Reader }

func (noMorsels) Claim(context.Context) (bool, error) { return false, nil }
func (noMorsels) Close()                              {}
