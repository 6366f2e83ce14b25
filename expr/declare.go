package expr

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/native"
)

// A Null is a value that may be NULL, as the zero Null is. A function of your own that takes one is
// called for NULL too, and a function or an aggregate that returns one can give NULL.
type Null[T any] struct {
	Value T
	Valid bool // it is not NULL
}

// NotNull returns a value as a [Null].
func NotNull[T any](value T) Null[T] { return Null[T]{value, true} }

func (Null[T]) codec() native.Codec[Null[T]] { return native.NullOf[Null[T], T]() }

// codecOf asks a Null for its codec, since only its methods know the type inside it.
func codecOf[T any]() native.Codec[T] {
	if null, ok := any(*new(T)).(interface{ codec() native.Codec[T] }); ok {
		return null.codec()
	}
	return native.CodecOf[T]()
}

// A FuncOption says more of a function or an aggregate of your own than its Go types do.
type FuncOption struct{ apply func(*native.Declaration) }

// Takes gives the Arrow type that each argument is converted to, or nil for the usual one. A decimal128.Num needs
// that, since it is only digits. A time.Time may be given a timestamp type. An int64 that is given a timestamp
// or a duration type holds its ticks.
func Takes(types ...arrow.DataType) FuncOption {
	types = slices.Clone(types)
	return FuncOption{func(d *native.Declaration) { d.Takes = types }}
}

// Returns is like [Takes], for the result. Without it, a time.Time gives microseconds in UTC.
func Returns(t arrow.DataType) FuncOption {
	return FuncOption{func(d *native.Declaration) { d.Returns = t }}
}

// NeverFails promises that a scalar function may be called on any value. Conditions that use it may then be
// reordered, moved below joins, and tested on partitions and dictionaries to skip files and row groups.
func NeverFails() FuncOption {
	return FuncOption{func(d *native.Declaration) { d.NeverFails = true }}
}

// StateVersion numbers the meaning of an aggregate's state, from 0. States that were stored
// under another name, version or layout of fields are refused.
func StateVersion(version uint32) FuncOption {
	return FuncOption{func(d *native.Declaration) { d.Version = version }}
}

func declare(name string, opts []FuncOption, funcs ...any) native.Declaration {
	d := native.Declaration{Name: name, Funcs: funcs}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&d)
		}
	}
	return d
}
