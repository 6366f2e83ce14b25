package scan

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// A Scan is one reading of a source, by any number of workers. The engine drives it.
type Scan struct {
	Source    Source
	Columns   []int
	BatchRows int
	Flatten   bool // give dictionary columns as their values
	Arena     *batch.Arena
	NewSieve  func() *Sieve

	RowsScanned, BytesRead atomic.Int64

	splits Splits
	cancel context.CancelFunc
}

// Open starts the reading, and returns how many of the workers it can keep busy.
func (s *Scan) Open(ctx context.Context, workers int) (useful int, err error) {
	// A split is long enough to repay waking a worker, and short enough that all finish together.
	splitRows, rows := int64(32*s.BatchRows), s.Source.Info().Rows
	if rows != UnknownRows {
		splitRows = min(max(rows/int64(8*workers), int64(4*s.BatchRows)), splitRows)
		workers = int(min(int64(workers), max(rows/splitRows, 1)))
	}
	ctx, s.cancel = context.WithCancel(ctx)
	s.splits, err = s.Source.Open(ctx, Request{Columns: s.Columns, SplitRows: int(splitRows), Arena: s.Arena, BytesRead: &s.BytesRead})
	return workers, s.named(err)
}

// Close ends the reading, after every worker's Close.
func (s *Scan) Close() {
	if s.cancel != nil {
		s.cancel()
	}
	if s.splits != nil {
		s.splits.Close()
	}
}

func (s *Scan) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("scan %s: %w", s.Source.Info().Name, err)
}

// NewWorker returns one worker's part of the scan.
func (s *Scan) NewWorker() (*Worker, error) {
	cursor, err := s.splits.NewCursor()
	if err != nil {
		return nil, s.named(err)
	}
	return &Worker{scan: s, window: window{s, cursor}, sieve: s.NewSieve(), batch: batch.New(s.Arena, len(s.Columns))}, nil
}

// A Worker turns the splits that it claims into batches.
type Worker struct {
	scan   *Scan
	window window
	sieve  *Sieve
	batch  *batch.Batch
	rows   int64
}

// Claim is [Cursor.Claim].
func (w *Worker) Claim(ctx context.Context) (bool, error) {
	ok, err := w.window.cursor.Claim(ctx)
	return ok, w.scan.named(err)
}

// Next returns the rows of the split's next window that pass the tests, which may be none,
// or nil at its end. Only the columns that the tests read have been loaded.
func (w *Worker) Next() (*batch.Batch, error) {
	rows, err := w.window.cursor.Next(w.scan.BatchRows)
	if rows == 0 || err != nil {
		return nil, w.scan.named(err)
	}
	w.rows += int64(rows)
	w.batch.Reset(&w.window, rows)
	return w.batch, w.sieve.Sift(w.batch)
}

// Close ends the worker's part.
func (w *Worker) Close() {
	w.scan.RowsScanned.Add(w.rows)
	w.sieve.Report()
	w.window.cursor.Close()
}

// A window is a cursor's loader, with errors that name the source and the column.
type window struct {
	scan   *Scan
	cursor Cursor
}

func (w *window) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	if err := w.cursor.Load(dst, column, sel); err != nil {
		return w.scan.named(fmt.Errorf("column %q: %w", w.scan.Source.Info().Schema.Field(w.scan.Columns[column]).Name, err))
	}
	if w.scan.Flatten && dst.Dict != nil {
		dst.Alias(dst.Flat())
	}
	return nil
}

func (w *window) Arrow(column int) (arrow.ArrayData, int) {
	if loader, ok := w.cursor.(batch.ArrowLoader); ok {
		return loader.Arrow(column)
	}
	return nil, 0
}
