package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/profile"
)

// Union gives the rows of all its inputs.
type Union struct{ Inputs []Step }

// A fanIn is the part of a node whose inputs each have a column for each of its own.
type fanIn struct {
	base
	sources []map[int]eval.Column // for each input, by the IDs of the node's columns
}

type unionNode struct{ fanIn }

func (u Union) bind(b *binder) (relation, error) {
	inputs, err := b.bindAll(u.Inputs)
	if err != nil {
		return relation{}, err
	}
	f, err := b.fanIn(inputs)
	if err != nil {
		return relation{}, in("Union", err)
	}
	return named("Union", &unionNode{f}, f.columns)
}

// fanIn matches the columns of some inputs by name.
func (b *binder) fanIn(inputs []relation) (f fanIn, err error) {
	if len(inputs) == 0 {
		return f, errors.New("it has no inputs")
	}
	for _, c := range inputs[0].scope.Columns() {
		f.columns = append(f.columns, b.newColumn(c.Field))
	}
	for i, input := range inputs {
		sources := make(map[int]eval.Column, len(f.columns))
		for j, c := range f.columns {
			source, err := input.scope.Find(c.Name)
			if err == nil && !batch.SameType(source.Type, c.Type) {
				err = fmt.Errorf("column %q has the type %s, and in input 0 the type %s", c.Name, source.Type, c.Type)
			}
			if err != nil {
				return f, in(fmt.Sprint("input ", i), err)
			}
			sources[c.ID], f.columns[j].Nullable = source, c.Nullable || source.Nullable
		}
		if extra := slices.IndexFunc(input.scope.Columns(), func(c eval.Column) bool { return !inputs[0].scope.Has(c.Name) }); extra >= 0 {
			return f, fmt.Errorf("input %d has the column %q, which input 0 lacks", i, input.scope.Columns()[extra].Name)
		}
		f.add(input.node, sources)
	}
	return f, nil
}

// add adds an input, or its members if it is a union.
func (f *fanIn) add(input node, sources map[int]eval.Column) {
	union, ok := input.(*unionNode)
	if !ok {
		f.inputs, f.sources = append(f.inputs, input), append(f.sources, sources)
		return
	}
	for i, member := range union.inputs {
		through := make(map[int]eval.Column, len(sources))
		for id, c := range sources {
			through[id] = union.sources[i][c.ID]
		}
		f.add(member, through)
	}
}

// below rewrites an expression over the node's columns as one over an input's.
func (f *fanIn) below(input int, e *eval.Expr) *eval.Expr {
	return e.Substitute(func(id int) *eval.Expr { return eval.Ref(f.sources[input][id]) })
}

// columnsOf returns an input's columns for the node's.
func (f *fanIn) columnsOf(input int) []eval.Column {
	columns := make([]eval.Column, len(f.columns))
	for i, c := range f.columns {
		columns[i] = f.sources[input][c.ID]
	}
	return columns
}

func (f *fanIn) estimate() (rows, kept float64) {
	for _, input := range f.inputs {
		more, share := input.estimate()
		rows, kept = rows+more, max(kept, share)
	}
	return rows, kept
}

// ordered promises users nothing, but spares them a limit that takes other rows each time.
func (n *unionNode) ordered() bool {
	return !slices.ContainsFunc(n.inputs, func(input node) bool { return !input.ordered() })
}

func (n *unionNode) open(r *Run) (*colops.Pipeline, error) {
	inputs, m := make([]colops.Input, len(n.inputs)), r.start(n, "union").meter
	for i, input := range n.inputs {
		inputs[i] = r.input("", input, n.columnsOf(i))
	}
	return r.From(r.NewUnion(m, inputs), m), nil
}

func (*unionNode) describe(*Run) *profile.OperatorProfile {
	return &profile.OperatorProfile{Name: "Union"}
}
