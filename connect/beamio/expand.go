package beamio

import (
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

func init() { beam.RegisterFunction(noSides) }

// An expansion adds the stages of a graph to a pipeline. Each gives pairs of a number and a [Batch]:
// the shard of a shuffle, or which side input it is.
type expansion struct {
	tables  Tables
	outputs map[*exchange][]beam.PCollection
	none    beam.PCollection
}

func expand(s beam.Scope, j job, g *graph, tables Tables) (beam.PCollection, error) {
	coded, err := toGob(j)
	if err != nil {
		return beam.PCollection{}, err
	}
	e := &expansion{tables, map[*exchange][]beam.PCollection{}, beam.ParDo(s, noSides, beam.Impulse(s))}
	for i, stage := range g.stages {
		if err := e.add(s.Scope(fmt.Sprint("Stage ", i+1)), stage, assignment{Job: coded, Stage: i}); err != nil {
			return beam.PCollection{}, fmt.Errorf("stage %d: %w", i+1, err)
		}
	}
	return e.main(s, []*exchange{g.result})
}

func noSides([]byte, func(int, Batch)) {}

func (e *expansion) add(s beam.Scope, stage *stage, a assignment) error {
	main, err := e.main(s, stage.main)
	if err != nil {
		return err
	}
	// A DoFn has a fixed number of side inputs, so there is one for all in the global window and one for the others.
	var global, windowed []beam.PCollection
	for _, x := range stage.sides {
		rows, err := beam.TryFlatten(s, e.outputs[x]...)
		if err != nil {
			return err
		}
		if isGlobal(rows) {
			global = append(global, rows)
		} else {
			windowed, a.Windowed = append(windowed, rows), append(a.Windowed, x.number)
		}
	}
	var opts []beam.Option
	for _, sides := range [][]beam.PCollection{global, windowed} {
		all := e.none
		if len(sides) > 0 {
			if all, err = beam.TryFlatten(s, sides...); err != nil {
				return err
			}
		}
		opts = append(opts, beam.SideInput{Input: all})
	}
	output, err := beam.TryParDo(s, newDoFn(stage, a), main, opts...)
	e.outputs[stage.to] = append(e.outputs[stage.to], output...)
	return err
}

// main returns the collection that has an element for each task that reads some exchanges.
func (e *expansion) main(s beam.Scope, exchanges []*exchange) (beam.PCollection, error) {
	if x := exchanges[0]; x.number == 0 {
		return e.tables[x.name].rows, nil
	}
	var outputs []beam.PCollection
	for _, x := range exchanges {
		outputs = append(outputs, e.outputs[x]...)
	}
	all, err := beam.TryFlatten(s, outputs...)
	if err != nil {
		return beam.PCollection{}, err
	}
	if exchanges[0].kind == shuffled {
		return beam.TryGroupByKey(s, all)
	}
	return beam.DropKey(s, all), nil
}
