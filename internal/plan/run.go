package plan

import (
	"context"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/group"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/internal/colops/order"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/fault"
	"github.com/volley-arrow/volley/internal/profile"
	"github.com/volley-arrow/volley/internal/scanner"
	"github.com/volley-arrow/volley/scan"
)

// A Run is one execution of a plan.
type Run struct {
	*colops.Query
	plan   *Plan
	output *colops.Meter
	states *sync.Map // by node; the inputs of a merge are opened concurrently

	holdings map[*sharedNode]*holding
	whole    bool
}

// runKey finds the run in a context that a source is given.
type runKey struct{}

// A state is what a run knows of one node.
type state struct {
	meter *colops.Meter
	notes []string

	scan    *scanner.Scan
	tests   []scanner.TestStats // of the conditions, and then of the runtime filters
	filters []scanner.Filter

	join      *join.Hash
	index     *join.Index // that is to be released
	query     *colops.Query
	groupJoin *group.Join
	filtered  *state   // of a group-join, for the conditions above its join
	published sync.Map // a join's filters, by the text of their columns, for all the scans that use one

	cutOff *order.CutOff
	merge  *order.Merge
}

// NewRun returns a run of the plan, whose query the caller closes.
func (p *Plan) NewRun(ctx context.Context, settings colops.Settings) *Run {
	r := &Run{plan: p, states: new(sync.Map)}
	if len(p.shared) > 0 {
		ctx, r.holdings = context.WithValue(ctx, runKey{}, r), map[*sharedNode]*holding{}
	}
	for _, n := range p.shared {
		r.holdings[n] = &holding{}
	}
	r.Query = colops.NewQuery(ctx, settings)
	r.output = r.NewMeter("output")
	return r
}

// Emit computes the result, and calls yield with each batch until that returns false.
func (r *Run) Emit(allocator memory.Allocator, yield func(arrow.RecordBatch) bool) error {
	defer r.release()
	var pipeline *colops.Pipeline
	err := r.Err()
	if err == nil {
		fault.Guard(&err, nil, func() (err error) {
			pipeline, err = r.plan.root.open(r)
			return err
		})
	}
	if err != nil {
		return err
	}
	err = pipeline.Emit(&colops.Output{Schema: r.plan.Schema, Allocator: allocator, Ordered: r.plan.ordered, Meter: r.output}, yield)
	r.whole = err == nil && r.Context().Err() == nil // a consumer that stops cancels the query
	return err
}

// Whole reports whether Emit has given all of the result.
func (r *Run) Whole() bool { return r.whole }

// release gives up what the run holds outside its arenas. No worker may be running.
func (r *Run) release() {
	for _, h := range r.holdings {
		if h.held != nil {
			h.held.Close()
		}
	}
	for _, value := range r.states.Range {
		if s := value.(*state); s.index != nil {
			s.index.Release()
			s.index = nil
		}
	}
}

// start returns the state of a node that is being opened.
func (r *Run) start(n node, operator string) *state {
	s := &state{meter: r.NewMeter(operator)}
	r.states.Store(n, s)
	return s
}

// stateOf returns nil without a run, or for a node that the run did not reach.
func (r *Run) stateOf(n node) *state {
	if r == nil {
		return nil
	}
	loaded, _ := r.states.Load(n)
	s, _ := loaded.(*state)
	return s
}

// input returns a node as something that an operator opens by itself, and takes some columns of.
func (r *Run) input(name string, n node, columns []eval.Column) colops.Input {
	input := colops.Input{Name: name, Columns: positionsIn(n, columns), Open: func(q *colops.Query) (*colops.Pipeline, error) {
		part := *r
		part.Query = q
		return n.open(&part)
	}}
	walk(n, func(n node) {
		if s, ok := n.(*scanNode); ok && s.info.Rows == scan.UnknownRows {
			input.Stream = true
		}
	})
	return input
}

func (r *Run) compiler(m *colops.Meter, positions eval.Positions) eval.Compiler {
	return eval.Compiler{Arena: m.Arena, Params: r.Params, Positions: positions}
}

// Profile returns what the run has done. No worker may be running.
func (r *Run) Profile() profile.Profile {
	root := &profile.OperatorProfile{Name: "Output", Inputs: []*profile.OperatorProfile{r.tree(r.plan.root)}}
	measure(root, r.output)
	p := profile.Profile{PeakMemory: r.Budget.Peak(), Root: root}
	for n, value := range r.states.Range {
		if s := value.(*state); s.scan != nil && sharedBy(n.(node)) == nil {
			p.RowsScanned += s.scan.RowsScanned.Load()
			p.BytesRead += s.scan.BytesRead.Load()
		}
	}
	if r.Spill != nil {
		p.SpilledBytes = r.Spill.Written()
	}
	return p
}

func (r *Run) tree(n node) *profile.OperatorProfile {
	o := n.describe(r)
	if s := r.stateOf(n); s != nil {
		measure(o, s.meter)
		if o.Notes = append(o.Notes, s.notes...); s.join != nil {
			s.join.Describe(o)
		}
		if s.groupJoin != nil {
			s.groupJoin.Describe(o)
		}
	}
	for _, input := range n.common().inputs {
		o.Inputs = append(o.Inputs, r.tree(input))
	}
	if shared := sharedBy(n); shared != nil && shared.uses[0] == n {
		o.Inputs = append(o.Inputs, r.tree(shared))
	}
	return o
}

func measure(o *profile.OperatorProfile, m *colops.Meter) {
	o.Rows, o.Time, o.PeakMemory = m.Rows.Load(), time.Duration(m.Nanos.Load()), m.Arena.Peak()
	o.SpilledBytes = m.Disk().Bytes.Load()
}
