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

// An executor runs the tasks of one stage. They leave nothing in it.
type executor struct {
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

func newExecutor(a assignment) (*executor, error) {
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
	return &executor{g.stages[a.Stage], a, j}, nil
}

func (e *executor) named(err error) error {
	return e.job.named(fmt.Errorf("stage %d: %w", e.assignment.Stage+1, err))
}

func (e *executor) run(ctx context.Context, t task) error {
	steps := map[*exchange]plan.Step{}
	for i, x := range e.main {
		steps[x] = plan.From{Source: t.inputs[i]}
	}
	global, windowed := sidesOf(t.global), sidesOf(t.windowed)
	for _, x := range e.sides {
		key, read := sideKey{job: e.job.ID, number: x.number}, global
		if slices.Contains(e.assignment.Windowed, x.number) {
			key.window, read = t.window, windowed
		}
		held, err := sideInputs.acquire(ctx, key, func() (heldSide, error) { return x.hold(ctx, read()[x.number]) })
		if err != nil {
			return e.named(err)
		}
		defer sideInputs.release(held)
		steps[x] = held.step
	}

	var profile volley.Profile
	opts := []volley.Option{volley.ProfileTo(&profile)}
	for name := range e.bound.Params {
		opts = append(opts, volley.Bind(name, e.job.Values[name]))
	}
	result := Engine().Run(ctx, plan.Wrap(e.plan(func(x *exchange) plan.Step { return steps[x] })).(volley.Plan), opts...)

	// An element is keyed by its shard or, in a side input, by the number of that.
	first, emitted := 0, false
	if e.to.kind == side {
		first = e.to.number
	}
	p := packer{route: e.route, schema: e.to.carried(), elementBytes: e.job.ElementBytes, compact: e.to.kind != elements, emit: func(shard int, b Batch) {
		elementBytes.Update(ctx, int64(b.Size()))
		t.emit(first+shard, b)
		emitted = true
	}}
	if err := p.pack(result); err != nil {
		return e.named(err)
	}
	if !emitted {
		t.emit(first, Batch{}) // so that the next stage runs
	}
	tasksRun.Inc(ctx, 1)
	rowsScanned.Inc(ctx, profile.RowsScanned)
	bytesSpilled.Inc(ctx, profile.SpilledBytes)
	return nil
}

// sidesOf returns a function that reads some side inputs when it is first called.
func sidesOf(next func(*int, *Batch) bool) func() map[int][]Batch {
	return sync.OnceValue(func() map[int][]Batch {
		sides := map[int][]Batch{}
		for number, b := 0, (Batch{}); next(&number, &b); {
			sides[number] = append(sides[number], b)
		}
		return sides
	})
}
