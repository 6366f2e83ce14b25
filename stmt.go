package volley

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/plan"
	"github.com/volley-arrow/volley/spillfile"
)

// A Stmt is a prepared plan. It is safe for concurrent use.
type Stmt struct {
	engine *Engine
	step   plan.Step
	usual  *plan.Plan // with every shortcut

	mu    sync.Mutex
	plans map[Shortcut]*plan.Plan // by the shortcuts that they do without
}

// plan returns the plan that does without some shortcuts, which it makes when first asked.
func (s *Stmt) plan(without Shortcut) (*plan.Plan, error) {
	if without == 0 && s.usual != nil {
		return s.usual, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.plans[without] == nil {
		p, err := plan.New(s.step, without)
		if err != nil {
			return nil, err
		}
		if s.plans == nil {
			s.plans = map[Shortcut]*plan.Plan{}
		}
		s.plans[without] = p
	}
	return s.plans[without], nil
}

// Schema returns the schema of the result.
func (s *Stmt) Schema() *arrow.Schema { return s.usual.Schema }

// Explain returns the plan as it will run: a tree of operators, with the columns that each scan
// reads, where conditions and runtime filters are tested, and why a shortcut does not apply.
func (s *Stmt) Explain() string { return s.usual.Explain() }

// Run returns the result. The work starts when a loop over it does, and each loop is a new run.
//
// No batch is empty. A batch is valid until the next iteration, unless it is retained.
// An error is yielded once, last, after everything has been freed.
func (s *Stmt) Run(ctx context.Context, opts ...Option) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		wanted := true
		err := s.run(ctx, opts, func(record arrow.RecordBatch) bool {
			wanted = yield(record, nil)
			return wanted
		})
		if err != nil && wanted {
			yield(nil, err)
		}
	}
}

// run plans, waits to be admitted, and gives the batches to yield until that returns false.
func (s *Stmt) run(ctx context.Context, opts []Option, yield func(arrow.RecordBatch) bool) (err error) {
	e := s.engine
	o := newOptions(e.config, opts)
	var start time.Time
	if o.profile != nil {
		*o.profile, start = Profile{}, time.Now()
	}
	if o.err != nil {
		return o.err
	}
	p, err := s.plan(o.Without)
	if err != nil {
		return err
	}
	if o.Params, err = o.params(p); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalidPlan, err)
	}
	o.Budget = batch.NewBudget(e.budget, o.memoryLimit)
	if c := e.config; c.SpillLimit >= 0 {
		o.Spill = spillfile.New(spillfile.Config{Dir: c.SpillDir, Compression: c.SpillCompression, Quota: e.disk, Budget: o.Budget})
	}

	run := p.NewRun(ctx, o.Settings)
	if o.report != nil {
		w := watch(run, o.interval, o.report)
		defer func() { err = cmp.Or(w.end(run.Whole() && err == nil), err) }()
	}
	run.Fail(e.gate.Admit(run.Query, p.Demand))
	defer func() { err = cmp.Or(err, run.Close()) }()
	if o.profile != nil {
		defer func() {
			*o.profile = run.Profile()
			o.profile.Elapsed = time.Since(start)
		}()
	}
	return run.Emit(e.config.Allocator, yield)
}

// Narrowed returns a statement for a reader in another process, which has sent the filters of its joins
// (see [scan.Request]). The statement tests them as early as it can, and may leave out any row that they
// reject. Filters that are damaged, or are for other columns, are [ErrInvalidPlan]. It keeps the bytes.
//
// [scan.Request]: https://pkg.go.dev/github.com/volley-arrow/volley/scan#Request
func (s *Stmt) Narrowed(filters []byte) (*Stmt, error) {
	return s.engine.Prepare(Plan{plan.Narrow{Input: s.step, Filters: filters}})
}
