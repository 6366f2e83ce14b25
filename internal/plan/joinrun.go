package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/internal/colops/order"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/profile"
	"github.com/volley-arrow/volley/internal/scanner"
)

func (n *joinNode) compile() {
	build, probe := n.sides()
	n.spec = join.Spec{
		BuildKeys: positionsIn(n.inputs[build], n.keys[build]), Build: n.lone()[build],
		ProbeKeys: positionsIn(n.inputs[probe], n.keys[probe]), Probe: n.lone()[probe],
		Pairs: n.kind.Pairs(), NullsEqual: n.nullsEqual, NullsUnknown: n.nullsUnknown(), Negated: n.kind == join.Anti || n.kind == join.NotIn,
	}
	n.positions = eval.PositionsOf(n.columns)
	built, probed := eval.PositionsOf(n.inputs[build].common().columns), eval.PositionsOf(n.inputs[probe].common().columns)
	for _, c := range n.columns {
		column := join.Column{From: join.Mark, Kind: batch.KindOf(c.Type)}
		if position, ok := built[c.ID]; ok {
			column.From, column.Position = join.Build, position
		} else if position, ok := probed[c.ID]; ok {
			column.From, column.Position = join.Probe, position
		}
		n.spec.Output = append(n.spec.Output, column)
	}
	if n.index = n.indexed(build); n.index != nil {
		n.index.adapt(&n.spec, n.columns)
		n.notes = append(n.notes, "probes an index, and builds nothing")
	}
}

func (n *joinNode) open(r *Run) (*colops.Pipeline, error) {
	s, probe, err := n.openInputs(r, "join", join.Folders{})
	if err != nil {
		return nil, err
	}
	joined, err := s.join.Join(probe, s.join.Rows())
	if err != nil || s.join.Spilled() == 0 || len(n.order) == 0 {
		return joined, err
	}
	s.notes = append(s.notes, "its rows were sorted back into order")
	m, carried := r.NewPart(s.meter), distinct(slices.Concat(n.order.columns(), n.columns))
	sorted, err := order.NewSort(r.Query, m, n.order.spec(carried), positionsIn(n, carried), nil).Run(joined)
	if err != nil {
		return nil, err
	}
	return r.From(sorted, m).Then(&colops.Project{Exprs: refs(n.columns), Compiler: r.compiler(m, eval.PositionsOf(carried))}, m), nil
}

// openInputs runs the build side, and opens the probe side.
func (n *joinNode) openInputs(r *Run, operator string, folders join.Folders) (*state, *colops.Pipeline, error) {
	build, probe := n.sides()
	spec := n.spec
	spec.Ordered = n.ordered()
	spec.Name = operator
	if len(n.keys[build]) > 0 {
		spec.Name += " on " + n.keys[build][0].Name
	}
	s := r.start(n, spec.Name)
	s.join, s.query = join.New(r.Query, s.meter, spec), r.Query
	s.join.NewFolder = folders
	s.tests = make([]scanner.TestStats, len(n.residual))
	if len(n.residual) > 0 {
		s.join.NewSieve = func(m *colops.Meter) *scanner.Sieve { return n.residual.sieve(r, m, s.tests, n.positions) }
	}
	if err := n.build(r, s); err != nil {
		return nil, nil, err
	}
	input, err := n.inputs[probe].open(r)
	return s, input, err
}

func (n *joinNode) build(r *Run, s *state) error {
	if n.index != nil {
		if err := n.index.Acquire(); err != nil {
			return in(n.index.Source.Name, err)
		}
		s.index = n.index.Index
		return s.join.UseIndex(s.index)
	}
	input, err := n.inputs[n.built].open(r)
	if err == nil {
		err = s.join.BuildFrom(input)
	}
	if err == nil && r.Profiled {
		s.notes = append(s.notes, fmt.Sprintf("built %d rows, with %s keys", s.join.Built(), s.join.Table().Form()))
	}
	return err
}

func (n *joinNode) describe(r *Run) *profile.OperatorProfile {
	equals, pairs := " = ", make([]string, len(n.keys[Left]))
	if n.nullsEqual {
		equals = " is not distinct from "
	}
	for i := range pairs {
		pairs[i] = n.keys[Left][i].Name + equals + n.keys[Right][i].Name
	}
	detail := n.kind.String() + " on " + strings.Join(pairs, " and ")
	if len(pairs) == 0 {
		detail = n.kind.String() + " on every pair"
	}
	for _, mark := range n.mark {
		detail += ", marking " + mark.Name
	}
	build, _ := n.sides()
	o := &profile.OperatorProfile{Name: "Join", Detail: detail + ", building the " + sideNames[build], Notes: slices.Clone(n.notes), Filters: n.residual.describe()}
	r.stateOf(n).addCounts(o.Filters)
	return o
}
