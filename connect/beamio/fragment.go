package beamio

import (
	"slices"

	"github.com/volley-arrow/volley/internal/plan"
)

// A fragment is the rows of a step, as the union of what the tasks of some branches give.
type fragment struct {
	whole    plan.Step // gives the same columns
	branches []branch
	small    bool // they fit a worker
	single   bool // one task has them all, in the order that one engine would
	sorted   bool // the plan has put them in order, which is lost unless they are single
}

// reading returns the fragment that starts at an exchange.
func reading(x *exchange) fragment {
	return fragment{
		whole:    x.standIn(),
		branches: []branch{{main: []*exchange{x}, step: func(read reader) plan.Step { return read(x) }}},
		small:    x.small,
		single:   x.kind == shuffled && x.shards == 1,
	}
}

// then has each task go on with a step, in place of that step's own input.
func (f fragment) then(step plan.Step) fragment {
	return f.extend(func(input plan.Step, _ reader) plan.Step { return over(step, input) })
}

// extend has each task go on with something that may also read side inputs.
func (f fragment) extend(next func(plan.Step, reader) plan.Step, sides ...*exchange) fragment {
	f.whole, f.branches = next(f.whole, (*exchange).standIn), slices.Clone(f.branches)
	for i, b := range f.branches {
		f.branches[i].sides = slices.Concat(b.sides, sides)
		f.branches[i].step = func(read reader) plan.Step { return next(b.step(read), read) }
	}
	return f
}

// over returns a step of one input, with another input.
func over(step, input plan.Step) plan.Step {
	switch s := step.(type) {
	case plan.Filter:
		s.Input = input
		return s
	case plan.Select:
		s.Input = input
		return s
	case plan.With:
		s.Input = input
		return s
	case plan.Rename:
		s.Input = input
		return s
	case plan.Drop:
		s.Input = input
		return s
	case plan.Aggregate:
		s.Input = input
		return s
	case plan.Distinct:
		s.Input = input
		return s
	case plan.TopN:
		s.Input = input
		return s
	case plan.Sort:
		s.Input = input
		return s
	}
	s := step.(plan.Limit)
	s.Input = input
	return s
}
