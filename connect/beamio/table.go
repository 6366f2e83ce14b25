package beamio

import (
	"context"
	"fmt"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window/trigger"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/internal/plan"
	"github.com/volley-arrow/volley/scan"
)

func init() {
	beam.RegisterFunction(emptyBatch)
	beam.RegisterFunction(dropEmpty)
}

// A Table is rows in a pipeline, in no order, with a schema that is known while the pipeline is built.
//
// Like every collection between stages, that of a table in the global window has at least one element,
// though perhaps without rows. So each stage runs at least once, and an aggregate of nothing gives its row.
type Table struct {
	scope  beam.Scope
	schema *arrow.Schema
	rows   beam.PCollection // of Batch, or of coded splits
	splits bool
	small  bool
}

// Tables are the inputs of a query, by name.
type Tables map[string]Table

// Create returns a table of some records. They become part of the pipeline, so they should be few.
func Create(ctx context.Context, s beam.Scope, schema *arrow.Schema, records ...arrow.RecordBatch) (Table, error) {
	batches, err := NewBatches(ctx, schema, records...)
	if err != nil {
		return Table{}, err
	}
	if len(batches) == 0 {
		batches = []Batch{{}}
	}
	rows, err := beam.TryCreateList(s.Scope("beamio.Create"), batches)
	if err != nil {
		return Table{}, err
	}
	return newTable(s, schema, rows)
}

// FromCollection returns a table of a collection of [Batch], from [NewBatches] or [Table.Collection].
// An element with other names or types than the schema's fails the pipeline.
//
// A query runs in each window by itself, and needs all its rows at once: the collection must have the
// default trigger and allow no lateness, and must be bounded if it is in the global window.
func FromCollection(s beam.Scope, schema *arrow.Schema, rows beam.PCollection) (Table, error) {
	if !rows.IsValid() || rows.Type().Type() != reflect.TypeFor[Batch]() {
		return Table{}, fmt.Errorf("%w: FromCollection: %v is not a collection of beamio.Batch", volley.ErrInvalidPlan, rows)
	}
	if !firesOnce(rows.WindowingStrategy()) {
		return Table{}, fmt.Errorf("%w: FromCollection: a trigger or allowed lateness would give answers for parts of a window", volley.ErrInvalidPlan)
	}
	if isGlobal(rows) {
		s := s.Scope("beamio.FromCollection")
		rows = beam.Flatten(s, rows, beam.ParDo(s, emptyBatch, beam.Impulse(s)))
	}
	return newTable(s, schema, rows)
}

func newTable(s beam.Scope, schema *arrow.Schema, rows beam.PCollection) (Table, error) {
	p, err := plan.New(plan.From{Source: scan.Batches(schema, nil)}, 0)
	if err != nil {
		return Table{}, err
	}
	return Table{scope: s, schema: p.Schema, rows: rows}, nil
}

func firesOnce(windows *window.WindowingStrategy) bool {
	switch windows.Trigger.(type) {
	case trigger.DefaultTrigger, *trigger.DefaultTrigger:
		return windows.AllowedLateness == 0
	}
	return false
}

func isGlobal(c beam.PCollection) bool { return c.WindowingStrategy().Fn.Kind == window.GlobalWindows }

func emptyBatch([]byte) Batch { return Batch{} }

func dropEmpty(b Batch, emit func(Batch)) {
	if !b.isEmpty() {
		emit(b)
	}
}

// Small says that the table fits each worker's memory with room to spare. A join then takes it, and
// what is computed from small tables alone, as a side input, and does not shuffle its other side.
func (t Table) Small() Table {
	t.small = true
	return t
}

// Schema returns the table's columns.
func (t Table) Schema() *arrow.Schema { return t.schema }

var copyQuery = Register("beamio.Collection", func(table func(string) volley.Plan) volley.Plan { return table("files") })

// Collection returns the rows as a collection of [Batch], none of which is empty.
// Like Beam's transforms, it panics if the table is not valid.
func (t Table) Collection() beam.PCollection {
	if t.splits {
		var err error
		if t, err = copyQuery.Apply(t.scope, Tables{"files": t}); err != nil {
			panic(err)
		}
	}
	return beam.ParDo(t.scope, dropEmpty, t.rows)
}
