// Package volleytest checks sources and aggregates, as testing/slogtest does log handlers.
//
// Give [TestSource] a source with the rows that it should have, and [TestAggregate] an aggregate with some rows to
// run on. Each returns an error that says which promises were broken, and how that showed:
//
//	if err := volleytest.TestSource(t.Context(), source, want); err != nil {
//		t.Fatal(err)
//	}
//
// Both run many small queries, so a few hundred rows are best. Run them with -race too. Volley's own sources
// and aggregates pass them.
package volleytest

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/scan"
)

// A check is a promise, and the way to test it.
type check struct {
	promise string
	run     func() error
}

// A runner runs the queries of checks.
type runner struct {
	ctx    context.Context
	engine *volley.Engine
}

func newRunner(ctx context.Context) runner {
	return runner{ctx, volley.New(volley.Config{Workers: 3})}
}

// all runs checks. If the first fails, the others would only repeat that.
func (r runner) all(checks []check) error {
	var broken []error
	for i, c := range checks {
		if err := c.run(); err != nil {
			broken = append(broken, fmt.Errorf("%s: %w", c.promise, err))
			if i == 0 || r.ctx.Err() != nil {
				break
			}
		}
	}
	return errors.Join(append(broken, r.engine.Close())...)
}

func (r runner) rows(p volley.Plan, opts ...volley.Option) ([]row, error) {
	return collect(r.engine.Run(r.ctx, p, opts...))
}

// plainly is the options of a run that has nothing to go wrong.
var plainly = []volley.Option{volley.Workers(1), volley.Without(volley.AllShortcuts)}

func from(batches ...arrow.RecordBatch) volley.Plan {
	return volley.From(scan.Batches(batches[0].Schema(), batches))
}

// rowsAt returns some of the wanted rows, each as a batch. The caller releases them.
func rowsAt(batches []arrow.RecordBatch, rows []int) (picked []arrow.RecordBatch) {
	for _, row := range rows {
		i, at := 0, int64(row)
		for ; at >= batches[i].NumRows(); i++ {
			at -= batches[i].NumRows()
		}
		picked = append(picked, batches[i].NewSlice(at, at+1))
	}
	return picked
}

func release(batches []arrow.RecordBatch) {
	for _, record := range batches {
		record.Release()
	}
}
