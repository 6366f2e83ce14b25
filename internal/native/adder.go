package native

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/govalue"
)

// An Add1 adds rows of one argument to a state. It has one of its functions.
type Add1[S, A any] struct {
	Row    func(*S, A)
	Slices func(*S, []A)
}

// An Add2 is like [Add1], for two arguments.
type Add2[S, A, B any] struct {
	Row    func(*S, A, B)
	Slices func(*S, []A, []B)
}

// Aggregate1 returns an aggregate of one argument.
func Aggregate1[A, S, R any](d Declaration, a Codec[A], add Add1[S, A], f Fold[S, R]) *Aggregate {
	return newAggregate(d.sign(f.Result.Type, a.Type), add.Row == nil, f, func(types []arrow.DataType) adder[S] {
		return &adder1[S, A]{Add1: add, as: a.open(types[0])}
	})
}

// Aggregate2 returns an aggregate of two arguments.
func Aggregate2[A, B, S, R any](d Declaration, a Codec[A], b Codec[B], add Add2[S, A, B], f Fold[S, R]) *Aggregate {
	return newAggregate(d.sign(f.Result.Type, a.Type, b.Type), add.Row == nil, f, func(types []arrow.DataType) adder[S] {
		return &adder2[S, A, B]{Add2: add, as: a.open(types[0]), bs: b.open(types[1])}
	})
}

type adder1[S, A any] struct {
	Add1[S, A]
	as port[A]
	a  []A
}

func (p *adder1[S, A]) load(args []*batch.Vector, from, n int) { p.a = p.as.read(args[0], from, n) }

func (p *adder1[S, A]) add(state *S, from, to int) {
	if p.Row == nil {
		p.Slices(state, p.a[from:to:to])
		return
	}
	for _, a := range p.a[from:to] {
		p.Row(state, a)
	}
}

func (p *adder1[S, A]) scatter(words []uint64, stride int, ids []int32) {
	add, a := p.Row, p.a[:len(ids)]
	for i := 0; i < len(ids); {
		at, to := int(ids[i])*stride, i+1
		if words[at] = 1; add != nil {
			add(govalue.At[S](&words[at+1]), a[i])
		} else {
			to = RunEnd(ids, i)
			p.Slices(govalue.At[S](&words[at+1]), a[i:to:to])
		}
		i = to
	}
}

type adder2[S, A, B any] struct {
	Add2[S, A, B]
	as port[A]
	bs port[B]
	a  []A
	b  []B
}

func (p *adder2[S, A, B]) load(args []*batch.Vector, from, n int) {
	p.a, p.b = p.as.read(args[0], from, n), p.bs.read(args[1], from, n)
}

func (p *adder2[S, A, B]) add(state *S, from, to int) {
	if p.Row == nil {
		p.Slices(state, p.a[from:to:to], p.b[from:to:to])
		return
	}
	for i := from; i < to; i++ {
		p.Row(state, p.a[i], p.b[i])
	}
}

func (p *adder2[S, A, B]) scatter(words []uint64, stride int, ids []int32) {
	add, a, b := p.Row, p.a[:len(ids)], p.b[:len(ids)]
	for i := 0; i < len(ids); {
		at, to := int(ids[i])*stride, i+1
		if words[at] = 1; add != nil {
			add(govalue.At[S](&words[at+1]), a[i], b[i])
		} else {
			to = RunEnd(ids, i)
			p.Slices(govalue.At[S](&words[at+1]), a[i:to:to], b[i:to:to])
		}
		i = to
	}
}
