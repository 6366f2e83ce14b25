package beamio

import (
	"errors"

	"github.com/volley-arrow/volley/internal/colops/order"
	"github.com/volley-arrow/volley/internal/plan"
)

// This file cuts the steps that each task does on its own rows first, so that fewer are shuffled.

// reduce does a first step in each task, and a last one once rows with equal keys have met.
func (c *cutter) reduce(f fragment, first plan.Step, keys []string, last plan.Step) fragment {
	if !f.single {
		f = c.shuffle(f.then(first), keys)
	}
	return f.then(last)
}

func (c *cutter) aggregate(s plan.Aggregate) fragment {
	f := c.cut(s.Input, allRows)
	if f.sorted = false; !f.single {
		partial := s
		partial.ToStates = true
		f = f.then(partial)
		keys := c.names(f)
		if c.err != nil {
			return fragment{}
		}
		keys = keys[:len(s.Keys)]
		f, s.Keys, s.FromStates = c.shuffle(f, keys), columnsNamed(keys), true
	}
	f.small = f.small || len(s.Keys) == 0
	return f.then(s)
}

func (c *cutter) distinct(s plan.Distinct) fragment {
	f := c.cut(s.Input, allRows)
	f.sorted = false
	return c.reduce(f, s, c.names(f), s)
}

// topN relies on a row's rank among some rows being no worse than that among all.
func (c *cutter) topN(s plan.TopN) fragment {
	unranked := s
	unranked.As = ""
	f := c.reduce(c.cut(s.Input, allRows), unranked, s.Per, s)
	f.sorted = len(s.Per) == 0
	f.small = f.small || f.sorted && s.Rank == order.RowNumber && s.N <= smallRows
	return f
}

func (c *cutter) sort(s plan.Sort, wanted int64) fragment {
	f := c.cut(s.Input, allRows)
	if !f.single {
		if wanted != allRows {
			f = f.then(s).then(plan.Limit{Count: wanted})
		}
		f = c.shuffle(f, nil)
	}
	f.sorted = true
	return f.then(s)
}

func (c *cutter) limit(s plan.Limit, wanted int64) fragment {
	wanted = s.Skip + min(s.Count, wanted, allRows-s.Skip)
	f := c.cut(s.Input, wanted)
	if f.sorted && !f.single {
		return c.fail(errors.New("a Limit or Offset relies on the order of a Shared plan, and a pipeline keeps no order; sort after Shared"))
	}
	f = c.reduce(f, plan.Limit{Count: wanted}, nil, s)
	f.small = f.small || s.Count <= smallRows
	return f
}
