package native

import (
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

type maybe[T any] = struct {
	Value T
	Valid bool
}

// NullOf returns the codec of a value that may be NULL.
func NullOf[N ~maybe[T], T any]() Codec[N] {
	inner := CodecOf[T]()
	c := Codec[N]{inner.Type, func(t arrow.DataType) port[N] { return &nulls[N, T]{inner: inner.open(t)} }}
	if c.Nullable = true; !c.usable {
		c.goType = reflect.TypeFor[N]()
	}
	return c
}

// nulls is a port that lets nothing through from under a NULL, in either direction.
type nulls[N ~maybe[T], T any] struct {
	buffer[N]
	inner port[T]
}

func (p *nulls[N, T]) read(v *batch.Vector, from, n int) []N {
	values := p.room(v, from, n)
	for i, value := range p.inner.read(v, from, n) {
		if values[i] = (N{value, true}); v.IsNull(from + i) {
			values[i] = N{}
		}
	}
	return values
}

func (p *nulls[N, T]) start(out *batch.Vector, n int) {
	p.inner.start(out, n)
	out.MakeValid().Fill(n)
}

func (p *nulls[N, T]) commit(out *batch.Vector, from int, values []N) error {
	bare := p.inner.room(out, from, len(values))
	for i, value := range values {
		m := maybe[T](value)
		if !m.Valid {
			m = maybe[T]{}
			out.Valid.Unset(from + i)
		}
		bare[i] = m.Value
	}
	err := p.inner.commit(out, from, bare)
	if from+len(values) == out.Len {
		out.SettleValid()
	}
	return err
}
