package beamio

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/plan"
)

// A graph is a plan in stages.
type graph struct {
	stages []*stage // each after those that it reads from
	result *exchange
	small  bool
}

// A reader gives the steps that read exchanges.
type reader func(*exchange) plan.Step

// A branch is the work of a task so far.
type branch struct {
	main  []*exchange // one, or the two sides of a join that are shuffled alike
	sides []*exchange
	step  func(reader) plan.Step
}

// A stage is a branch that has ended in an exchange.
type stage struct {
	branch
	to *exchange

	columns []string // that it gives: those that travel, and then any other keys
	route   route
	bound   *plan.Plan
}

func (s *stage) plan(read reader) plan.Step {
	step := s.step(read)
	if s.to.addKeys != nil {
		step = s.to.addKeys(step)
	}
	return plan.Select{Input: step, Columns: columnsNamed(s.columns)}
}

func columnsNamed(names []string) (columns []ast.Expr) {
	for _, name := range names {
		columns = append(columns, ast.Expr(expr.Col(name)))
	}
	return columns
}

func namesOf(schema *arrow.Schema) (names []string) {
	for _, field := range schema.Fields() {
		names = append(names, field.Name)
	}
	return names
}

// bind goes from the last stage to the first, so that each gives only the columns that later ones read.
func (g *graph) bind() (err error) {
	for _, s := range slices.Backward(g.stages) {
		s.columns = namesOf(s.to.carried())
		if s.to.kind == shuffled && s.to.shards > 1 {
			s.route = route{shards: s.to.shards, witnesses: s.to.witnesses}
			for _, key := range s.to.keys {
				if !slices.Contains(s.columns, key) {
					s.columns = append(s.columns, key)
				}
				s.route.keys = append(s.route.keys, slices.Index(s.columns, key))
			}
		}
		if s.bound, err = plan.New(s.plan((*exchange).standIn), 0); err != nil {
			return err
		}
		for _, x := range s.main {
			x.fields = slices.Compact(slices.Sorted(slices.Values(append(x.fields, s.bound.Reads(x)...))))
		}
	}
	return nil
}
