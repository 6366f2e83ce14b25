package group

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/kernels"
)

// A joinResult is the [colops.Source] of the groups of a [Join] that have ids.
type joinResult struct {
	*Result
	spec *Join
	op   *join.Hash
}

// NewReader implements [colops.Source].
func (j *joinResult) NewReader(_ *colops.Worker, next colops.Stage) (colops.Reader, error) {
	arena, calls := j.meter.Arena, len(j.calls)+len(j.spec.Build.calls)
	r := &joinReader{
		joinResult: j, reader: reader{result: j.Result, stage: next, vectors: batch.NewVectors(arena, calls), out: batch.New(arena, len(j.op.Output)+calls)},
		arena: arena, keys: batch.NewVectors(arena, 1), built: j.spec.Build.newAdder(j.query, j.meter, j.op.Carries(join.Build)),
		rows: builtRows{op: j.op, id: j.spec.ID, arena: arena, out: batch.New(arena, len(j.op.Output))},
	}
	if j.partial {
		r.stage = j.spec.Output(j.meter).Start(&visitStage{columns: colops.FirstColumns(j.spec.Plain.keys), visit: r.absorbChunk})
	}
	return r, nil
}

type joinReader struct {
	*joinResult
	reader
	arena *batch.Arena
	keys  []*batch.Vector

	built *adder // its groups are the build side's states of one batch of ids
	rows  builtRows

	batchFrom int // the batch's first group

	live, first      []int32 // the batch's groups that have rows, and a build row of each
	counts, repeats  []int64 // the probe rows of each group, and its build rows, or nil if each has one
	probed, composed []int32
}

func (r *joinReader) Close() { r.reader.Close() }

func (r *joinReader) Run() error { return r.query.PushAll(r.stage, r.nextBatch) }

func (r *joinReader) nextBatch() (*batch.Batch, error) {
	g, from, n, err := r.advance()
	if n == 0 {
		return nil, err
	}
	if err := g.loadKeys(r.keys, from, n, batch.Selection{}); err != nil {
		return nil, err
	}
	ids := r.keys[0].Codes()
	r.count(g.states, from, ids)
	if r.out.Reset(r, len(r.live)); r.out.Len == 0 {
		return r.out, nil
	}

	if carries := r.op.Carries(join.Build); carries || len(r.built.calls) > 0 {
		if err := r.aggregateBuilt(ids); err != nil {
			return nil, err
		}
		if carries {
			copy(batch.Scratch(r.arena, &r.repeats, n), r.built.rowCounts())
		}
		err = r.built.repeat(r.built.local.states, 0, r.counts)
	}
	if err == nil && r.spec.Repeats && r.repeats != nil {
		err = r.repeat(g.states, from, r.repeats)
	}
	if r.batchFrom = from; err != nil {
		return nil, err
	} else if r.partial { // a key may be an aggregate
		return r.out, r.finish(r.vectors, g.states, from, n, r.spec.Plain.calls...)
	}
	if err := r.finish(r.vectors, g.states, from, n); err != nil {
		return nil, err
	}
	return r.out, r.built.finish(r.vectors[len(r.calls):], r.built.local.states, 0, n)
}

// count finds the rows of each id on both sides, taking none for one.
func (r *joinReader) count(states *aggregate.States, from int, ids []int32) {
	n, table := len(ids), r.op.Table()
	live, all := batch.Scratch(r.arena, &r.live, n), batch.Scratch(r.arena, &r.counts, n)
	counts, alive := states.Column(r.states[len(r.states)-1]), 0
	for i, id := range ids {
		count := uint64(1)
		if r.spec.Counted {
			count = counts.Of(int32(from + i))[0]
		} else if !table.Unique() {
			count = uint64(len(table.Rows(id))) // some ids have no key
		}
		all[i], live[alive] = int64(max(count, 1)), int32(i)
		alive += int(min(count, 1))
	}
	r.live = live[:alive]
	first := batch.Scratch(r.arena, &r.first, alive)
	if kernels.Gather(first, ids, r.live); table.Unique() {
		return
	}
	kernels.Fill(batch.Scratch(r.arena, &r.repeats, n), 1)
	for i, id := range first {
		rows := table.Rows(id)
		first[i], r.repeats[r.live[i]] = rows[0], int64(len(rows))
	}
}

// aggregateBuilt adds the build rows of the live ids to fresh states.
func (r *joinReader) aggregateBuilt(ids []int32) error {
	table, limit := r.op.Table(), r.query.BatchRows
	if r.built.Reset(); table.Unique() {
		return r.built.Add(r.rows.of(r.live, r.first), len(ids))
	}
	groups, rows := batch.Scratch(r.arena, &r.rows.someGroups, limit)[:0], batch.Scratch(r.arena, &r.rows.someRows, limit)[:0]
	for i, group := range r.live {
		for all := table.Rows(ids[group]); len(all) > 0; {
			some := all[:min(len(all), limit-len(rows))]
			all, rows, groups = all[len(some):], append(rows, some...), groups[:len(rows)+len(some)]
			if kernels.Fill(groups[len(rows)-len(some):], group); len(rows) < limit && i < len(r.live)-1 {
				break
			}
			if err := r.built.Add(r.rows.of(groups, rows), len(ids)); err != nil {
				return err
			}
			groups, rows = groups[:0], rows[:0]
		}
	}
	return nil
}

func (r *joinReader) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	if column < len(r.op.Output) {
		return r.op.LoadBuild(dst, column, batch.Selection{Rows: r.first}.Then(sel, r.arena, &r.composed).Rows)
	}
	v := r.vectors[column-len(r.op.Output)]
	if len(r.live) < v.Len {
		sel = batch.Selection{Rows: r.live}.Then(sel, r.arena, &r.composed)
	}
	dst.Take(v, sel)
	return nil
}

// builtRows is a [batch.Loader] of build rows as joined ones, with a group for the id.
type builtRows struct {
	op    *join.Hash
	id    int
	arena *batch.Arena
	out   *batch.Batch

	groups, rows, someGroups, someRows, composed []int32
}

func (b *builtRows) of(groups, rows []int32) *batch.Batch {
	b.groups, b.rows = groups, rows
	b.out.Reset(b, len(rows))
	return b.out
}

func (b *builtRows) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	if column != b.id {
		return b.op.LoadBuild(dst, column, batch.Selection{Rows: b.rows}.Then(sel, b.arena, &b.composed).Rows)
	}
	groups := batch.Selection{Rows: b.groups}.Then(sel, b.arena, &b.composed).Rows
	copy(batch.Make[int32](dst, batch.Int32, len(groups)), groups)
	return nil
}
