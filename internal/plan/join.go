package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/scan"

	"github.com/volley-arrow/volley/colops"
	"github.com/volley-arrow/volley/colops/join"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/eval"
)

// The sides of a join, as indexes of its inputs.
const (
	Left = iota
	Right
)

// Join pairs the rows of two inputs.
type Join struct {
	Inputs     [2]Step
	Kind       join.Kind
	On         [][2]*ast.Node
	Using      []string
	Where      []*ast.Node
	NullsEqual bool
	Build      [2]bool // the side that the user asked to have built
}

type joinNode struct {
	base
	kind       join.Kind
	keys       [2][]eval.Column
	nullsEqual bool
	asked      [2]bool
	residual   conditions // of a left join; an inner one has a filter above it
	inOrder    bool       // it is relied on to keep the order of its probe side
	stopsEarly bool       // for a limit
	notes      []string

	size  *[2]float64 // what estimate gave
	built int
	spec  join.Spec
}

func (j Join) bind(b *binder) (relation, error) {
	var sides [2]relation
	for side, step := range j.Inputs {
		var err error
		if sides[side], err = b.bind(step); err != nil {
			return relation{}, err
		}
	}
	r, err := j.bindSides(b, sides)
	return r, in("Join", err)
}

func (j Join) bindSides(b *binder, sides [2]relation) (relation, error) {
	pairs := slices.Clone(j.On)
	for _, name := range j.Using {
		column := &ast.Node{Op: ast.Column, Text: name}
		pairs = append(pairs, [2]*ast.Node{column, column})
	}
	switch {
	case j.Kind > join.Left:
		return relation{}, fmt.Errorf("%d is not a kind of join", j.Kind)
	case len(pairs) == 0:
		return relation{}, errors.New("it needs keys, from On or Using")
	case j.Build[Left] && j.Build[Right]:
		return relation{}, errors.New("it has both BuildLeft and BuildRight")
	}
	keys, err := bindKeys(b, pairs, sides)
	if err != nil {
		return relation{}, err
	}

	n := &joinNode{kind: j.Kind, nullsEqual: j.NullsEqual, asked: j.Build, base: base{inputs: make([]node, 2)}}
	for side, input := range sides {
		n.inputs[side], n.keys[side] = b.extend(input, keys[side])
		n.columns = append(n.columns, distinct(input.scope.Columns())...)
	}
	joined, err := j.nameColumns(b, n, sides)
	if err != nil {
		return relation{}, err
	}
	residual, err := b.conditions(j.Where, joined.scope)
	if j.Kind != join.Inner {
		for _, e := range residual {
			if merged, ok := joined.node.(*projectNode); ok {
				e = merged.inline(e)
			}
			n.residual = append(n.residual, e)
		}
		return joined, err
	}
	return relation{filtered(joined.node, residual), joined.scope}, err
}

func bindKeys(b *binder, pairs [][2]*ast.Node, sides [2]relation) (keys [2][]*eval.Expr, err error) {
	for _, pair := range pairs {
		var key [2]*eval.Expr
		for side, written := range pair {
			if key[side], err = b.Bind(written, sides[side].scope); err != nil {
				return keys, in([]string{"left side", "right side"}[side], err)
			}
		}
		left, right, err := eval.Comparable(key[Left], key[Right])
		if err != nil {
			return keys, fmt.Errorf("keys %s and %s: %w", key[Left], key[Right], err)
		}
		keys[Left], keys[Right] = append(keys[Left], left), append(keys[Right], right)
	}
	return keys, nil
}

// nameColumns gives each key of Using once and first, in a type for both sides, and then the other columns.
func (j Join) nameColumns(b *binder, n *joinNode, sides [2]relation) (relation, error) {
	merged := make([]*eval.Expr, len(j.Using))
	for i, name := range j.Using {
		left, _ := sides[Left].scope.Find(name)
		right, _ := sides[Right].scope.Find(name)
		merged[i] = eval.Widen(eval.Ref(left), eval.Common(left.Type, right.Type))
	}
	output, columns := b.extendColumns(n, n.columns, merged)
	for i, name := range j.Using {
		columns[i].Name = name
	}
	for side, input := range sides {
		for _, c := range input.scope.Columns() {
			if c.Nullable = c.Nullable || side == Right && j.Kind == join.Left; !slices.Contains(j.Using, c.Name) {
				columns = append(columns, c)
			}
		}
	}
	scope, err := eval.NewScope(columns)
	return relation{output, scope}, err
}

// estimate supposes that the side which has more rows before filters refers to the keys of the other.
func (n *joinNode) estimate() (rows, kept float64) {
	if n.size == nil {
		leftRows, leftKept := n.inputs[Left].estimate()
		rightRows, rightKept := n.inputs[Right].estimate()
		n.size = &[2]float64{max(leftRows*rightKept, rightRows*leftKept), leftKept * rightKept}
		if n.built = Right; n.kind == join.Left {
			n.size = &[2]float64{leftRows, leftKept}
		} else if n.asked[Left] || !n.asked[Right] && leftRows < rightRows {
			n.built = Left
		}
	}
	return n.size[0], n.size[1]
}

// sides returns which input is built and which is probed.
func (n *joinNode) sides() (build, probe int) {
	n.estimate()
	return n.built, 1 - n.built
}

func (n *joinNode) ordered() bool { return n.inOrder }

func (n *joinNode) compile() {
	build, probe := n.sides()
	n.spec = join.Spec{
		BuildKeys:  positionsIn(n.inputs[build], n.keys[build]),
		ProbeKeys:  positionsIn(n.inputs[probe], n.keys[probe]),
		NullsEqual: n.nullsEqual,
		Kind:       n.kind,
	}
	built, probed := eval.PositionsOf(n.inputs[build].common().columns), eval.PositionsOf(n.inputs[probe].common().columns)
	for _, c := range n.columns {
		position, isBuilt := built[c.ID]
		if !isBuilt {
			position = probed[c.ID]
		}
		n.spec.Output = append(n.spec.Output, join.Column{Build: isBuilt, Position: position, Kind: batch.KindOf(c.Type)})
	}
}

func (n *joinNode) open(r *Run) (*colops.Pipeline, error) {
	build, probe := n.sides()
	input, err := n.inputs[build].open(r)
	if err != nil {
		return nil, err
	}
	s := r.start(n, "join on "+n.keys[build][0].Name)
	op := join.New(r.Query, s.meter, n.spec)
	if s.tests = make([]scan.TestStats, len(n.residual)); len(n.residual) > 0 {
		op.NewSieve = n.residual.sieves(r, s, eval.PositionsOf(n.columns))
	}
	if s.table, err = op.Build(input); err != nil {
		return nil, err
	}
	if r.Profiled {
		s.notes = append(s.notes, fmt.Sprintf("built %d rows, with %s keys", s.table.Len(), s.table.Form()))
	}
	if input, err = n.inputs[probe].open(r); err != nil {
		return nil, err
	}
	return input.Then(op, s.meter), nil
}

func (n *joinNode) describe(r *Run) *colops.OperatorProfile {
	equals, pairs := " = ", make([]string, len(n.keys[Left]))
	if n.nullsEqual {
		equals = " is not distinct from "
	}
	for i := range pairs {
		pairs[i] = n.keys[Left][i].Name + equals + n.keys[Right][i].Name
	}
	build, _ := n.sides()
	detail := fmt.Sprintf("%v on %s, building the %s", n.kind, strings.Join(pairs, " and "), []string{"left", "right"}[build])
	o := &colops.OperatorProfile{Name: "Join", Detail: detail, Notes: slices.Clone(n.notes), Filters: n.residual.describe()}
	r.stateOf(n).addCounts(o.Filters)
	return o
}
