package plan

import (
	"fmt"
	"slices"

	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/scan"
)

// This file serves connect/beamio, which cuts a plan into parts for several engines.

// Unwrap returns the step of a volley.Plan, and Wrap the reverse. Package volley sets them.
var (
	Unwrap func(any) Step
	Wrap   func(Step) any
)

// Reads returns the fields that the plan reads from a source, which must be comparable.
func (p *Plan) Reads(source scan.Source) (fields []int) {
	p.walk(func(n node) {
		if s, ok := n.(*scanNode); ok && s.source == source {
			fields = append(fields, s.fields...)
		}
	})
	return fields
}

// Keyed gives one side of a join, followed by those of its keys that are computed or converted.
// Rows of the two sides that match have the same [batch.Hash] of their keys.
type Keyed struct {
	Join
	Side int
}

func (k Keyed) bind(b *binder) (relation, error) {
	r, _, err := k.bindNamed(b)
	return r, err
}

// Keys returns the names of the columns that are the keys, in the same order for both sides.
func (k Keyed) Keys() ([]string, error) {
	_, names, err := k.bindNamed(&binder{shared: map[*Shared]*sharedNode{}})
	return names, err
}

func (k Keyed) bindNamed(b *binder) (_ relation, names []string, _ error) {
	sides, err := b.bindAll(k.Inputs[:])
	if err != nil {
		return relation{}, nil, err
	}
	joined, err := k.bindSides(b, [2]relation(sides))
	if err != nil {
		return relation{}, nil, in("Join", err)
	}
	var n *joinNode
	for above := joined.node; n == nil; above = above.common().inputs[0] {
		n, _ = above.(*joinNode)
	}
	scope := sides[k.Side].scope
	columns := slices.Clone(scope.Columns())
	for i, key := range n.keys[k.Side] {
		if place := slices.IndexFunc(columns, func(c eval.Column) bool { return c.ID == key.ID }); place >= 0 {
			key = columns[place]
		} else {
			for key.Name = fmt.Sprint("key ", i+1); scope.Has(key.Name); {
				key.Name += "'"
			}
			columns = append(columns, key)
		}
		names = append(names, key.Name)
	}
	r, err := named("Join", n.inputs[k.Side], columns)
	return r, names, err
}
