// Package scanner drives the reading of a source. One driver serves every source, and materializes late:
//
//	window of rows ─▶ tests, best first ─▶ selection ─▶ the other columns, for survivors only
//	                  ▲             ▲
//	          the plan's filters    the keys of joins further up ([JoinFilter])
//
// A [Scan] is one reading, each [Worker] has a cursor in it, and a [Sieve] runs the tests.
package scanner

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/fault"
	"github.com/volley-arrow/volley/scan"
)

// A Scan is one reading of a source, by any number of workers. The engine drives it.
type Scan struct {
	Source     scan.Source
	Columns    []int
	BatchRows  int
	Direction  scan.Direction // in reverse, it gives the rows from last to first
	Sorted     Order          // is checked, in the direction of the reading
	Coalesce   bool           // gather the rows of windows that have few
	Flatten    bool           // give dictionary columns as their values
	Arena      *batch.Arena
	NewSieve   func() *Sieve
	Pruner     scan.Pruner
	Filters    []byte
	AheadBytes int

	RowsScanned, BytesRead atomic.Int64

	kinds  []batch.Kind // of the columns
	seams  seams
	splits scan.Splits
	cancel context.CancelFunc
}

// Open starts the reading, and returns how many of the workers it can keep busy.
func (s *Scan) Open(ctx context.Context, workers int) (useful int, err error) {
	// A split is long enough to repay waking a worker, and short enough that all finish together.
	info := s.Source.Info()
	splitRows, rows := int64(32*s.BatchRows), info.Rows
	if rows != scan.UnknownRows {
		splitRows = min(max(rows/int64(8*workers), int64(4*s.BatchRows)), splitRows)
		workers = int(min(int64(workers), max(rows/splitRows, 1)))
	}
	s.kinds = make([]batch.Kind, len(s.Columns))
	for i, field := range s.Columns {
		s.kinds[i] = batch.KindOf(batch.ValueType(info.Schema.Field(field).Type))
	}
	ctx, s.cancel = context.WithCancel(ctx)
	s.splits, err = s.Source.Open(ctx, scan.Request{
		Columns: s.Columns, SplitRows: int(splitRows), Direction: s.Direction, Arena: s.Arena, BytesRead: &s.BytesRead,
		Pruner: s.Pruner, Filters: s.Filters, AheadBytes: s.AheadBytes,
	})
	return workers, s.named(err)
}

// Close ends the reading, after every worker's Close. It fails if the source panics.
func (s *Scan) Close() (err error) {
	if s.cancel != nil {
		s.cancel()
	}
	if s.splits != nil {
		fault.Guard(&err, nil, func() error { s.splits.Close(); return nil })
	}
	return s.named(err)
}

func (s *Scan) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("scan %s: %w", s.Source.Info().Name, err)
}

// NewWorker returns one worker's part of the scan.
func (s *Scan) NewWorker(wait scan.Wait) (*Worker, error) {
	cursor, err := s.splits.NewCursor(wait)
	if err != nil {
		return nil, s.named(err)
	}
	w := &Worker{scan: s, window: window{scan: s, loader: cursor}, cursor: cursor, sieve: s.NewSieve(), batch: batch.New(s.Arena, len(s.Columns))}
	if len(s.Sorted.Columns) > 0 {
		w.order = &orderCheck{Order: s.Sorted, seams: &s.seams, reverse: s.Direction == scan.Reverse, comparer: collate.Comparer{Arena: s.Arena}}
	}
	if s.Coalesce {
		w.holder, _ = cursor.(holder)
	}
	return w, nil
}

// A holder is a cursor that can set a few rows of each window aside, and then load them together.
// That spares them the cost of a batch each, and lets their misses of the cache overlap.
type holder interface {
	CanHold() bool
	// Hold sets rows of the window aside, unless that would make more than most.
	Hold(sel batch.Selection, most int) bool
	// HoldShort sets whole windows after the present one aside, while they are as short, and returns their rows.
	HoldShort(short, most int) int
	// AtLastWindow reports whether the held rows must be taken before the next window.
	AtLastWindow() bool
	// TakeHeld returns the held rows, which are valid until the next call of Hold or Next.
	TakeHeld() (batch.Loader, int)
}

// A window is short if so many of them fit a batch.
const shortWindow = 8

// A Worker turns the splits that it claims into batches.
type Worker struct {
	scan   *Scan
	cursor scan.Cursor
	window window
	sieve  *Sieve
	batch  *batch.Batch
	rows   int64

	order     *orderCheck
	holder    holder
	holding   bool
	waiting   bool // batch comes after the held rows, which have just been given
	partial   bool // batch has not met every test
	unchecked bool // nor have it and the held rows met the check of their order, which costs too much for short windows
	held      struct {
		window window
		sieve  *Sieve // the rows that are left after other tests want another order
		batch  *batch.Batch
	}
}

// Claim is [scan.Cursor.Claim].
func (w *Worker) Claim(ctx context.Context) (bool, error) {
	ok, err := w.cursor.Claim(ctx)
	if ok && w.order != nil {
		w.order.begin()
	}
	return ok, w.scan.named(err)
}

// Next returns the rows of the split's next window that pass the tests, which may be none,
// or nil at its end. Only the columns that the tests read have been loaded.
func (w *Worker) Next() (*batch.Batch, error) {
	switch {
	case w.waiting:
		w.waiting = false
	case w.holding && w.holder.AtLastWindow():
		return w.takeHeld()
	default:
		if more, err := w.nextWindow(); !more || err != nil {
			return nil, err
		}
	}
	if w.partial && w.holder.CanHold() && w.holder.Hold(w.batch.Selection(), w.scan.BatchRows) {
		if w.holding = true; w.batch.Selection().All() && (w.order == nil || w.unchecked) {
			w.rows += int64(w.holder.HoldShort(w.scan.BatchRows/shortWindow, w.scan.BatchRows))
		}
		w.batch.Reset(nil, 0)
	}
	switch {
	case w.batch.Len > 0 && w.holding:
		w.waiting = true
		return w.takeHeld()
	case w.batch.Len > 0 && w.partial:
		return w.batch, w.finish(w.batch)
	}
	return w.batch, nil
}

// nextWindow tests the next window, until so few of its rows are left that they are better held.
func (w *Worker) nextWindow() (more bool, err error) {
	rows, err := w.cursor.Next(w.scan.BatchRows)
	if w.window.rows = rows; err == nil && (rows < 0 || rows > w.scan.BatchRows) {
		err = fmt.Errorf("%w: its cursor gave a window of %d rows, when asked for up to %d", batch.ErrCorrupt, rows, w.scan.BatchRows)
	}
	few := 0
	if w.holder != nil && w.holder.CanHold() {
		if few = w.scan.BatchRows / 64; rows <= w.scan.BatchRows/shortWindow {
			few = rows
		}
	}
	if !w.holding {
		w.unchecked = w.order != nil && 0 < rows && rows <= few
	}
	if w.batch.Reset(&w.window, rows); w.unchecked {
		few = rows
	} else if err == nil && w.order != nil {
		err = w.order.check(w.batch)
	}
	if rows == 0 || err != nil {
		return false, w.scan.named(err)
	}
	w.rows += int64(rows)
	err = w.sieve.siftDownTo(w.batch, few)
	if w.scan.Direction == scan.Reverse {
		w.batch.Reverse()
	}
	w.partial = 0 < w.batch.Len && w.batch.Len <= few
	return true, err
}

// finish does for rows that were held, or were to be, what was put off.
func (w *Worker) finish(b *batch.Batch) error {
	if w.unchecked {
		if err := w.order.check(b); err != nil {
			return w.scan.named(err)
		}
	}
	if w.held.sieve == nil {
		w.held.sieve = w.scan.NewSieve()
	}
	return w.held.sieve.Sift(b)
}

func (w *Worker) takeHeld() (*batch.Batch, error) {
	if w.held.batch == nil {
		w.held.batch = batch.New(w.scan.Arena, len(w.scan.Columns))
	}
	loader, rows := w.holder.TakeHeld()
	w.holding, w.held.window = false, window{w.scan, loader, rows}
	w.held.batch.Reset(&w.held.window, rows)
	return w.held.batch, w.finish(w.held.batch)
}

// Rows returns how many rows the worker has read.
func (w *Worker) Rows() int64 { return w.rows }

// Close ends the worker's part.
func (w *Worker) Close() {
	w.scan.RowsScanned.Add(w.rows)
	if w.sieve.Report(); w.held.sieve != nil {
		w.held.sieve.Report()
	}
	w.cursor.Close()
}

// A window is a cursor's loader, with errors that name the source and the column.
type window struct {
	scan   *Scan
	loader batch.Loader
	rows   int
}

func (w *window) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	err := w.loader.Load(dst, column, sel)
	switch kind := w.scan.kinds[column]; {
	case err != nil:
	case dst.Len != sel.Count(w.rows):
		err = fmt.Errorf("%w: its cursor gave %d rows, not %d", batch.ErrCorrupt, dst.Len, sel.Count(w.rows))
	case dst.Kind != kind && (dst.Kind != batch.Int64 || kind != batch.Int128):
		err = fmt.Errorf("%w: its cursor gave a vector of another kind than the field's type has", batch.ErrCorrupt)
	}
	if err != nil {
		return w.inColumn(column, err)
	}
	if w.scan.Flatten && dst.Dict != nil {
		dst.Alias(dst.Flat())
	}
	return nil
}

func (w *window) Arrow(column int) (arrow.ArrayData, int) {
	if loader, ok := w.loader.(batch.ArrowLoader); ok {
		return loader.Arrow(column)
	}
	return nil, 0
}

func (w *window) Assemble(column int, path []int, sel batch.Selection) (arrow.ArrayData, error) {
	assembler, ok := w.loader.(batch.Assembler)
	if !ok {
		return nil, nil
	}
	data, err := assembler.Assemble(column, path, sel)
	return data, w.inColumn(column, err)
}

func (w *window) Lend(dst []batch.Array, columns []int) (bytes int) {
	if lender, ok := w.loader.(batch.Lender); ok {
		return lender.Lend(dst, columns)
	}
	return 0
}

func (w *window) inColumn(column int, err error) error {
	if err == nil {
		return nil
	}
	return w.scan.named(fmt.Errorf("column %q: %w", w.scan.Source.Info().Schema.Field(w.scan.Columns[column]).Name, err))
}
