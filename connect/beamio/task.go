package beamio

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/internal/plan"
	"github.com/volley-arrow/volley/scan"
)

// The counters of each stage.
var (
	tasksRun     = beam.NewCounter("volley", "tasks")
	rowsScanned  = beam.NewCounter("volley", "rows_scanned")
	bytesSpilled = beam.NewCounter("volley", "bytes_spilled")
	sidesBuilt   = beam.NewCounter("volley", "side_inputs_built")
	elementBytes = beam.NewDistribution("volley", "element_bytes")
)

// An assignment tells a DoFn which stage it is.
type assignment struct {
	Job      []byte
	Stage    int
	Windowed []int // the numbers of the side inputs that are not in the global window
}

// A runner runs the tasks of one stage. They leave nothing in it.
type runner struct {
	*stage
	assignment assignment
	job        job
}

// A task is what Beam hands to one call of a DoFn.
type task struct {
	inputs           []scan.Source // for each main exchange
	window           beam.Window
	global, windowed func(*int, *Batch) bool
	emit             func(int, Batch)
}

func newRunner(a assignment) (*runner, error) {
	j, err := fromGob[job](a.Job)
	if err != nil {
		return nil, err
	}
	g, err := j.cut()
	if err == nil && g.digest() != j.Digest {
		err = errors.New("its function wrote another plan on this worker than when the pipeline was built; give what varies with Bind")
	}
	if err != nil {
		return nil, j.named(err)
	}
	return &runner{g.stages[a.Stage], a, j}, nil
}

func (r *runner) named(err error) error {
	return r.job.named(fmt.Errorf("stage %d: %w", r.assignment.Stage+1, err))
}

func (r *runner) run(ctx context.Context, t task) error {
	steps := map[*exchange]plan.Step{}
	for i, x := range r.main {
		steps[x] = plan.From{Source: t.inputs[i]}
	}
	global, windowed := collect(t.global), collect(t.windowed)
	for _, x := range r.sides {
		key, read := sideKey{job: r.job.ID, number: x.number}, global
		if slices.Contains(r.assignment.Windowed, x.number) {
			key.window, read = t.window, windowed
		}
		held, err := sideInputs.acquire(ctx, key, func() (heldSide, error) { return x.hold(ctx, read()[x.number]) })
		if err != nil {
			return r.named(err)
		}
		defer sideInputs.release(held)
		steps[x] = held.step
	}

	var profile volley.Profile
	opts := []volley.Option{volley.ProfileTo(&profile)}
	for name := range r.bound.Params {
		opts = append(opts, volley.Bind(name, r.job.Values[name]))
	}
	result := Engine().Run(ctx, plan.Wrap(r.plan(func(x *exchange) plan.Step { return steps[x] })).(volley.Plan), opts...)

	first, emitted := 0, false
	if r.to.kind == side {
		first = r.to.number
	}
	p := packer{route: r.route, schema: r.to.carried(), elementBytes: r.job.ElementBytes, compact: r.to.kind != elements, emit: func(shard int, b Batch) {
		elementBytes.Update(ctx, int64(b.Size()))
		t.emit(first+shard, b)
		emitted = true
	}}
	if err := p.pack(result); err != nil {
		return r.named(err)
	}
	if !emitted {
		t.emit(first, Batch{}) // so that the next stage runs
	}
	tasksRun.Inc(ctx, 1)
	rowsScanned.Inc(ctx, profile.RowsScanned)
	bytesSpilled.Inc(ctx, profile.SpilledBytes)
	return nil
}

// collect returns a function that reads some side inputs when it is first called.
func collect(next func(*int, *Batch) bool) func() map[int][]Batch {
	return sync.OnceValue(func() map[int][]Batch {
		sides := map[int][]Batch{}
		for number, b := 0, (Batch{}); next(&number, &b); {
			sides[number] = append(sides[number], b)
		}
		return sides
	})
}
