package beamio

import (
	"slices"

	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/internal/plan"
)

// join gives a small side to every task of the other if it can, and else shuffles both.
func (c *cutter) join(s plan.Join) fragment {
	var inputs [2]fragment
	var sides [2]*exchange
	for i := range inputs {
		inputs[i] = c.cut(s.Inputs[i], allRows)
		sides[i] = c.withSchema(inputs[i], &exchange{})
	}
	if c.err != nil {
		return fragment{}
	}
	s.Inputs = [2]plan.Step{sides[plan.Left].standIn(), sides[plan.Right].standIn()}
	for i, x := range sides {
		var err error
		if x.keys, err = (plan.Keyed{Join: s, Side: i}).Keys(); err != nil {
			return c.fail(err)
		}
	}
	left, right := inputs[plan.Left].small, inputs[plan.Right].small
	small := left && (!s.Kind.Pairs() || right && len(sides[plan.Left].keys) > 0)

	// A task sees only some rows of the large side, and so cannot tell that a row of the small one has no match.
	var f fragment
	switch {
	case right && s.Kind != join.Right && s.Kind != join.Full:
		f = c.broadcast(s, inputs, sides[plan.Right], plan.Right)
	case left && (s.Kind == join.Inner || s.Kind == join.Cross || s.Kind == join.Right):
		f = c.broadcast(s, inputs, sides[plan.Left], plan.Left)
	default:
		f = c.partition(s, inputs, sides)
	}
	f.small, f.sorted = small, false
	return f
}

// broadcast sends the small input to x, a side input, and joins it where the other's rows are.
func (c *cutter) broadcast(s plan.Join, inputs [2]fragment, x *exchange, small int) fragment {
	x.kind, x.fields = side, colops.FirstColumns(x.schema.NumFields())
	if x.keys = slices.Compact(slices.Sorted(slices.Values(x.keys))); slices.ContainsFunc(x.keys, func(key string) bool { return !x.schema.HasField(key) }) {
		x.keys = nil // an index is by plain columns
	}
	c.send(inputs[small], x)
	return inputs[1-small].extend(func(large plan.Step, read reader) plan.Step {
		return withInput(withInput(s, small, read(x)), 1-small, large)
	}, x)
}

// partition shuffles both inputs by their keys, and joins each shard.
func (c *cutter) partition(s plan.Join, inputs [2]fragment, sides [2]*exchange) fragment {
	shards := c.shardsFor(inputs[plan.Left].small && inputs[plan.Right].small, len(sides[plan.Left].keys))
	// A NULL on one side of these bears on rows of any key on the other. With a Where, each left row has its own list.
	seesNulls := s.Kind == join.NotIn || s.Kind == join.In && s.Mark != nil
	if seesNulls && len(s.Where) > 0 {
		shards = 1
	}
	for i, x := range sides {
		x.kind, x.shards, x.witnesses = shuffled, shards, seesNulls && i == plan.Right
		x.addKeys = func(input plan.Step) plan.Step { return plan.Keyed{Join: withInput(s, i, input), Side: i} }
		c.send(inputs[i], x)
	}
	step := func(read reader) plan.Step {
		return withInput(withInput(s, plan.Left, read(sides[plan.Left])), plan.Right, read(sides[plan.Right]))
	}
	return fragment{whole: s, branches: []branch{{main: sides[:], step: step}}, single: shards == 1}
}

func withInput(s plan.Join, side int, input plan.Step) plan.Join {
	s.Inputs[side] = input
	return s
}
