package plan

import (
	"fmt"
	"math"

	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/profile"
)

// Limit gives up to Count rows, after the first Skip.
type Limit struct {
	Input       Step
	Skip, Count int64
}

const unlimited = math.MaxInt64

type limitNode struct {
	base
	skip, count int64
}

func (l Limit) bind(b *binder) (relation, error) {
	input, err := b.bind(l.Input)
	switch {
	case err != nil:
		return relation{}, err
	case l.Skip < 0:
		return relation{}, in("Offset", fmt.Errorf("%d is negative", l.Skip))
	case l.Count < 0:
		return relation{}, in("Limit", fmt.Errorf("%d is negative", l.Count))
	}
	return relation{limited(input.node, l.Skip, l.Count), input.scope}, nil
}

// limited puts a limit on a node, or narrows the one that it is.
func limited(input node, skip, count int64) *limitNode {
	if inner, ok := input.(*limitNode); ok {
		if inner.count != unlimited {
			count = min(count, max(inner.count-skip, 0))
		}
		input, skip = inner.inputs[0], saturatedSum(skip, inner.skip)
	}
	return &limitNode{base{[]node{input}, input.common().columns}, skip, count}
}

func saturatedSum(a, b int64) int64 { return min(a, unlimited-b) + b }

// end returns how many of the input's rows are needed.
func (n *limitNode) end() int64 { return saturatedSum(n.skip, n.count) }

func (n *limitNode) estimate() (rows, kept float64) {
	rows, kept = n.inputs[0].estimate()
	return min(rows, float64(n.count)), kept
}

func (n *limitNode) open(r *Run) (*colops.Pipeline, error) {
	m := r.start(n, "limit").meter
	return r.From(r.NewLimit(m, r.input("", n.inputs[0], n.columns), n.ordered(), n.skip, n.count), m), nil
}

func (n *limitNode) describe(*Run) *profile.OperatorProfile {
	switch {
	case n.count == unlimited:
		return &profile.OperatorProfile{Name: "Offset", Detail: fmt.Sprint(n.skip)}
	case n.skip > 0:
		return &profile.OperatorProfile{Name: "Limit", Detail: fmt.Sprint(n.count, " after ", n.skip)}
	}
	return &profile.OperatorProfile{Name: "Limit", Detail: fmt.Sprint(n.count)}
}
