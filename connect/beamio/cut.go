package beamio

import (
	"errors"
	"fmt"
	"math"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/plan"
)

const (
	// maxStages limits the stages of a query.
	maxStages = 1000
	// smallRows is the most rows of a limit that count as small.
	smallRows = 1 << 16

	allRows = math.MaxInt64
)

// A cutter cuts a valid plan into stages. Its first error sticks.
type cutter struct {
	shards    int
	shared    map[*plan.Shared]fragment
	stages    []*stage
	exchanges int
	err       error
}

func (c *cutter) graph(root plan.Step) (*graph, error) {
	f := c.cut(root, allRows)
	g := &graph{result: c.send(f, &exchange{kind: elements}), small: f.small}
	if c.err != nil {
		return nil, c.err
	}
	g.result.name, g.result.fields, g.stages = "the result", colops.FirstColumns(g.result.schema.NumFields()), c.stages
	return g, g.bind()
}

func (c *cutter) fail(err error) fragment {
	if c.err == nil {
		if c.err = err; !errors.Is(err, volley.ErrInvalidPlan) {
			c.err = fmt.Errorf("%w: %w", volley.ErrInvalidPlan, err)
		}
	}
	return fragment{}
}

// cut returns the fragment of a step, of which only so many first rows are wanted.
func (c *cutter) cut(step plan.Step, wanted int64) fragment {
	if c.err != nil {
		return fragment{}
	}
	switch s := step.(type) {
	case plan.From:
		if x, ok := s.Source.(*exchange); ok {
			return reading(x)
		}
		return c.fail(fmt.Errorf("the source %q is not one of the query's tables; give it with Create or ReadParquet", s.Source.Info().Name))
	case plan.Filter:
		return c.cut(s.Input, allRows).then(s)
	case plan.Select:
		return c.cut(s.Input, wanted).then(s)
	case plan.With:
		return c.cut(s.Input, wanted).then(s)
	case plan.Rename:
		return c.cut(s.Input, wanted).then(s)
	case plan.Drop:
		return c.cut(s.Input, wanted).then(s)
	case smallHint:
		f := c.cut(s.Step, wanted)
		f.small = true
		return f
	case plan.Union:
		return c.union(s)
	case *plan.Shared:
		return c.share(s)
	case plan.Join:
		return c.join(s)
	case plan.Aggregate:
		return c.aggregate(s)
	case plan.Distinct:
		return c.distinct(s)
	case plan.TopN:
		return c.topN(s)
	case plan.Sort:
		return c.sort(s, wanted)
	case plan.Limit:
		return c.limit(s, wanted)
	case plan.Merge:
		return c.fail(errors.New("a pipeline keeps no order, and Merge and Latest need sorted inputs; use Union, and Sort or TopN"))
	}
	return c.fail(fmt.Errorf("a step of the type %T cannot run in a pipeline", step))
}

// withSchema gives an exchange the columns of a fragment, unless it has its own, and returns it.
func (c *cutter) withSchema(f fragment, x *exchange) *exchange {
	if c.err == nil && x.schema == nil {
		if p, err := plan.New(f.whole, 0); err != nil {
			c.fail(err)
		} else {
			x.schema, x.small = p.Schema, f.small
		}
	}
	return x
}

// send ends a fragment's branches in an exchange.
func (c *cutter) send(f fragment, x *exchange) *exchange {
	c.exchanges++
	x.number, x.name = c.exchanges, fmt.Sprint("#", c.exchanges)
	for _, b := range f.branches {
		c.stages = append(c.stages, &stage{branch: b, to: x})
	}
	if len(c.stages) > maxStages {
		c.fail(fmt.Errorf("the plan has more than %d stages", maxStages))
	}
	return c.withSchema(f, x)
}

// shardsFor returns how many shards suit some rows that have so many keys.
func (c *cutter) shardsFor(small bool, keys int) int {
	if small || keys == 0 {
		return 1
	}
	return c.shards
}

// shuffle brings rows with equal keys to one task, and so all rows if there are no keys.
func (c *cutter) shuffle(f fragment, keys []string) fragment {
	return reading(c.send(f, &exchange{kind: shuffled, keys: keys, shards: c.shardsFor(f.small, len(keys))}))
}

// names returns those of a fragment's columns.
func (c *cutter) names(f fragment) []string {
	if x := c.withSchema(f, &exchange{}); c.err == nil {
		return namesOf(x.schema)
	}
	return nil
}

// union moves no rows: what follows is done in the branches of every input.
func (c *cutter) union(s plan.Union) fragment {
	union, whole := fragment{small: true}, plan.Union{}
	var columns plan.Select
	for i, input := range s.Inputs {
		f := c.cut(input, allRows)
		if i == 0 {
			columns.Columns = columnsNamed(c.names(f))
		}
		union.branches, union.small = append(union.branches, f.then(columns).branches...), union.small && f.small
		whole.Inputs = append(whole.Inputs, f.whole)
	}
	union.whole = whole
	return union
}

// share ends a fragment in a collection, which every use reads.
func (c *cutter) share(s *plan.Shared) fragment {
	if _, done := c.shared[s]; !done {
		input := c.cut(s.Input, allRows)
		f := reading(c.send(input, &exchange{kind: elements}))
		f.sorted = input.sorted
		c.shared[s] = f
	}
	return c.shared[s]
}
