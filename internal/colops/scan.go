package colops

import (
	"context"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/scanner"
)

// Scan returns the [Source] of a scan.
func (q *Query) Scan(scan *scanner.Scan, m *Meter) Source { return scanSource{scan, q, m} }

type scanSource struct {
	*scanner.Scan
	query *Query
	meter *Meter
}

// Close leaves its error for the end of the query, since the input that has closed may be one that was stopped.
func (s scanSource) Close() {
	if err := s.Scan.Close(); err != nil {
		s.query.root.closing.CompareAndSwap(nil, &err)
	}
}

func (s scanSource) NewReader(w *Worker, next Stage) (Reader, error) {
	worker, err := s.NewWorker(w.Wait)
	return &scanReader{worker, w.query, s.meter, next}, err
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
