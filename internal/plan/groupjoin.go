package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/internal/profile"
)

// A groupJoinNode is an aggregation fused with the join below it. Its expressions are over the join's columns.
type groupJoinNode struct {
	base
	join       *joinNode
	aggregate  *aggregateNode
	conditions conditions
	keys       []*eval.Expr
	args       [][]*eval.Expr // of each call

	restByKey  bool   // the build rows that come out by themselves are in the groups of their ids
	ifUnique   string // what needs the built keys to be unique, if anything
	readsPairs bool   // a condition or an aggregate needs the rows of both sides

	id           eval.Column
	states       [2]eval.Column // by the origins of the sides
	counted      bool           // the probe rows of each key are
	plain        fusedPart
	probe, build fusedPart
	outputs      []*eval.Expr // over the join's columns and the results of probe and build
	positions    eval.Positions
}

// buildForGroupJoin has the join below an aggregation build its other side, if that is not much larger and lets the two be fused.
func buildForGroupJoin(n node) {
	a, ok := n.(*aggregateNode)
	if !ok {
		return
	}
	g, err := joinBelow(a)
	if g.join == nil || err != nil || g.check() == nil {
		return
	}
	j := g.join
	build, probe := j.sides()
	built, _ := j.inputs[build].estimate()
	if probed, _ := j.inputs[probe].estimate(); probed > 2*built || j.asked[build] || j.indexed(build) != nil {
		return
	}
	if j.built = probe; g.check() != nil {
		j.built = build
	}
}

// fuseGroupJoins returns a node in which each aggregation by the keys of a join is fused with it.
func (b *binder) fuseGroupJoins(n node) node {
	for i, input := range n.common().inputs {
		n.common().inputs[i] = b.fuseGroupJoins(input)
	}
	a, ok := n.(*aggregateNode)
	if !ok || len(a.keys) == 0 {
		return n
	}
	g, err := joinBelow(a)
	if g.join == nil {
		return n
	}
	if err == nil {
		err = g.check()
	}
	if err != nil {
		g.join.notes = append(g.join.notes, "no group-join: "+err.Error())
		return n
	}
	g.base = base{g.join.inputs, a.columns}
	g.divide(b)
	return g
}

// joinBelow puts an aggregation, and the filters and projections below it, in terms of the next node if that is a join.
func joinBelow(a *aggregateNode) (g *groupJoinNode, err error) {
	const maxSize = 4096 // a chain of projections can double an expression at each step
	g = &groupJoinNode{aggregate: a, keys: refs(a.keys)}
	for _, call := range a.calls {
		g.args = append(g.args, refs(call.args))
	}
	for below := a.inputs[0]; ; below = below.common().inputs[0] {
		switch n := below.(type) {
		case *filterNode:
			g.conditions = slices.Concat(n.conditions, g.conditions)
		case *projectNode:
			for _, exprs := range append([][]*eval.Expr{g.keys, g.conditions}, g.args...) {
				for i := 0; i < len(exprs) && err == nil; i++ {
					if exprs[i] = n.inline(exprs[i]); exprs[i].Size > maxSize {
						err = errors.New("an expression above it is too large")
					}
				}
			}
		default:
			g.join, _ = n.(*joinNode)
			return g, err
		}
	}
}

func refs(columns []eval.Column) []*eval.Expr {
	exprs := make([]*eval.Expr, len(columns))
	for i, c := range columns {
		exprs[i] = eval.Ref(c)
	}
	return exprs
}

// sideColumns returns the columns of the build side and of the probe side.
func (g *groupJoinNode) sideColumns() (built, probed columnSet) {
	build, probe := g.join.sides()
	return idsOf(g.join.inputs[build].common().columns), idsOf(g.join.inputs[probe].common().columns)
}

// check returns why the groups are not those of the join's ids, if they are not.
func (g *groupJoinNode) check() error {
	j, covered, from := g.join, map[int]bool{}, [2]bool{true, true}
	build, probe := j.sides()
	built, _ := g.sideColumns()
	var further error
	for i, key := range g.keys {
		switch a, ok := j.aliases[key.Identity()]; {
		case ok:
			covered[a.key], from = true, [2]bool{from[Left] && a.values[Left] != nil, from[Right] && a.values[Right] != nil}
		case built.covers(key):
			g.ifUnique = "the further key " + g.aggregate.keys[i].Name
		default:
			further = fmt.Errorf("the further key %s is not of the side that is built", g.aggregate.keys[i].Name)
		}
	}
	lone := j.lone()
	g.restByKey = lone[build] == join.Matched || lone[probe] == join.None && from[build]
	padded := lone[probe] == join.Unmatched && !from[probe] || lone[build] == join.Unmatched && !from[build]
	switch {
	case len(covered) == 0 || len(covered) < len(j.keys[Left]):
		return errors.New("the groups are not by all of its keys")
	case j.mark != nil || !j.kind.Pairs() && lone[Left] != join.Matched:
		return errors.New("its rows are not those that match")
	case further != nil:
		return further
	case j.nullsEqual && padded:
		return errors.New("unmatched rows would be in the group of the NULL key")
	case len(j.residual) > 0 && lone[probe] == join.Unmatched:
		return errors.New("its conditions match only some probe rows of a key")
	case len(j.residual)+len(g.conditions) > 0:
		g.ifUnique, g.readsPairs = "a condition on pairs of rows", true
	}
	return nil
}

// divide gives each aggregate to the side whose columns it reads, and finds a way to each key.
func (g *groupJoinNode) divide(b *binder) {
	j := g.join
	build, probe := j.sides()
	built, probed := g.sideColumns()
	g.id = b.newColumn(arrow.Field{Type: arrow.PrimitiveTypes.Int32})
	g.plain, g.probe, g.build = newFusedPart(g.keys...), newFusedPart(eval.Ref(g.id)), newFusedPart(eval.Ref(g.id))
	hidden := func(op string, args ...*eval.Expr) *eval.Expr {
		call, _ := aggregate.Of(op, args...) // these take any key
		return g.probe.add(call, args, b.newColumn(arrow.Field{Type: call.Type}))
	}

	for _, key := range g.keys {
		if a := j.aliases[key.Identity()]; a.values[build] != nil {
			key = a.values[build]
		} else if own := j.keys[build][a.key]; a.values[probe] != nil && batch.SameType(own.Type, key.Type) {
			key = eval.Ref(own)
		} else if a.values[probe] != nil {
			key = hidden("min", a.values[probe])
		}
		g.outputs = append(g.outputs, key)
	}
	for i, call := range g.aggregate.calls {
		within := func(side columnSet) bool {
			return !slices.ContainsFunc(g.args[i], func(e *eval.Expr) bool { return !side.covers(e) })
		}
		part := &g.probe
		switch {
		case within(probed):
		case within(built):
			part = &g.build
		default:
			g.ifUnique, g.readsPairs = call.Text+", which reads both sides,", true
		}
		g.plain.add(call.Call, g.args[i], call.result)
		g.outputs = append(g.outputs, part.add(call.Call, g.args[i], call.result))
	}

	everyKey := g.restByKey && j.lone()[build] == join.Unmatched && len(g.conditions) == 0
	if g.counted = !everyKey || len(g.build.results) > 0 || len(g.probe.results) == 0; g.counted {
		hidden("count")
	}

	for side, part := range [...]*fusedPart{join.Probe: &g.probe, join.Build: &g.build} {
		g.states[side] = b.newColumn(arrow.Field{Type: arrow.BinaryTypes.Binary})
		part.exprs = append(part.exprs, eval.Ref(g.states[side]))
	}

	// The join stores the build side's key anyway, and its other columns only if they are used.
	j.columns = distinct(slices.Concat(j.columns, j.keys[build], []eval.Column{g.id}, g.states[:]))
	g.positions = eval.PositionsOf(slices.Concat(j.columns, g.probe.results, g.build.results))
}

func (g *groupJoinNode) compile() {
	g.join.compile()
	g.join.spec.Output[g.positions[g.id.ID]].From = join.KeyID
	for side, c := range g.states {
		g.join.spec.Output[g.positions[c.ID]] = join.Column{From: join.States, Position: side, Kind: batch.Bytes}
	}
	g.conditions = eval.FuseRanges(g.conditions)
}

func (g *groupJoinNode) estimate() (rows, kept float64) { return g.aggregate.estimate() }

func (*groupJoinNode) ordered() bool { return false }

func (g *groupJoinNode) describe(r *Run) *profile.OperatorProfile {
	o := g.join.describe(r)
	o.Name, o.Detail = "GroupJoin", o.Detail+": "+g.aggregate.describe(r).Detail
	filters := g.conditions.describe()
	if s := r.stateOf(g); s != nil {
		s.filtered.addCounts(filters)
	}
	if o.Filters = append(o.Filters, filters...); g.ifUnique != "" {
		o.Notes = append(o.Notes, "fused if the built keys are unique, as "+g.ifUnique+" needs")
	}
	return o
}
