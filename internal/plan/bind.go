package plan

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
)

// The limits on plans. A step that is used twice counts twice, unless it is shared.
const (
	maxSteps   = 100_000
	maxDepth   = 5_000
	maxColumns = 1 << 23 // summed over the steps
)

// A Step is a plan as written: an operation, with the steps that give its input.
type Step interface {
	bind(*binder) (relation, error)
}

// A relation is a bound step: a node, and the names that some of its columns go by.
type relation struct {
	node
	scope *eval.Scope
}

// A binder holds what the steps of one plan share.
type binder struct {
	eval.Binder
	without       colops.Shortcut
	shared        map[*Shared]*sharedNode
	sharedInOrder []*sharedNode // each after those that it uses

	lastColumn, steps, depth, columns int
}

func (b *binder) bind(step Step) (relation, error) {
	b.steps++
	b.depth++
	defer func() { b.depth-- }()
	switch {
	case step == nil:
		return relation{}, errors.New("a plan is the zero Plan; start with From")
	case b.steps > maxSteps:
		return relation{}, fmt.Errorf("the plan has more than %d steps", maxSteps)
	case b.depth > maxDepth:
		return relation{}, fmt.Errorf("the plan is more than %d steps deep", maxDepth)
	}
	r, err := step.bind(b)
	if err != nil {
		return relation{}, err
	}
	b.columns += len(r.scope.Columns())
	if b.columns > maxColumns {
		return relation{}, fmt.Errorf("the plan's steps have more than %d columns in all", maxColumns)
	}
	return r, nil
}

func (b *binder) bindAll(steps []Step) (inputs []relation, err error) {
	inputs = make([]relation, len(steps))
	for i := 0; i < len(steps) && err == nil; i++ {
		inputs[i], err = b.bind(steps[i])
	}
	return inputs, err
}

func (b *binder) newColumn(field arrow.Field) eval.Column {
	b.lastColumn++
	return eval.Column{ID: b.lastColumn, Field: field}
}

// named returns a relation whose columns go by the given names, or an error that names the step.
func named(step string, n node, columns []eval.Column) (relation, error) {
	scope, err := eval.NewScope(columns)
	return relation{n, scope}, in(step, err)
}

// in names the step in which an error is.
func in(step string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", step, err)
}
