package plan

import (
	"github.com/volley-arrow/volley/colops"
	"github.com/volley-arrow/volley/colops/group"
	"github.com/volley-arrow/volley/colops/join"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/scan"
)

// A fusedPart is one of a group-join's aggregations.
type fusedPart struct {
	spec    *group.Spec
	exprs   []*eval.Expr // its keys, and then its arguments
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
	op, s, err := g.join.build(r, "group-join")
	if err != nil {
		return nil, err
	}
	s.filtered = &state{meter: s.meter, tests: make([]scan.TestStats, len(g.conditions))}
	r.states.Store(g, s)
	if g.ifUnique == "" || s.table.Unique() {
		op.ByKey(g.restByKey)
	} else {
		s.notes = append(s.notes, "not fused: a built key repeats")
	}
	joined, err := g.join.probe(r, op)
	if err != nil {
		return nil, err
	}
	m := s.meter
	if len(g.conditions) > 0 {
		joined.Then(colops.Filter(g.conditions.sieves(r, s.filtered, g.positions)), m)
	}

	project := func(exprs []*eval.Expr) colops.Operator {
		return &colops.Project{Exprs: exprs, Compiler: r.compiler(m, g.positions)}
	}
	part := func(p fusedPart) group.Part { return group.Part{Spec: p.spec, Project: project(p.exprs)} }
	spec := &group.Join{
		ID: g.positions[g.id.ID], Probe: part(g.probe), Build: part(g.build), Plain: part(g.plain),
		Counted: g.counted, Repeats: g.join.spec.Probe != join.Matched,
	}
	fused, others, err := spec.Run(r.Query, m, op, joined)
	if err != nil {
		return nil, err
	}
	if fused.Partitioned() {
		s.notes = append(s.notes, "states were shared by ranges of keys")
	}
	result := r.From(fused, m).Then(project(g.outputs), m)
	if others.Groups() == 0 {
		return result, nil
	}
	return r.From(r.NewSequence(m, len(g.columns), others.Workers(), result, r.From(others, m)), m), nil
}
