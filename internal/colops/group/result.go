package group

import (
	"context"
	"fmt"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/colops"
)

// A Result is the [colops.Source] of an aggregation's groups: their keys, and then their aggregates.
type Result struct {
	*Hash
	Ascended bool       // the keys came in order, and needed no table
	parts    []span     // that no morsel has
	spilled  []*spilled // likewise
	evicted  int        // how many of those there were
}

// morselGroups returns how many of some groups make a morsel: fewer if their states are large.
func (r *Result) morselGroups(g *groups) int {
	return max(int(int64(8*r.query.BatchRows)*int64(g.len())/int64(max(g.weight(), 1))), 1)
}

// Groups returns the number of groups in memory that are left.
func (r *Result) Groups() int {
	total := 0
	for _, p := range r.parts {
		total += p.to - p.from
	}
	return total
}

// Partitioned reports whether the groups were too many for the workers' own tables.
func (r *Result) Partitioned() bool { return r.shared != nil }

// Spilled says what went to disk, or nothing.
func (r *Result) Spilled() string {
	switch {
	case r.evicted > 0:
		return fmt.Sprintf("spilled %d of %d partitions of groups", r.evicted, hashtable.Partitions)
	case r.drained != nil:
		return "spilled the group's values"
	}
	return ""
}

// Workers returns how many workers the groups can keep busy.
func (r *Result) Workers() int {
	morsels := 0.0
	for _, p := range r.parts {
		morsels += float64(p.to-p.from) / float64(r.morselGroups(p.groups))
	}
	return 1 + int(morsels) + len(r.spilled)
}

// Open implements [colops.Source].
func (r *Result) Open(_ context.Context, workers int) (int, error) {
	return min(workers, r.Workers()), nil
}

// NewReader implements [colops.Source].
func (r *Result) NewReader(_ *colops.Worker, next colops.Stage) (colops.Reader, error) {
	width := r.keys + len(r.calls)
	return &reader{result: r, stage: next, vectors: batch.NewVectors(r.meter.Arena, width), out: batch.New(r.meter.Arena, width)}, nil
}

// Close implements [colops.Source].
func (*Result) Close() {}

// A reader's morsel is some groups in memory, or a spilled partition, which it aggregates by itself.
type reader struct {
	result  *Result
	stage   colops.Stage
	vectors batch.Vectors
	out     *batch.Batch

	groups          *groups
	first, from, to int
	pending         *spilled
	nested          []*Result // of spilled partitions, each of the one before
}

func (r *reader) Claim(context.Context) (bool, error) { return r.claim(r.result), nil }

func (r *reader) claim(all *Result) bool {
	for ; len(all.parts) > 0; all.parts = all.parts[1:] {
		if p := &all.parts[0]; p.from < p.to {
			r.groups, r.first, r.from, r.to = p.groups, p.from, p.from, min(p.from+all.morselGroups(p.groups), p.to)
			p.from = r.to
			return true
		}
	}
	if len(all.spilled) == 0 {
		return false
	}
	r.pending, all.spilled = all.spilled[0], all.spilled[1:]
	return true
}

// innermost returns the aggregation whose groups are being read.
func (r *reader) innermost() *Result {
	if len(r.nested) > 0 {
		return r.nested[len(r.nested)-1]
	}
	return r.result
}

// advance returns the morsel's next batch of groups, or none at its end. The batch before is no longer valid.
func (r *reader) advance() (g *groups, from, n int, err error) {
	for r.from == r.to {
		innermost := r.innermost()
		if r.groups != nil && innermost.evicted > 0 && r.groups.unread.Add(int64(r.first-r.to)) == 0 {
			r.groups.free() // to make room for the spilled ones
			innermost.giveBack()
		}
		switch r.groups = nil; {
		case r.pending != nil:
			nested, err := innermost.replay(innermost.Spec, r.pending)
			if err != nil {
				return nil, 0, 0, err
			}
			r.pending, r.nested = nil, append(r.nested, nested)
		case len(r.nested) == 0:
			return nil, 0, 0, nil
		case !r.claim(innermost):
			innermost.query.CloseMeter(innermost.meter)
			r.nested = r.nested[:len(r.nested)-1]
		}
	}
	n = min(r.result.query.BatchRows, r.to-r.from)
	r.from += n
	return r.groups, r.from - n, n, nil
}

func (r *reader) Run() error { return r.result.query.PushAll(r.stage, r.next) }

func (r *reader) next() (*batch.Batch, error) {
	h := r.result.Hash
	g, from, n, err := r.advance()
	if n == 0 {
		return nil, err
	}
	if err := g.loadKeys(r.vectors[:h.keys], from, n, batch.Selection{}); err != nil {
		return nil, err
	}
	if err := h.finish(r.vectors[h.keys:], g.states, from, n); err != nil {
		return nil, err
	}
	r.out.Reset(&r.vectors, n)
	return r.out, nil
}

func (r *reader) Close() {
	for _, nested := range r.nested {
		nested.query.CloseMeter(nested.meter)
	}
}
