package plan

import (
	"slices"

	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/internal/eval"
)

// An indexed side of a join is all the rows of an index that has just the join's keys.
type indexed struct {
	*join.Index
	scan *scanNode
	keys []int // the place of each of the join's keys
}

// indexed returns nil unless a side is one, and the user has not asked to have the other built.
func (n *joinNode) indexed(side int) *indexed {
	s, ok := n.inputs[side].(*scanNode)
	if !ok || len(s.conditions) > 0 || n.asked[1-side] {
		return nil
	}
	index, ok := s.source.(*join.Index)
	if !ok {
		return nil
	}
	x := &indexed{Index: index, scan: s}
	for _, key := range n.keys[side] {
		x.keys = append(x.keys, x.placeOf(key))
	}
	if !slices.Equal(slices.Sorted(slices.Values(x.keys)), colops.FirstColumns(index.Table.Columns())) {
		return nil
	}
	return x
}

func (x *indexed) placeOf(c eval.Column) int { return x.Places[x.scan.fieldsOf([]eval.Column{c})[0]] }

// adapt puts a join's keys and columns in terms of the index.
func (x *indexed) adapt(spec *join.Spec, columns []eval.Column) {
	spec.ProbeKeys = inPlaces(spec.ProbeKeys, x.keys)
	for i, c := range columns {
		if spec.Output[i].From == join.Build {
			spec.Output[i].Position = x.placeOf(c)
		}
	}
}

// inPlaces returns some things, each moved to its place.
func inPlaces[T any](things []T, places []int) []T {
	moved := make([]T, len(things))
	for i, place := range places {
		moved[place] = things[i]
	}
	return moved
}
