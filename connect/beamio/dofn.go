package beamio

import (
	"cmp"
	"context"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/volley-arrow/volley/scan"
)

func init() {
	beam.RegisterType(reflect.TypeFor[splitFn]())
	beam.RegisterType(reflect.TypeFor[elementFn]())
	beam.RegisterType(reflect.TypeFor[shardFn]())
}

// A doFn runs the tasks of a stage. Beam goes by the signature of ProcessElement, so there is one for each kind of input.
type doFn struct {
	Assignment assignment
	executor   *executor
}

type (
	splitFn   doFn
	elementFn doFn
	shardFn   doFn
)

func newDoFn(s *stage, a assignment) any {
	switch s.main[0].kind {
	case shuffled:
		return &shardFn{Assignment: a}
	case splits:
		return &splitFn{Assignment: a}
	}
	return &elementFn{Assignment: a}
}

func (fn *doFn) setup() (err error) {
	fn.executor, err = newExecutor(fn.Assignment)
	return err
}

func (fn *splitFn) Setup() error   { return (*doFn)(fn).setup() }
func (fn *elementFn) Setup() error { return (*doFn)(fn).setup() }
func (fn *shardFn) Setup() error   { return (*doFn)(fn).setup() }

func (fn *splitFn) ProcessElement(ctx context.Context, w beam.Window, split []byte, global, windowed func(*int, *Batch) bool, emit func(int, Batch)) error {
	source, err := openSplit(ctx, split, fn.executor.main[0].schema)
	if err != nil {
		return fn.executor.named(err)
	}
	return fn.executor.run(ctx, task{[]scan.Source{source}, w, global, windowed, emit})
}

func (fn *elementFn) ProcessElement(ctx context.Context, w beam.Window, b Batch, global, windowed func(*int, *Batch) bool, emit func(int, Batch)) error {
	source, err := fn.executor.main[0].holding(b)
	if err != nil {
		return fn.executor.named(err)
	}
	return fn.executor.run(ctx, task{[]scan.Source{source}, w, global, windowed, emit})
}

func (fn *shardFn) ProcessElement(ctx context.Context, w beam.Window, _ int, rows func(*Batch) bool, global, windowed func(*int, *Batch) bool, emit func(int, Batch)) (err error) {
	s := newShard(fn.executor.main, rows)
	defer func() {
		written, closing := s.close()
		bytesSpilled.Inc(ctx, written)
		err = cmp.Or(err, closing)
	}()
	return fn.executor.run(ctx, task{s.sources(), w, global, windowed, emit})
}
