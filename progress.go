package volley

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/volley-arrow/volley/internal/fault"
	"github.com/volley-arrow/volley/internal/plan"
)

// Progress says how far a run has come.
type Progress struct {
	// Fraction estimates the share of the work that is done. It never falls, and is 1 only in
	// the last report of a run that has given its whole result.
	Fraction float64
	// Unbounded says that a source of unknown length has yet to end. Fraction then creeps
	// toward 1 with the rows that are read; [scan.AboutRows] gives it something to go by.
	//
	// [scan.AboutRows]: https://pkg.go.dev/github.com/volley-arrow/volley/scan#AboutRows
	Unbounded bool
	// Last says that the run has ended, in whatever way.
	Last bool

	Elapsed      time.Duration
	RowsScanned  int64
	SpilledBytes int64
}

const (
	usualInterval = 100 * time.Millisecond
	almostAll     = 0.999
)

// OnProgress calls report at an interval, or for 0 ten times a second, and once more when the run has ended.
// The calls come one at a time, from another goroutine than the loop over the result, and all are over when that
// loop ends. A panic in one is the run's error. A run has one such function: that of its last OnProgress or [ProgressBar].
func OnProgress(interval time.Duration, report func(Progress)) Option {
	return func(o *options) {
		if interval < 0 || report == nil {
			o.err = fmt.Errorf("%w: OnProgress needs a function, and an interval that is not negative", ErrInvalidPlan)
		}
		o.interval, o.report = cmp.Or(interval, usualInterval), report
	}
}

// A watcher reports a run's progress.
type watcher struct {
	run    *plan.Run
	report func(Progress)
	start  time.Time

	progress Progress
	done     float64 // the work at the last report
	stop     chan struct{}
	stopped  sync.WaitGroup
	err      error
}

func watch(run *plan.Run, interval time.Duration, report func(Progress)) *watcher {
	w := &watcher{run: run, report: report, start: time.Now(), stop: make(chan struct{})}
	ticker := time.NewTicker(interval)
	w.stopped.Go(func() {
		defer func() { run.Fail(w.err) }()
		for w.err == nil {
			select {
			case <-ticker.C:
				w.advance()
				w.tell()
			case <-w.stop:
				return
			}
		}
	})
	return w
}

// advance takes, of the fraction that is left, the share that the new work has of the work that was left. So the
// fraction neither falls nor stands still when more work turns up, as it does when an operator spills.
func (w *watcher) advance() {
	work, p := w.look(), &w.progress
	if gained := work.Done - w.done; gained > 0 && w.run.Context().Err() == nil { // stopped operators have no work left
		p.Fraction = min(p.Fraction+(1-p.Fraction)*gained/(gained+work.Left), almostAll)
		w.done = work.Done
	}
}

func (w *watcher) look() plan.Work {
	work, p := w.run.Work(), &w.progress
	p.Unbounded, p.RowsScanned, p.SpilledBytes, p.Elapsed = work.Unbounded, work.Scanned, work.Spilled, time.Since(w.start)
	return work
}

func (w *watcher) tell() {
	fault.Guard(&w.err, nil, func() error {
		w.report(w.progress)
		return nil
	})
}

// end makes the last report, and returns the error of a report that has panicked.
func (w *watcher) end(whole bool) error {
	close(w.stop)
	w.stopped.Wait()
	if w.err != nil {
		return w.err
	}
	w.look()
	if whole {
		w.progress.Fraction, w.progress.Unbounded = 1, false
	}
	w.progress.Last = true
	w.tell()
	return w.err
}
