package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/internal/eval"
)

// Join pairs the rows of two inputs.
type Join struct {
	Inputs     [2]Step
	Kind       join.Kind
	On         [][2]*ast.Node
	Using      []string
	Where      []*ast.Node
	NullsEqual bool
	Mark       *string
	Build      [2]bool // the side that the user asked to have built
}

func (j Join) bind(b *binder) (relation, error) {
	sides, err := b.bindAll(j.Inputs[:])
	if err != nil {
		return relation{}, err
	}
	r, err := j.bindSides(b, [2]relation(sides))
	return r, in("Join", err)
}

func (j Join) check() error {
	switch keys, isIn := len(j.On)+len(j.Using), j.Kind == join.In || j.Kind == join.NotIn; {
	case j.Kind >= join.Kinds:
		return fmt.Errorf("%d is not a kind of join", j.Kind)
	case j.Kind == join.Cross && keys > 0:
		return errors.New("a cross join has no keys; use Inner")
	case isIn && (keys != 1 || j.NullsEqual):
		return fmt.Errorf("%q takes one key, and no NullsEqual; use Semi or Anti", j.Kind)
	case j.Kind != join.Cross && keys+len(j.Where) == 0:
		return errors.New("it needs keys, from On or Using, or a Where; for every pair, use Cross")
	case j.Mark != nil && j.Kind.Pairs():
		return fmt.Errorf("the option Mark is for Semi, Anti, In and NotIn, not for %q", j.Kind)
	case j.Build[Left] && j.Build[Right]:
		return errors.New("it has both BuildLeft and BuildRight")
	}
	return nil
}

func (j Join) bindSides(b *binder, sides [2]relation) (relation, error) {
	if err := j.check(); err != nil {
		return relation{}, err
	}
	n := &joinNode{kind: j.Kind, nullsEqual: j.NullsEqual, asked: j.Build, aliases: map[eval.Identity]alias{}}
	if j.Kind == join.Cross {
		n.kind = join.Inner
	}
	for _, side := range sides {
		n.inputs, n.columns = append(n.inputs, side.node), append(n.columns, distinct(side.scope.Columns())...)
	}
	if j.Mark != nil {
		n.mark = []eval.Column{b.newColumn(arrow.Field{Name: *j.Mark, Type: arrow.FixedWidthTypes.Boolean, Nullable: true})}
		n.columns = append(n.columns, n.mark...)
	}
	keys, err := j.bindKeys(b, n, sides)
	if err != nil {
		return relation{}, err
	}
	var result relation
	if j.Kind.Pairs() {
		result, err = j.bindPairs(b, n, sides)
	} else {
		result, err = j.bindTest(b, n, sides)
	}
	if err != nil {
		return relation{}, err
	}

	n.residual = slices.DeleteFunc(n.residual, func(e *eval.Expr) bool {
		key, ok := n.keyIn(e)
		if ok {
			n.alias(len(keys[Left]), key, key)
			keys[Left], keys[Right] = append(keys[Left], key[Left]), append(keys[Right], key[Right])
		}
		return ok
	})
	for side, input := range sides {
		n.inputs[side], n.keys[side] = b.extend(input, keys[side])
	}
	if n.kind == join.Inner {
		*result.position(n) = filtered(n, n.residual)
		n.residual = nil
	}
	return result, nil
}

// position returns where the relation refers to its join, which may have a projection above it.
func (r *relation) position(n *joinNode) *node {
	if r.node == n {
		return &r.node
	}
	return &r.common().inputs[0]
}

func (j Join) bindKeys(b *binder, n *joinNode, sides [2]relation) (keys [2][]*eval.Expr, err error) {
	var pairs [][2]*ast.Node
	for _, name := range j.Using {
		column := &ast.Node{Op: ast.Column, Text: name}
		pairs = append(pairs, [2]*ast.Node{column, column})
	}
	for i, pair := range append(pairs, j.On...) {
		var written, key [2]*eval.Expr
		for side, syntax := range pair {
			if written[side], err = b.Bind(syntax, sides[side].scope); err != nil {
				return keys, in(sideNames[side]+" side", err)
			}
		}
		if key[Left], key[Right], err = eval.Comparable(written[Left], written[Right]); err != nil {
			return keys, fmt.Errorf("keys %s and %s: %w", written[Left], written[Right], err)
		}
		n.alias(i, written, key)
		keys[Left], keys[Right] = append(keys[Left], key[Left]), append(keys[Right], key[Right])
	}
	return keys, nil
}

// bindPairs gives each key of Using once and first, in a type for both sides, and then the other columns.
func (j Join) bindPairs(b *binder, n *joinNode, sides [2]relation) (r relation, err error) {
	merged := make([]*eval.Expr, len(j.Using))
	for i, name := range j.Using {
		left, _ := sides[Left].scope.Find(name)
		right, _ := sides[Right].scope.Find(name)
		common := eval.Common(left.Type, right.Type)
		values := [2]*eval.Expr{eval.Widen(eval.Ref(left), common), eval.Widen(eval.Ref(right), common)}
		switch j.Kind {
		case join.Full:
			if merged[i], err = eval.Coalesce(values[:]...); err != nil {
				return r, err
			}
		case join.Right:
			merged[i], values[Left] = values[Right], nil
		default:
			merged[i], values[Right] = values[Left], nil
		}
		n.aliases[merged[i].Identity()] = alias{i, values}
	}
	output, columns := b.extendColumns(n, n.columns, merged)
	for i, name := range j.Using {
		columns[i].Name = name
	}
	for side, input := range sides {
		for _, c := range input.scope.Columns() {
			c.Nullable = c.Nullable || !n.filterable(side)
			if !slices.Contains(j.Using, c.Name) {
				columns = append(columns, c)
			}
		}
	}
	r.node = output
	if r.scope, err = eval.NewScope(columns); err != nil {
		return r, err
	}
	n.residual, err = b.conditions(j.Where, r.scope)
	if p, ok := output.(*projectNode); ok {
		for i, e := range n.residual {
			n.residual[i] = p.inline(e)
		}
	}
	return r, err
}

// bindTest gives the left columns. A name that both sides have is a fault only if Where uses it.
func (j Join) bindTest(b *binder, n *joinNode, sides [2]relation) (r relation, err error) {
	left, right := sides[Left].scope, sides[Right].scope
	both, ambiguous := slices.Clone(left.Columns()), map[int]string{}
	for i, c := range both {
		if right.Has(c.Name) && !slices.Contains(j.Using, c.Name) {
			both[i] = b.newColumn(c.Field)
			ambiguous[both[i].ID] = c.Name
		}
	}
	both = append(both, slices.DeleteFunc(slices.Clone(right.Columns()), func(c eval.Column) bool { return left.Has(c.Name) })...)
	scope, _ := eval.NewScope(both) // no name is there twice
	if n.residual, err = b.conditions(j.Where, scope); err != nil {
		return r, err
	}
	for _, e := range n.residual {
		e.Columns(func(id int) {
			if name, ok := ambiguous[id]; ok {
				err = in("Where", fmt.Errorf("both sides have a column %q; rename one, with Rename or As", name))
			}
		})
	}
	r.node = n
	if err == nil {
		r.scope, err = eval.NewScope(slices.Concat(left.Columns(), n.mark))
	}
	return r, err
}
