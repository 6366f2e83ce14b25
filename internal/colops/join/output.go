package join

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/kernels"
)

// An output is one worker's [batch.Loader] of joined rows.
type output struct {
	*Hash
	next  colops.Stage
	arena *batch.Arena
	out   *batch.Batch
	mark  *batch.Vector
	spare *batch.Vector
	joined
	n int

	composed, clamped []int32
	present           []uint64
}

// joined says what the rows of an output batch are made of.
type joined struct {
	in       *batch.Batch // nil if no row has a probe row
	probe    []int32      // rows of in; nil for all
	build    []int32      // nil if no row has a build row
	padded   bool         // some of those may be absent
	constant bool         // the first stands for all
	byKey    bool         // they are ids
}

func (h *Hash) newOutput(next colops.Stage) output {
	arena := h.meter.Arena
	return output{Hash: h, next: next, arena: arena, out: batch.New(arena, len(h.Output)), mark: batch.NewVector(arena), spare: batch.NewVector(arena)}
}

func (o *output) set(rows joined, n int) {
	o.joined, o.n = rows, n
	o.out.Reset(o, n)
}

func (o *output) emit(rows joined, n int) error {
	if n == 0 {
		return nil
	}
	o.set(rows, n)
	return o.next.Push(o.out)
}

// choose returns those of n rows that come out by themselves, or nil for all, and sets their marks.
// It changes the masks, of which doubted, the rows that a NULL might have matched, may be nil.
func (o *output) choose(lone Lone, matched, doubted kernels.Mask, n int) kernels.Mask {
	switch lone {
	case Matched:
		return matched
	case Unmatched:
		matched.Or(doubted)
		matched.Not(n)
		return matched
	}
	if copy(o.mark.MakeBits(n), matched); o.Negated {
		o.mark.Bits().Not(n)
	}
	if doubted != nil {
		doubted.Not(n)
		doubted.Or(matched)
		o.mark.Restrict(doubted)
	}
	return nil
}

func (o *output) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	switch c := o.Output[column]; {
	case c.From == Probe && o.in != nil:
		return o.in.Load(dst, c.Position, batch.Selection{Rows: o.probe}.Then(sel, o.arena, &o.composed))
	case c.From == Build && o.build != nil && o.table.Len() > 0:
		return o.loadBuild(dst, column, sel)
	case c.From == Mark && o.mark.Len > 0:
		dst.Take(o.mark, sel)
	case c.From == KeyID && o.byKey:
		ids := batch.Selection{Rows: o.build}.Then(sel, o.arena, &o.composed).Rows
		copy(batch.Make[int32](dst, batch.Int32, len(ids)), ids)
	default:
		dst.MakeNulls(c.Kind, sel.Count(o.n))
	}
	return nil
}

// Arrow implements [batch.ArrowLoader]: a probe row's columns need no copy while every row comes out once.
func (o *output) Arrow(column int) (arrow.ArrayData, int) {
	if c := o.Output[column]; c.From == Probe && o.in != nil && o.probe == nil {
		return o.in.Arrow(c.Position)
	}
	return nil, 0
}

func (o *output) loadBuild(dst *batch.Vector, column int, sel batch.Selection) error {
	if o.constant {
		err := o.LoadBuild(o.spare, column, o.build[:1])
		if err == nil {
			dst.Repeat(o.spare, sel.Count(o.n))
		}
		return err
	}
	rows := batch.Selection{Rows: o.build}.Then(sel, o.arena, &o.composed).Rows
	if !o.padded {
		return o.LoadBuild(dst, column, rows)
	}
	clamped := batch.Scratch(o.arena, &o.clamped, len(rows))
	for i, row := range rows {
		clamped[i] = max(row, 0)
	}
	if err := o.LoadBuild(dst, column, clamped); err != nil {
		return err
	}
	present := kernels.Mask(batch.Scratch(o.arena, &o.present, kernels.MaskWords(len(rows))))
	kernels.InRange(present, rows, 0, math.MaxInt32, nil)
	present.And(dst.Valid)
	copy(dst.MakeValid(), present)
	dst.SettleValid()
	return nil
}
