package colops

import (
	"context"

	"github.com/volley-arrow/volley/scan"
)

// Scan is the [Source] of a scan.
type Scan struct{ *scan.Scan }

// NewReader implements [Source].
func (s Scan) NewReader(w *Worker, next Stage) (Reader, error) {
	worker, err := s.NewWorker(w.Wait)
	return &scanReader{worker, w.query, next}, err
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
