package volley

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/plan"
)

// An Option changes one run.
type Option func(*options)

type options struct {
	colops.Settings
	memoryLimit int64
	bindings    []binding
	profile     *Profile
	report      func(Progress)
	interval    time.Duration
	err         error
}

// newOptions returns an engine's defaults, with some options applied.
func newOptions(config Config, opts []Option) *options {
	o := &options{
		Settings:    colops.Settings{Workers: config.Workers, BatchRows: batch.DefaultRows, SpillAfter: math.MaxInt64},
		memoryLimit: config.MemoryLimit,
	}
	for _, opt := range opts {
		if opt != nil {
			opt(o)
		}
	}
	o.Profiled = o.profile != nil || o.report != nil
	return o
}

type binding struct {
	param string
	value *ast.Node
}

// The limits on options.
const (
	maxWorkers   = 4096
	maxBatchRows = 1 << 20
)

// setWithin sets an option whose zero is the default.
func setWithin[T int | int64](o *options, name string, field *T, value, most T) {
	switch {
	case value < 0 || value > most:
		o.err = fmt.Errorf("%w: %s(%d) is not from 0 to %d", ErrInvalidPlan, name, value, most)
	case value > 0:
		*field = value
	}
}

// Bind gives a value, as for [expr.Lit], to the parameter of that name. It must fit the parameter's type.
func Bind(param string, value any) Option {
	literal := ast.Expr(expr.Lit(value)).Node()
	return func(o *options) { o.bindings = append(o.bindings, binding{param, literal}) }
}

// MemoryLimit limits the run's memory, within the engine's limit. 0 is that limit.
func MemoryLimit(bytes int64) Option {
	return func(o *options) { setWithin(o, "MemoryLimit", &o.memoryLimit, bytes, math.MaxInt64) }
}

// SpillAfter has each operator that can spill do so beyond about that many bytes, though the budget
// has room. It keeps a background query small, and tests what a plan does when it spills.
func SpillAfter(bytes int64) Option {
	return func(o *options) { setWithin(o, "SpillAfter", &o.SpillAfter, bytes, math.MaxInt64) }
}

// Workers sets how many workers share the run. No more than the engine's compute at once. 0 is that number.
func Workers(n int) Option {
	return func(o *options) { setWithin(o, "Workers", &o.Workers, n, maxWorkers) }
}

// BatchRows sets the most rows in a batch, inside the query and in its output. 0 is the default, 2,048.
func BatchRows(n int) Option {
	return func(o *options) { setWithin(o, "BatchRows", &o.BatchRows, n, maxBatchRows) }
}

// params returns the values that were bound, which must be one for each of the plan's parameters.
func (o *options) params(p *plan.Plan) (eval.Params, error) {
	params := make(eval.Params, len(p.Params))
	for _, b := range slices.Backward(o.bindings) { // the last one counts
		t := p.Params[b.param]
		if t == nil {
			return nil, fmt.Errorf("the plan has no parameter %q", b.param)
		}
		if params[b.param] == nil {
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
