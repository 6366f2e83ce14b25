package group

import (
	"cmp"
	"sync"
	"time"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/internal/profile"
	"github.com/volley-arrow/volley/internal/scanner"
)

// A Join is a group-join: an aggregation by a join's keys, which gives no joined rows.
//
//	probe row ─▶ the join's table ─▶ id ─▶ a count, and the states of the probe side's aggregates
//	                                  │        × the id's build rows
//	                                  └──▶ those rows ─▶ the states of the build side's aggregates
//	                                           × the count
//
// The id that the join finds for a row is its group. A side's rows are added once, and its states
// are then repeated as often as the key has rows on the other side. The build side's are added
// last, so that nothing is computed on a row that joins nothing. A key without a match is one
// probe row of NULLs. Rows that have no id, such as an outer join's unmatched probe rows, cannot be
// in the same groups as those that have, and go to an ordinary aggregation.
//
// Order: none.
// Memory: the join's, and the probe side's states for each group. Both spill, and rows of either
// side that share a key spill as their states (fold.go). A join that has spilled is fused a table at a
// time, and the chunks of one key are merged (absorb.go).
type Join struct {
	// ID is the position of the join's column [join.KeyID].
	ID int
	// Probe and Build aggregate by that column.
	Probe, Build Part
	// Counted says that the last of Probe's aggregates counts rows. If not, every key must have some, and Build no aggregates.
	Counted bool
	// Plain aggregates by the keys themselves.
	Plain Part
	// Repeats says whether a probe row counts once for each build row, which in a semi join it does not.
	Repeats bool
	// RestByKey is the argument of [join.Hash.ByKey]. With IfUnique, a table in which a key repeats goes to Plain.
	RestByKey, IfUnique bool
	// NewSieve, if not nil, gives a worker's conditions on the joined rows.
	NewSieve func(*colops.Meter) *scanner.Sieve
	// Output gives the keys and aggregates of a group that has an id. It has the join's columns, of which
	// only the build side's can be loaded, and then the aggregates of Probe and of Build.
	Output func(*colops.Meter) colops.Operator

	query                   *colops.Query
	plain                   *Hash
	plainStages             pool[colops.Stage] // of rows to plain
	absorbers               pool[*stage]       // of states to plain
	unfused, ranges, chunks bool
	spilled                 string
	meters                  []*colops.Meter
}

// A Part is an aggregation of columns that are computed from joined rows.
type Part struct {
	*Spec
	Project func(*colops.Meter) colops.Operator
	States  int // the position among those columns of its side's [join.States]
}

func (p Part) spec(carrying bool) *Spec {
	if carrying {
		return p.carrying(p.States)
	}
	return p.Spec
}

// Run returns the pipeline of the groups, given a join that has been built and its probe side.
func (j *Join) Run(q *colops.Query, op *join.Hash, probe *colops.Pipeline) (*colops.Pipeline, error) {
	m, width := op.Meter(), j.Plain.keys+len(j.Plain.calls)
	j.query, j.plain = q, newHash(q, q.NewPart(m), j.Plain.Spec)
	fused, err := op.Join(probe, join.Use{Columns: width, Open: j.aggregate})
	if err != nil || op.Spilled() == 0 && len(j.plainStages.idle) == 0 {
		return fused, err
	}
	return q.Sequence(m, width, q.Workers, fused.Step(), j.others), nil
}

// Describe adds to the join's profile what the aggregations took, and what was out of the ordinary.
func (j *Join) Describe(o *profile.OperatorProfile) {
	var states int64
	for _, m := range j.meters {
		o.Time, states = o.Time+time.Duration(m.Nanos.Load()), max(states, m.Arena.Peak())
	}
	o.Time, o.PeakMemory = o.Time+time.Duration(j.plain.meter.Nanos.Load()), o.PeakMemory+states+j.plain.meter.Arena.Peak()
	if j.unfused {
		o.Notes = append(o.Notes, "not fused: a built key repeats")
	}
	if j.ranges {
		o.Notes = append(o.Notes, "states were shared by ranges of keys")
	}
	if j.chunks {
		o.Notes = append(o.Notes, "the states of chunks were merged")
	}
	if j.spilled != "" {
		o.Notes = append(o.Notes, j.spilled)
	}
}

// aggregate consumes the rows of one table, and returns the groups that have its ids.
func (j *Join) aggregate(op *join.Hash, rows func() *colops.Pipeline) (*colops.Pipeline, error) {
	fused := (!j.IfUnique || op.Table().Unique()) && (!op.IsChunk() || j.Repeats)
	if !fused {
		j.unfused = true
	} else {
		op.ByKey(j.RestByKey)
	}
	q, m, joined := j.query, op.Meter(), rows()
	if j.NewSieve != nil {
		joined.Then(colops.Filter(func() *scanner.Sieve { return j.NewSieve(m) }), m)
	}
	byID := newHash(q, q.NewPart(m), j.Probe.spec(op.Carries(join.Probe)))
	j.meters = append(j.meters, byID.meter)
	byID.numbered(op.Table().Len())
	byID.partial = fused && op.IsChunk()
	if err := joined.Into(&joinSink{j, byID, op.Carries(join.Probe) || op.Carries(join.Build)}, m); err != nil {
		return nil, err
	}
	result, err := byID.result()
	if err != nil {
		return nil, err
	}
	j.ranges, j.chunks, j.spilled = j.ranges || result.Partitioned(), j.chunks || byID.partial, cmp.Or(j.spilled, result.Spilled())
	return q.From(&joinResult{Result: result, spec: j, op: op}, byID.meter).Then(j.Output(m), m), nil
}

// others returns the groups that have no ids.
func (j *Join) others() (*colops.Pipeline, error) {
	stages := j.plainStages.idle
	for _, s := range j.absorbers.idle {
		stages = append(stages, s)
	}
	if err := j.plain.run(len(stages), func(i int) error { return stages[i].Flush() }); err != nil {
		return nil, err
	}
	result, err := j.plain.result()
	j.spilled = cmp.Or(j.spilled, result.Spilled())
	return j.query.From(result, j.plain.meter), err
}

// A pool holds stages of the ordinary aggregation, which every table's workers use in turn.
type pool[S colops.Stage] struct {
	mu   sync.Mutex
	idle []S
}

func (p *pool[S]) take(start func() S) (stage S) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		stage, p.idle = p.idle[last], p.idle[:last]
		return stage
	}
	return start()
}

func (p *pool[S]) put(stage S) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, stage)
}

type joinSink struct {
	*Join
	byID     *Hash
	carrying bool // rows may carry states
}

func (s *joinSink) Start() colops.Stage {
	return &joinStage{joinSink: s, withID: s.Probe.Project(s.byID.meter).Start(s.byID.Start())}
}

type joinStage struct {
	*joinSink
	withID, others colops.Stage
}

func (s *joinStage) Push(b *batch.Batch) error {
	ids, err := b.Column(s.ID)
	switch {
	case err != nil:
		return err
	case !ids.IsNull(0):
		return s.withID.Push(b)
	case s.others != nil:
	case s.carrying:
		s.others = s.newWeigher(s.byID.meter)
	default:
		s.others = s.plainStages.take(func() colops.Stage { return s.Plain.Project(s.plain.meter).Start(s.plain.Start()) })
	}
	return s.others.Push(b)
}

func (s *joinStage) Flush() error {
	if s.others != nil && !s.carrying {
		s.plainStages.put(s.others)
	}
	return s.withID.Flush()
}
