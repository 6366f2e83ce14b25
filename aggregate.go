package volley

import (
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/plan"
)

// Grouped is a plan's rows in groups, waiting for [Grouped.Agg].
type Grouped struct {
	input plan.Step
	keys  []ast.Expr
}

// GroupBy groups rows that have equal keys. NULL keys group together.
func (p Plan) GroupBy(keys ...any) Grouped { return Grouped{p.step, columnsOf(keys)} }

// Agg gives a row for each group, in no particular order: its keys, and then the aggregates.
func (g Grouped) Agg(aggs ...expr.Agg) Plan { return g.aggregate(plan.Aggregate{}, aggs) }

// Partial is like Agg, but gives each aggregate's state, for [Grouped.Combine] and [Grouped.Final].
// A state is a binary column under the aggregate's name, whose field metadata must stay with it.
// It may be stored, and read on any machine. An aggregate that gives a nested value, as AnyValue may,
// has a second column for that, whose name ends in ".value".
func (g Grouped) Partial(aggs ...expr.Agg) Plan {
	return g.aggregate(plan.Aggregate{ToStates: true}, aggs)
}

// Combine merges states as Final does, and gives states as Partial does.
func (g Grouped) Combine(aggs ...expr.Agg) Plan {
	return g.aggregate(plan.Aggregate{FromStates: true, ToStates: true}, aggs)
}

// Final merges each group's states, and gives what Agg would for all the rows that went into them.
// Each aggregate reads the column of its own name; its arguments and its Where are not computed again.
// A state that is damaged, or of another version, aggregate or type, is [ErrCorrupt].
func (g Grouped) Final(aggs ...expr.Agg) Plan {
	return g.aggregate(plan.Aggregate{FromStates: true}, aggs)
}

func (g Grouped) aggregate(step plan.Aggregate, aggs []expr.Agg) Plan {
	step.Input, step.Keys = g.input, g.keys
	for _, agg := range aggs {
		step.Aggs = append(step.Aggs, ast.Agg(agg))
	}
	return Plan{step}
}

// Agg gives one row of aggregates over all the rows, even if there are none.
func (p Plan) Agg(aggs ...expr.Agg) Plan { return p.GroupBy().Agg(aggs...) }

// Distinct gives each different row once, in no particular order. NULLs equal each other. No column may be nested.
func (p Plan) Distinct() Plan { return Plan{plan.Distinct{Input: p.step}} }
