package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/order"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/profile"
)

// Sort orders rows.
type Sort struct {
	Input Step
	Keys  []ast.SortKey
}

// TopN keeps the best rows of each partition.
type TopN struct {
	Input Step
	N     int64
	Per   []string
	By    []ast.SortKey
	Rank  order.RankFunc
	As    string
}

// A sortNode is a sort or a TopN. Its columns are its keys, the others that it carries, and perhaps the rank.
type sortNode struct {
	base
	keys   sortKeys
	top    *order.Top
	rank   eval.Column
	sorted int // the input is in the order of so many keys already
	notes  []string
}

func newSort(input node, keys sortKeys, visible []eval.Column) *sortNode {
	return &sortNode{base: base{[]node{input}, distinct(slices.Concat(keys.columns(), visible))}, keys: keys}
}

func (s Sort) bind(b *binder) (relation, error) {
	input, err := b.bind(s.Input)
	if err != nil || len(s.Keys) == 0 {
		return input, err
	}
	keyed, keys, err := b.sortKeys(input, s.Keys)
	if err != nil {
		return relation{}, in("Sort", err)
	}
	return relation{newSort(keyed, keys.distinct(), input.scope.Columns()), input.scope}, nil
}

func (t TopN) bind(b *binder) (relation, error) {
	input, err := b.bind(t.Input)
	if err != nil {
		return relation{}, err
	}
	switch {
	case t.N < 0:
		err = fmt.Errorf("%d is not a number of rows to keep", t.N)
	case t.Rank > order.DenseRank:
		err = fmt.Errorf("%d is not a way to rank", t.Rank)
	case len(t.Per)+len(t.By) == 0:
		err = errors.New("it needs Per or By")
	}
	if err != nil {
		return relation{}, in("TopN", err)
	}
	var written []ast.SortKey
	for _, name := range t.Per {
		written = append(written, ast.NewSortKey(&ast.Node{Op: ast.Column, Text: name}, false, false))
	}
	keyed, keys, err := b.sortKeys(input, append(written, t.By...))
	if err != nil {
		return relation{}, in("TopN", err)
	}
	n, columns := newSort(keyed, keys.distinct(), input.scope.Columns()), input.scope.Columns()
	if n.top = (&order.Top{N: t.N, Per: len(keys[:len(t.Per)].distinct()), Func: t.Rank, Ranked: t.As != ""}); n.top.Ranked {
		n.rank = b.newColumn(arrow.Field{Name: t.As, Type: arrow.PrimitiveTypes.Int64})
		n.columns, columns = append(n.columns, n.rank), append(slices.Clone(columns), n.rank)
	}
	return named("TopN", n, columns)
}

// carried returns the columns that come from the input.
func (n *sortNode) carried() []eval.Column {
	if n.top != nil && n.top.Ranked {
		return n.columns[:len(n.columns)-1]
	}
	return n.columns
}

// movable returns the columns that a test may read and still run before the node, without changing a rank.
func (n *sortNode) movable() columnSet {
	if n.top == nil {
		return idsOf(n.columns)
	}
	return exact(n.keys[:n.top.Per].columns())
}

func (n *sortNode) estimate() (rows, kept float64) {
	rows, kept = n.inputs[0].estimate()
	if n.top != nil && n.top.Per == 0 {
		rows = min(rows, float64(n.top.N))
	}
	return rows, kept
}

func (*sortNode) ordered() bool { return true }

func (n *sortNode) open(r *Run) (*colops.Pipeline, error) {
	s, spec := r.start(n, n.name()), n.keys.spec(n.carried())
	switch {
	case n.top != nil && n.top.N == 0:
		return r.From(colops.Nothing{}, s.meter), nil
	case n.sorted > 0:
		return r.From(order.NewSegments(r.Query, s.meter, spec, n.sorted, r.input("", n.inputs[0], n.columns)), s.meter), nil
	}
	sort := order.NewSort(r.Query, s.meter, spec, positionsIn(n.inputs[0], n.carried()), n.top)
	s.cutOff = sort.CutOff()
	input, err := n.inputs[0].open(r)
	if err != nil {
		return nil, err
	}
	merge, err := sort.Run(input)
	if r.Profiled && sort.Counts.Packed > 0 {
		s.notes = append(s.notes, fmt.Sprintf("carried %d columns as packed rows", sort.Counts.Packed))
	}
	if counts := sort.Counts; r.Profiled && counts.Spilled > 0 {
		s.notes = append(s.notes, fmt.Sprintf("spilled %d of %d runs, and merged %d longer ones", counts.Spilled, counts.Runs, counts.Remerged))
	}
	if err != nil {
		return nil, err
	}
	return r.From(merge, s.meter), nil
}

func (n *sortNode) name() string {
	if n.top != nil {
		return "TopN"
	}
	return "Sort"
}

func (n *sortNode) describe(*Run) *profile.OperatorProfile {
	detail := "by " + n.keys.String()
	if top := n.top; top != nil {
		detail = fmt.Sprintf("%v <= %d by %v", top.Func, top.N, n.keys[top.Per:])
		if top.Per > 0 {
			detail += " per " + n.keys[:top.Per].String()
		}
	}
	return &profile.OperatorProfile{Name: n.name(), Detail: detail, Notes: slices.Clone(n.notes)}
}
