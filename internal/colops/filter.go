package colops

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/scanner"
)

// Filter keeps the rows that pass the tests of the sieve that it returns for each worker.
// It narrows the selection and copies nothing.
type Filter func() *scanner.Sieve

// Start implements [Operator].
func (f Filter) Start(next Stage) Stage { return &filterStage{next, f()} }

type filterStage struct {
	next  Stage
	sieve *scanner.Sieve
}

func (f *filterStage) Push(b *batch.Batch) error {
	if err := f.sieve.Sift(b); err != nil || b.Len == 0 {
		return err
	}
	return f.next.Push(b)
}

func (f *filterStage) Flush() error {
	f.sieve.Report()
	return f.next.Flush()
}
