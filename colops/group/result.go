package group

import (
	"context"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/colops"
)

// A Result is the [colops.Source] of an aggregation's groups: their keys, and then their aggregates.
type Result struct {
	*Hash
	Ascended bool   // the keys came in order, and needed no table
	parts    []span // that no morsel has
}

func (r *Result) morselRows() int { return 8 * r.query.BatchRows }

// Groups returns the number of groups that are left.
func (r *Result) Groups() int {
	total := 0
	for _, p := range r.parts {
		total += p.to - p.from
	}
	return total
}

// Partitioned reports whether the groups were too many for the workers' own tables.
func (r *Result) Partitioned() bool { return r.shared != nil }

// Workers returns how many workers the groups can keep busy.
func (r *Result) Workers() int { return 1 + r.Groups()/r.morselRows() }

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

type reader struct {
	result   *Result
	stage    colops.Stage
	groups   *groups
	from, to int
	vectors  batch.Vectors
	out      *batch.Batch
}

func (r *reader) Claim(context.Context) (bool, error) {
	all := r.result
	for ; len(all.parts) > 0; all.parts = all.parts[1:] {
		if p := &all.parts[0]; p.from < p.to {
			r.groups, r.from, r.to = p.groups, p.from, min(p.from+all.morselRows(), p.to)
			p.from = r.to
			return true, nil
		}
	}
	return false, nil
}

func (r *reader) Run() error { return r.result.query.PushAll(r.stage, r.next) }

func (r *reader) next() (*batch.Batch, error) {
	h, n := r.result.Hash, min(r.result.query.BatchRows, r.to-r.from)
	if n == 0 {
		return nil, nil
	}
	if err := r.groups.loadKeys(r.vectors[:h.keys], r.from, n, batch.Selection{}); err != nil {
		return nil, err
	}
	if err := h.finish(r.vectors[h.keys:], r.groups.states, r.from, n, nil); err != nil {
		return nil, err
	}
	r.from += n
	r.out.Reset(&r.vectors, n)
	return r.out, nil
}

func (*reader) Close() {}
