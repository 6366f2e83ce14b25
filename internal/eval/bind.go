package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
)

// The limits on expressions. A chain of and, or of or, counts as one level.
const (
	MaxDepth = 2000
	MaxNodes = 1 << 20 // in one plan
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
	if b.nodes++; b.nodes > MaxNodes {
		return fmt.Errorf("the expressions have more than %d nodes", MaxNodes)
	}
	return nil
}

func (b *Binder) bind(n *ast.Node, scope *Scope, depth int) (*Expr, error) {
	switch err := b.count(); {
	case err != nil:
		return nil, err
	case depth > MaxDepth:
		return nil, fmt.Errorf("an expression is nested more than %d deep", MaxDepth)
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
	if e.Size > MaxNodes {
		return nil, fmt.Errorf("an expression has more than %d nodes", MaxNodes)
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

func (b *Binder) param(n *ast.Node) (*Expr, error) {
	if n.Type == nil || batch.IsOpaque(n.Type) {
		return nil, fmt.Errorf("parameter %q cannot have the type %v", n.Text, n.Type)
	}
	if err := checkType(n.Type); err != nil {
		return nil, fmt.Errorf("parameter %q: %w", n.Text, err)
	}
	if earlier, ok := b.Params[n.Text]; ok && !batch.SameType(earlier, n.Type) {
		return nil, fmt.Errorf("parameter %q has two types, %s and %s", n.Text, earlier, n.Type)
	}
	if b.Params == nil {
		b.Params = map[string]arrow.DataType{}
	}
	b.Params[n.Text] = n.Type
	return (&Expr{Type: n.Type, op: ast.Param, detail: n.Text, leaf: n, deferred: true}).seal(), nil
}

// A Scope is the columns that an expression can name.
type Scope struct {
	columns []Column
	byName  map[string]int
}

// NewScope returns a scope, or an error if two columns have one name.
func NewScope(columns []Column) (*Scope, error) {
	s := &Scope{columns, make(map[string]int, len(columns))}
	for i, c := range columns {
		if _, taken := s.byName[c.Name]; taken {
			return nil, fmt.Errorf("two columns are named %q; rename one, with Rename or As", c.Name)
		}
		s.byName[c.Name] = i
	}
	return s, nil
}

// Columns returns the columns, in order.
func (s *Scope) Columns() []Column { return s.columns }

// Has reports whether a column has that name.
func (s *Scope) Has(name string) bool {
	_, ok := s.byName[name]
	return ok
}

// Find returns the column of that name, or an error that suggests the nearest one.
func (s *Scope) Find(name string) (Column, error) {
	if i, ok := s.byName[name]; ok {
		return s.columns[i], nil
	}
	if len(s.columns) == 0 {
		return Column{}, fmt.Errorf("no column %q: the input has none", name)
	}
	fold := func(name string) string { return strings.ToLower(name[:min(len(name), 100)]) }
	distance := func(c Column) int { return levenshtein.ComputeDistance(fold(name), fold(c.Name)) }
	nearest := slices.MinFunc(s.columns, func(a, b Column) int { return distance(a) - distance(b) })
	return Column{}, fmt.Errorf("no column %q; did you mean %q?", name, nearest.Name)
}
