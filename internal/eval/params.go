package eval

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
)

// param binds a use of expr.Param, and notes its type.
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

// Params holds the values of one run's parameters.
type Params map[string]*scalar

// Set gives a parameter of the given type the value of a literal.
func (p Params) Set(name string, t arrow.DataType, value *ast.Node) error {
	if value == nil {
		return fmt.Errorf("parameter %q is bound to the zero Expr", name)
	}
	given, err := scalarOf(value)
	if err != nil {
		return fmt.Errorf("parameter %q: %w", name, err)
	}
	if IsFloat(given.typ) && t.ID() == arrow.FLOAT32 && math.Abs(given.float) <= math.MaxFloat32 {
		given.float = float64(float32(given.float)) // as Go rounds a constant such as 0.1
	}
	converted, ok := given.as(t)
	if !ok {
		return fmt.Errorf("parameter %q has the type %s, which does not hold %s", name, t, value)
	}
	p[name] = &converted
	return nil
}
