package native

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/fault"
)

// A Function is a user's scalar function. Its address is its identity.
type Function struct {
	Signature
	// NewKernel returns one worker's kernel, for arguments that have been converted for the parameters.
	NewKernel func(args []arrow.DataType) Kernel
}

// A Kernel sets out to the results for n rows of flat vectors, in which only a Nullable parameter has NULLs.
// A panic becomes its error.
type Kernel func(out *batch.Vector, args []*batch.Vector, n int) error

// A filler computes the results of a piece.
type filler[R any] func(out []R, args []*batch.Vector, from int) error

// Function1 returns the function that a loop computes.
func Function1[A, R any](d Declaration, a Codec[A], r Codec[R], loop func([]R, []A) error) *Function {
	return newFunction(d.sign(r.Type, a.Type), r, func(types []arrow.DataType) filler[R] {
		as := a.open(types[0])
		return func(out []R, args []*batch.Vector, from int) error {
			return loop(out, as.read(args[0], from, len(out)))
		}
	})
}

// Function2 is like [Function1].
func Function2[A, B, R any](d Declaration, a Codec[A], b Codec[B], r Codec[R], loop func([]R, []A, []B) error) *Function {
	return newFunction(d.sign(r.Type, a.Type, b.Type), r, func(types []arrow.DataType) filler[R] {
		as, bs := a.open(types[0]), b.open(types[1])
		return func(out []R, args []*batch.Vector, from int) error {
			return loop(out, as.read(args[0], from, len(out)), bs.read(args[1], from, len(out)))
		}
	})
}

// Function3 is like [Function1].
func Function3[A, B, C, R any](d Declaration, a Codec[A], b Codec[B], c Codec[C], r Codec[R], loop func([]R, []A, []B, []C) error) *Function {
	return newFunction(d.sign(r.Type, a.Type, b.Type, c.Type), r, func(types []arrow.DataType) filler[R] {
		as, bs, cs := a.open(types[0]), b.open(types[1]), c.open(types[2])
		return func(out []R, args []*batch.Vector, from int) error {
			return loop(out, as.read(args[0], from, len(out)), bs.read(args[1], from, len(out)), cs.read(args[2], from, len(out)))
		}
	})
}

func newFunction[R any](s Signature, r Codec[R], newFiller func([]arrow.DataType) filler[R]) *Function {
	return &Function{s, func(types []arrow.DataType) Kernel {
		results, fill := r.open(s.Result.Arrow), newFiller(types)
		return func(out *batch.Vector, args []*batch.Vector, n int) error {
			return write(results, out, args, n, pieceRows, fill)
		}
	}}
}

// write sets out to n results, a piece at a time. A panic becomes its error.
func write[R any](results port[R], out *batch.Vector, args []*batch.Vector, n, most int, fill filler[R]) (err error) {
	results.start(out, n)
	fault.Guard(&err, nil, func() error {
		return inPieces(args, n, most, func(from, n int) error {
			room := results.room(out, from, n)
			if err := fill(room, args, from); err != nil {
				return err
			}
			return results.commit(out, from, room)
		})
	})
	return err
}
