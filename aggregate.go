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
func (g Grouped) Agg(aggs ...expr.Agg) Plan {
	step := plan.Aggregate{Input: g.input, Keys: g.keys}
	for _, agg := range aggs {
		step.Aggs = append(step.Aggs, ast.Agg(agg))
	}
	return Plan{step}
}

// Agg gives one row of aggregates over all the rows, even if there are none.
func (p Plan) Agg(aggs ...expr.Agg) Plan { return p.GroupBy().Agg(aggs...) }
