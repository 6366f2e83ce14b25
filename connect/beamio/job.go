package beamio

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/fault"
	"github.com/volley-arrow/volley/internal/plan"
)

func init() {
	gob.Register(time.Time{})
	gob.Register(time.Duration(0))
}

// A job is one application of a query: all that a process needs to arrive at its stages.
type job struct {
	ID           string
	Query        string
	Tables       map[string]tableInfo
	Values       map[string]any
	Shards       int
	ElementBytes int
	Digest       [32]byte // of the stages, as they were when the pipeline was built
}

type tableInfo struct {
	Schema        []byte // a Batch without a record
	Splits, Small bool
}

func (j job) named(err error) error { return fmt.Errorf("beamio: query %q: %w", j.Query, err) }

// cut writes the plan, checks it, and cuts it into stages.
func (j job) cut() (*graph, error) {
	c := &cutter{shards: j.Shards, shared: map[*plan.Shared]fragment{}}
	var root plan.Step
	var err error
	if fault.Guard(&err, nil, func() (err error) { root, err = j.write(); return err }); err != nil {
		return nil, fmt.Errorf("%w: %w", volley.ErrInvalidPlan, err)
	}
	whole, err := plan.New(root, 0)
	if err != nil {
		return nil, err
	}
	if err := j.check(whole); err != nil {
		return nil, fmt.Errorf("%w: %w", volley.ErrInvalidPlan, err)
	}
	return c.graph(root)
}

func (j job) write() (_ plan.Step, err error) {
	write, ok := planFuncs.find(j.Query)
	if !ok {
		return nil, errors.New("it is not registered in this process; call beamio.Register from an init function")
	}
	inputs := map[string]*exchange{}
	for name, t := range j.Tables {
		file, err := Batch{t.Schema}.open()
		if err != nil {
			return nil, err
		}
		x := &exchange{name: name, schema: file.Schema(), kind: elements, small: t.Small}
		if inputs[name] = x; t.Splits {
			x.kind = splits
		}
	}
	written := write(func(name string) volley.Plan {
		if inputs[name] == nil {
			err = fmt.Errorf("there is no table %q among %q", name, slices.Sorted(maps.Keys(inputs)))
			return volley.Plan{}
		}
		return volley.From(inputs[name])
	})
	return plan.Unwrap(written), err
}

// check looks at the settings, and at the values of the plan's parameters.
func (j job) check(whole *plan.Plan) error {
	if j.Shards < 1 || j.Shards > maxShards {
		return fmt.Errorf("Shards(%d) is not from 1 to %d", j.Shards, maxShards)
	}
	if j.ElementBytes < 1 || j.ElementBytes > maxElementBytes {
		return fmt.Errorf("ElementBytes(%d) is not from 1 to %d", j.ElementBytes, maxElementBytes)
	}
	for name := range j.Values {
		if whole.Params[name] == nil {
			return fmt.Errorf("the plan has no parameter %q", name)
		}
	}
	for name, t := range whole.Params {
		value, ok := j.Values[name]
		if !ok {
			return fmt.Errorf("parameter %q has no value; give one with Bind", name)
		}
		if err := (eval.Params{}).Set(name, t, ast.Expr(expr.Lit(value)).Node()); err != nil {
			return err
		}
	}
	return nil
}

func toGob[T any](value T) ([]byte, error) {
	var coded bytes.Buffer
	err := gob.NewEncoder(&coded).Encode(value)
	return coded.Bytes(), err
}

func fromGob[T any](coded []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(coded)).Decode(&value)
	return value, err
}
