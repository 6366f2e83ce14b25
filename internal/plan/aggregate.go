package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/colops"
	"github.com/volley-arrow/volley/colops/group"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
)

// Aggregate gives a row for each group, or a single one if there are no keys.
type Aggregate struct {
	Input Step
	Keys  []ast.Expr
	Aggs  []ast.Agg
}

// An aggregateNode's columns are its keys, which are columns of its input, and then one for each call.
type aggregateNode struct {
	base
	keys  []eval.Column
	calls []aggregateCall
	spec  *group.Spec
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
		return relation{}, in("Agg", errors.New("it has neither keys nor aggregates"))
	}
	keyed, keys, err := b.project(input, a.Keys)
	if err != nil {
		return relation{}, in("GroupBy", err)
	}
	if err := checkKeys(keys); err != nil {
		return relation{}, in("GroupBy", err)
	}

	n, columns := &aggregateNode{keys: distinct(keys)}, slices.Clone(keys)
	var args []*eval.Expr
	for _, agg := range a.Aggs {
		call, err := aggregate.Bind(&b.Binder, agg.Call(), input.scope)
		if err != nil {
			return relation{}, in("Agg", err)
		}
		result := b.newColumn(arrow.Field{Name: agg.Name(), Type: call.Type, Nullable: true})
		if result.Name == "" {
			result.Name = agg.Call().String()
		}
		n.calls, columns = append(n.calls, aggregateCall{Call: call, result: result}), append(columns, result)
		args = append(args, call.Args...)
	}
	below, argColumns := b.extendColumns(keyed, slices.Concat(input.scope.Columns(), keys), args)
	for i := range n.calls {
		count := len(n.calls[i].Args)
		n.calls[i].args, argColumns = argColumns[:count], argColumns[count:]
	}
	n.inputs = []node{below}
	n.setColumns()
	return named("Agg", n, columns)
}

func checkKeys(keys []eval.Column) error {
	for _, key := range keys {
		if batch.IsOpaque(key.Type) {
			return fmt.Errorf("%q has the type %s, which cannot be a key", key.Name, key.Type)
		}
	}
	return nil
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
	return r.From(result, s.meter), nil
}

func (n *aggregateNode) describe(*Run) *colops.OperatorProfile {
	detail := list(n.calls, func(c aggregateCall) string { return c.Text })
	if len(n.keys) > 0 {
		detail += " by " + list(n.keys, nameOf)
	}
	return &colops.OperatorProfile{Name: "Aggregate", Detail: detail}
}
