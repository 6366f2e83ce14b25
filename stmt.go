package volley

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/volley-arrow/volley/spillfile"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/plan"
)

// A Stmt is a prepared plan. It is safe for concurrent use.
type Stmt struct {
	engine *Engine
	step   plan.Step
	usual  *plan.Plan // with every shortcut

	mu    sync.Mutex
	plans map[Shortcut]*plan.Plan // by the shortcuts that they do without
}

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

func (s *Stmt) run(ctx context.Context, opts []Option, yield func(arrow.RecordBatch) bool) (err error) {
	e := s.engine
	o := options{
		Settings:    colops.Settings{Workers: e.config.Workers, BatchRows: batch.DefaultRows, SpillAfter: math.MaxInt64},
		memoryLimit: e.config.MemoryLimit,
	}
	for _, opt := range opts {
		if opt != nil {
			opt(&o)
		}
	}
	var start time.Time
	if o.Profiled = o.profile != nil || o.report != nil; o.profile != nil {
		*o.profile, start = Profile{}, time.Now()
	}
	if o.err != nil {
		return o.err
	}
	p, err := s.plan(o.Without)
	if err != nil {
		return err
	}
	if o.Params, err = bindParams(p, &o); err != nil {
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

func bindParams(p *plan.Plan, o *options) (eval.Params, error) {
	params := make(eval.Params, len(p.Params))
	for _, b := range slices.Backward(o.bindings) { // the last one counts
		if t := p.Params[b.param]; t == nil {
			return nil, fmt.Errorf("the plan has no parameter %q", b.param)
		} else if params[b.param] == nil {
			if err := params.Set(b.param, t, b.value); err != nil {
				return nil, err
			}
		}
	}
	for name := range p.Params {
		if params[name] == nil {
			return nil, fmt.Errorf("parameter %q has no value; give one with Bind", name)
		}
	}
	return params, nil
}
