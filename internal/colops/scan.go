package colops

import (
	"context"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/scanner"
)

// Scan is the [Source] of a scan.
type Scan struct {
	*scanner.Scan
	Meter *Meter
}

// NewReader implements [Source].
func (s Scan) NewReader(w *Worker, next Stage) (Reader, error) {
	worker, err := s.NewWorker(w.Wait)
	return &scanReader{worker, w.query, s.Meter, next}, err
}

type scanReader struct {
	*scanner.Worker
	query *Query
	meter *Meter
	next  Stage
}

func (r *scanReader) Run() error {
	if r.query.Profiled {
		return r.query.PushAll(r.next, r.countNext)
	}
	return r.query.PushAll(r.next, r.Next)
}

func (r *scanReader) countNext() (*batch.Batch, error) {
	before := r.Rows()
	b, err := r.Next()
	r.meter.Scanned.Add(r.Rows() - before)
	return b, err
}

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
