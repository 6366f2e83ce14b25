package eval

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/ast"
)

// The limits on expressions. A chain of and, or of or, counts as one level.
const (
	maxDepth = 2000
	maxNodes = 1 << 20 // in one plan
)

// A Binder resolves the expressions of one plan.
type Binder struct {
	Params map[string]arrow.DataType // those that it has met
	nodes  int
	bound  map[use]*Expr // so that a long list or a pattern is read once, however often it is used
}

type use struct {
	node  *ast.Node
	scope *Scope
}

// Bind resolves an expression over the given columns.
func (b *Binder) Bind(n *ast.Node, scope *Scope) (*Expr, error) { return b.bind(n, scope, 1) }

// Condition is like Bind, for an expression that must be boolean.
func (b *Binder) Condition(n *ast.Node, scope *Scope) (*Expr, error) {
	e, err := b.Bind(n, scope)
	if err != nil {
		return nil, err
	}
	return asBool(e)
}

func (b *Binder) count() error {
	if b.nodes++; b.nodes > maxNodes {
		return fmt.Errorf("the expressions have more than %d nodes", maxNodes)
	}
	return nil
}

func (b *Binder) bind(n *ast.Node, scope *Scope, depth int) (*Expr, error) {
	switch err := b.count(); {
	case err != nil:
		return nil, err
	case depth > maxDepth:
		return nil, fmt.Errorf("an expression is nested more than %d deep", maxDepth)
	case n == nil:
		return nil, errors.New("an expression is the zero Expr")
	}
	switch n.Op {
	case ast.Column:
		c, err := scope.Find(n.Text)
		return Ref(c), err
	case ast.Literal, ast.Date, ast.Decimal:
		value, err := scalarOf(n)
		return literal(value, n), err
	case ast.Param:
		return b.param(n)
	}
	operands, err := b.operands(n)
	if err != nil {
		return nil, err
	}
	args := make([]*Expr, len(operands))
	for i, operand := range operands {
		if args[i], err = b.bind(operand, scope, depth+1); err != nil {
			return nil, err
		}
	}
	e := b.bound[use{n, scope}]
	if e != nil {
		return e, nil
	}
	if form, ok := forms[n.Op]; ok {
		e, err = form(n, args)
	} else {
		e, err = functions[n.Op](n.Op, args)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ast.Printable(n.String()), err)
	}
	if e.Size > maxNodes {
		return nil, fmt.Errorf("an expression has more than %d nodes", maxNodes)
	}
	if b.bound == nil {
		b.bound = map[use]*Expr{}
	}
	e = fold(e)
	b.bound[use{n, scope}] = e
	return e, nil
}

// operands returns a node's arguments, with a chain of and, or of or, laid flat.
func (b *Binder) operands(n *ast.Node) ([]*ast.Node, error) {
	if n.Op != "and" && n.Op != "or" {
		return n.Args, nil
	}
	var flat []*ast.Node
	for stack := []*ast.Node{n}; len(stack) > 0; {
		top := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; top == nil || top.Op != n.Op {
			flat = append(flat, top)
		} else if err := b.count(); err != nil {
			return nil, err
		} else {
			stack = append(stack, top.Args...)
		}
	}
	slices.Reverse(flat)
	return flat, nil
}
