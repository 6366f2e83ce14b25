package beamio

import (
	"crypto/rand"
	"fmt"
	"maps"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/internal/plan"
)

// The number of shards of a shuffle.
const (
	defaultShards = 32
	maxShards     = 1 << 16
)

// A PlanFunc writes a plan over tables, which it asks for by name. It must write the same plan in every process.
type PlanFunc func(table func(name string) volley.Plan) volley.Plan

var planFuncs registry[PlanFunc]

// A Query is a registered plan, with settings. It is an immutable value.
type Query struct{ job job }

// Register names a plan, so that workers can find it. Call it from an init function, or for a variable
// of a package. It panics if the name is taken.
func Register(name string, write PlanFunc) Query {
	planFuncs.add("query", name, write)
	return Query{job{Query: name, Shards: defaultShards, ElementBytes: defaultElementBytes}}
}

// Small says of a part of a plan what [Table.Small] says of a table, as after a filter that keeps few rows.
// It changes no result, and one engine ignores it.
func Small(p volley.Plan) volley.Plan {
	if step := plan.Unwrap(p); step != nil {
		return plan.Wrap(smallHint{step}).(volley.Plan)
	}
	return p
}

type smallHint struct{ plan.Step }

// Shards sets into how many parts a shuffle cuts its rows, and so how many tasks can follow it at once.
// The default is 32, and the most 65,536.
func (q Query) Shards(n int) Query {
	q.job.Shards = n
	return q
}

// ElementBytes sets the most that an element holds beside its schema. A larger row is an element by itself.
// The default is 1 MiB, and the most 1 GiB.
func (q Query) ElementBytes(n int) Query {
	q.job.ElementBytes = n
	return q
}

// Bind gives a parameter its value: a number, a boolean, a string, a []byte, a time.Time, a time.Duration or nil.
func (q Query) Bind(param string, value any) Query {
	values := map[string]any{}
	maps.Copy(values, q.job.Values)
	values[param], q.job.Values = value, values
	return q
}

// Apply adds the query's stages to a pipeline, and returns the result. It reports every error of name
// or type, as [volley.Engine.Prepare] does.
func (q Query) Apply(s beam.Scope, tables Tables) (Table, error) {
	j, g, err := q.prepare(tables)
	if err != nil {
		return Table{}, j.named(err)
	}
	rows, err := expand(s.Scope(j.Query), j, g, tables)
	if err != nil {
		return Table{}, j.named(fmt.Errorf("%w: %w", volley.ErrInvalidPlan, err))
	}
	return Table{scope: s, schema: g.result.schema, rows: rows, small: g.small}, nil
}

// Explain returns the stages that Apply would add: the plan of each, and where its rows go.
func (q Query) Explain(tables Tables) (string, error) {
	j, g, err := q.prepare(tables)
	if err != nil {
		return "", j.named(err)
	}
	return g.explain(), nil
}

// prepare cuts the plan as a worker will, from a job that has been through its coding.
func (q Query) prepare(tables Tables) (job, *graph, error) {
	j := q.job
	j.ID, j.Tables = rand.Text(), map[string]tableInfo{}
	for name, t := range tables {
		if t.schema == nil {
			return j, nil, fmt.Errorf("%w: %q is the zero Table", volley.ErrInvalidPlan, name)
		}
		schema, err := marshal(t.schema, nil)
		if err != nil {
			return j, nil, err
		}
		j.Tables[name] = tableInfo{Schema: schema.data, Splits: t.splits, Small: t.small}
	}
	coded, err := toGob(j)
	if err != nil {
		return j, nil, fmt.Errorf("%w: Bind: a value cannot be sent to workers: %w", volley.ErrInvalidPlan, err)
	}
	if j, err = fromGob[job](coded); err != nil {
		return q.job, nil, err
	}
	g, err := j.cut()
	if err == nil {
		j.Digest = g.digest()
	}
	return j, g, err
}
