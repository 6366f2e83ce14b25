package plan

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/group"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/internal/profile"
)

// Aggregate gives a row for each group, or a single one if there are no keys.
type Aggregate struct {
	Input Step
	Keys  []ast.Expr
	Aggs  []ast.Agg

	FromStates, ToStates bool // its input, or its output, has the aggregates' stored states
}

// Distinct gives each row once.
type Distinct struct{ Input Step }

// An aggregateNode's columns are its keys, which are columns of its input, and then one for each call.
type aggregateNode struct {
	base
	keys    []eval.Column
	calls   []aggregateCall
	without colops.Shortcut
	spec    *group.Spec
}

type aggregateCall struct {
	*aggregate.Call
	args   []eval.Column // of the input
	result eval.Column
}

func (a Aggregate) bind(b *binder) (relation, error) {
	input, err := b.bind(a.Input)
	if err != nil {
		return relation{}, err
	}
	if len(a.Keys)+len(a.Aggs) == 0 {
		return relation{}, in(a.name(), errors.New("it has neither keys nor aggregates"))
	}
	keyed, keys, err := b.project(input, a.Keys)
	if err != nil {
		return relation{}, in("GroupBy", err)
	}
	if err := checkKeys(keys); err != nil {
		return relation{}, in("GroupBy", err)
	}

	n, columns := &aggregateNode{keys: distinct(keys), without: b.without}, slices.Clone(keys)
	var args []*eval.Expr
	for _, agg := range a.Aggs {
		calls, fields, err := a.bindCalls(b, agg, input.scope)
		if err != nil {
			return relation{}, in(a.name(), err)
		}
		for i, call := range calls {
			result := b.newColumn(fields[i])
			n.calls, columns = append(n.calls, aggregateCall{Call: call, result: result}), append(columns, result)
			args = append(args, call.Args...)
		}
	}
	below, argColumns := b.extendColumns(keyed, slices.Concat(input.scope.Columns(), keys), args)
	for i := range n.calls {
		count := len(n.calls[i].Args)
		n.calls[i].args, argColumns = argColumns[:count], argColumns[count:]
	}
	n.inputs = []node{below}
	n.setColumns()
	return named(a.name(), n, columns)
}

func (a Aggregate) name() string {
	switch {
	case a.FromStates && a.ToStates:
		return "Combine"
	case a.FromStates:
		return "Final"
	case a.ToStates:
		return "Partial"
	}
	return "Agg"
}

// bindCalls returns the columns that an aggregate gives, and the call for each.
func (a Aggregate) bindCalls(b *binder, agg ast.Agg, scope *eval.Scope) (_ []*aggregate.Call, _ []arrow.Field, err error) {
	name := cmp.Or(agg.Name(), agg.Call().String())
	var call *aggregate.Call
	if a.FromStates {
		call, err = aggregate.BindStored(agg.Call(), name, scope)
	} else {
		call, err = aggregate.Bind(&b.Binder, agg.Call(), scope)
	}
	switch {
	case err != nil:
		return nil, nil, err
	case a.ToStates:
		return call.Stored(name)
	}
	return []*aggregate.Call{call}, []arrow.Field{{Name: name, Type: call.Type, Nullable: true}}, nil
}

func (d Distinct) bind(b *binder) (relation, error) {
	input, err := b.bind(d.Input)
	if err != nil {
		return relation{}, err
	}
	columns := input.scope.Columns()
	if len(columns) == 0 {
		return relation{}, in("Distinct", errors.New("the input has no columns"))
	}
	n := &aggregateNode{base: base{inputs: []node{input.node}}, keys: distinct(columns)}
	n.setColumns()
	return relation{n, input.scope}, in("Distinct", checkKeys(columns))
}

func (n *aggregateNode) setColumns() {
	n.columns = slices.Clone(n.keys)
	for _, call := range n.calls {
		n.columns = append(n.columns, call.result)
	}
}

func (n *aggregateNode) estimate() (rows, kept float64) {
	if len(n.keys) == 0 {
		return 1, 1
	}
	rows, kept = n.inputs[0].estimate()
	return rows / 10, kept
}

func (*aggregateNode) ordered() bool { return false }

func (n *aggregateNode) compile() {
	if n.without&colops.DistinctAsGroups == 0 {
		n.groupTwice()
	}
	n.spec = group.NewSpec(positionsIn(n.inputs[0], n.keys))
	for _, call := range n.calls {
		n.spec.Add(call.Call, positionsIn(n.inputs[0], call.args))
	}
}

func (n *aggregateNode) open(r *Run) (*colops.Pipeline, error) {
	input, err := n.inputs[0].open(r)
	if err != nil {
		return nil, err
	}
	s := r.start(n, "aggregate")
	result, err := group.Run(r.Query, s.meter, n.spec, input)
	if err != nil {
		return nil, err
	}
	if result.Partitioned() {
		s.notes = append(s.notes, "groups were partitioned")
	}
	if note := result.Spilled(); note != "" {
		s.notes = append(s.notes, note)
	}
	if result.Ascended {
		s.notes = append(s.notes, "keys came in order, and needed no table")
	}
	return r.From(result, s.meter), nil
}

func (n *aggregateNode) describe(*Run) *profile.OperatorProfile {
	detail := list(n.calls, func(c aggregateCall) string { return c.Text })
	if len(n.keys) > 0 {
		detail = strings.TrimPrefix(detail+" by "+list(n.keys, nameOf), " ")
	}
	return &profile.OperatorProfile{Name: "Aggregate", Detail: detail}
}
