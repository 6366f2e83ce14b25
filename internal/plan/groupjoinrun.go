package plan

import (
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/group"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/internal/scanner"
)

// A fusedPart is one of a group-join's aggregations.
type fusedPart struct {
	spec    *group.Spec
	exprs   []*eval.Expr // its keys, its arguments, and for a side the states that its rows carry
	places  map[eval.Identity]int
	results []eval.Column
}

func newFusedPart(keys ...*eval.Expr) fusedPart {
	return fusedPart{spec: group.NewSpec(colops.FirstColumns(len(keys))), exprs: keys[:len(keys):len(keys)], places: map[eval.Identity]int{}}
}

// add adds an aggregate, and returns its result.
func (p *fusedPart) add(call *aggregate.Call, args []*eval.Expr, result eval.Column) *eval.Expr {
	positions := make([]int, len(args))
	for i, arg := range args {
		if _, known := p.places[arg.Identity()]; !known {
			p.places[arg.Identity()], p.exprs = len(p.exprs), append(p.exprs, arg)
		}
		positions[i] = p.places[arg.Identity()]
	}
	p.spec.Add(call, positions)
	p.results = append(p.results, result)
	return eval.Ref(result)
}

func (g *groupJoinNode) open(r *Run) (*colops.Pipeline, error) {
	project := func(exprs []*eval.Expr) func(*colops.Meter) colops.Operator {
		return func(m *colops.Meter) colops.Operator {
			return &colops.Project{Exprs: exprs, Compiler: r.compiler(m, g.positions)}
		}
	}
	part := func(p fusedPart) group.Part {
		return group.Part{Spec: p.spec, Project: project(p.exprs), States: len(p.exprs) - 1}
	}
	fused := &group.Join{
		ID: g.positions[g.id.ID], Probe: part(g.probe), Build: part(g.build), Plain: part(g.plain), Output: project(g.outputs),
		Counted: g.counted, Repeats: g.join.spec.Probe != join.Matched, RestByKey: g.restByKey, IfUnique: g.ifUnique != "",
	}
	var folders join.Folders
	if !g.readsPairs {
		folders[join.Probe] = fused.Probe.NewFolder(r.Query)
	}
	if !fused.IfUnique {
		folders[join.Build] = fused.Build.NewFolder(r.Query)
	}
	s, probe, err := g.join.openInputs(r, "group-join", folders)
	if err != nil {
		return nil, err
	}
	s.groupJoin, s.filtered = fused, &state{tests: make([]scanner.TestStats, len(g.conditions))}
	r.states.Store(g, s)
	if len(g.conditions) > 0 {
		s.groupJoin.NewSieve = func(m *colops.Meter) *scanner.Sieve { return g.conditions.sieve(r, m, s.filtered.tests, g.positions) }
	}
	return s.groupJoin.Run(r.Query, s.join, probe)
}
