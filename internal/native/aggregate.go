package native

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/govalue"
	"github.com/volley-arrow/volley/kernels"
)

// An Aggregate is a user's aggregate.
type Aggregate struct {
	Signature
	Shape
	Runs bool // it takes a group's rows in slices, and so likes them to come together
	// NewWorker returns one goroutine's way to its functions, for arguments that have been converted for the parameters.
	NewWorker func(args []arrow.DataType) Worker
}

// StoredName tells the aggregate's stored states from those of any other.
func (a *Aggregate) StoredName() string {
	return fmt.Sprintf("%q version %d %s ", a.Name, a.Version, a.Text)
}

// A Cell is a state in memory that the caller owns: Len elements, and room for more up to Cap.
// A state that is no slice has one.
type Cell struct {
	Words    []uint64
	Len, Cap int
}

// A Worker calls a user's functions. Only Finish catches their panics.
//
// What Add and Merge return is the state's new memory. That of a slice may be anywhere, and the caller then moves it.
type Worker interface {
	// Load visits n rows of flat vectors without NULLs in pieces, to which the rows of Add and Scatter then refer.
	Load(args []*batch.Vector, n int, visit func(from, n int) error) error
	// Add adds the rows [from, to) to one state.
	Add(state Cell, from, to int) []byte
	// Scatter adds each row to the state of its id, which is no slice, and follows a word that it sets to 1.
	Scatter(states kernels.States, ids []int32)
	Merge(into, from Cell) []byte
	// Finish sets out to n results. Those for which state reports false are NULL. A cell need last only until the next call.
	Finish(out *batch.Vector, n int, state func(i int) (Cell, bool, error)) error
}

// A Fold is the functions of an aggregate that do not depend on its arguments.
type Fold[S, R any] struct {
	Merge  func(into *S, from S)
	Finish func(S) (R, error)
	Result Codec[R]
}

// An adder holds a piece of the arguments.
type adder[S any] interface {
	load(args []*batch.Vector, from, n int)
	add(state *S, from, to int)
	// scatter is [Worker.Scatter], given the words from those of the id 0 on.
	scatter(words []uint64, stride int, ids []int32)
}

func newAggregate[S, R any](s Signature, runs bool, f Fold[S, R], newAdder func([]arrow.DataType) adder[S]) *Aggregate {
	shape, err := shapeOf(reflect.TypeFor[S]())
	if slices.ContainsFunc(s.Params, func(p Type) bool { return p.Nullable }) {
		err = errors.New("an aggregate cannot take an expr.Null, since it skips the rows with one; pass Coalesce or IsNull of the value")
	}
	s.Err = cmp.Or(s.Err, err)
	return &Aggregate{s, shape, runs, func(types []arrow.DataType) Worker {
		return &worker[S, R]{Fold: f, shape: &shape, adder: newAdder(types), results: f.Result.open(s.Result.Arrow)}
	}}
}

type worker[S, R any] struct {
	Fold[S, R]
	adder[S]
	shape   *Shape
	results port[R]
	slice   S // here, so that its address costs no allocation
}

// open returns the state in a cell. That of a slice is valid until the next call.
func (w *worker[S, R]) open(c Cell) *S {
	if !w.shape.Slice {
		return govalue.At[S](&c.Words[0])
	}
	w.slice = govalue.AsSlice[S](c.Words, c.Len, c.Cap)
	return &w.slice
}

func (w *worker[S, R]) memoryOf(state *S, c Cell) []byte {
	if !w.shape.Slice {
		return batch.View[byte](c.Words)[:w.shape.Size]
	}
	return govalue.SliceBytes(state, w.shape.Size)
}

func (w *worker[S, R]) Load(args []*batch.Vector, n int, visit func(from, n int) error) error {
	return inPieces(args, n, pieceRows, func(from, n int) error {
		w.load(args, from, n)
		return visit(from, n)
	})
}

func (w *worker[S, R]) Add(c Cell, from, to int) []byte {
	state := w.open(c)
	w.add(state, from, to)
	return w.memoryOf(state, c)
}

func (w *worker[S, R]) Scatter(states kernels.States, ids []int32) {
	if lo, hi := kernels.MinMax(ids, nil); lo != hi {
		w.scatter(states.Of(0), states.Stride, ids)
		return
	}
	state := states.Of(ids[0])
	state[0] = 1
	w.add(govalue.At[S](&state[1]), 0, len(ids))
}

// RunEnd returns where the run of equal ids ends that starts at a row.
func RunEnd(ids []int32, from int) int {
	to := from + 1
	for to < len(ids) && ids[to] == ids[from] {
		to++
	}
	return to
}

func (w *worker[S, R]) Merge(into, from Cell) []byte {
	other := *w.open(from)
	state := w.open(into)
	w.Fold.Merge(state, other)
	return w.memoryOf(state, into)
}

func (w *worker[S, R]) Finish(out *batch.Vector, n int, state func(int) (Cell, bool, error)) error {
	most := pieceRows
	if w.shape.Slice {
		most = 1 // the result may refer to the state
	}
	return write(w.results, out, nil, n, most, func(results []R, _ []*batch.Vector, from int) error {
		clear(results)
		for i := range results {
			c, ok, err := state(from + i)
			if ok {
				results[i], err = w.Fold.Finish(*w.open(c))
			} else if err == nil {
				if out.Valid == nil {
					out.MakeValid().Fill(n)
				}
				out.Valid.Unset(from + i)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
