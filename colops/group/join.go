package group

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/colops"
	"github.com/volley-arrow/volley/colops/join"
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
// Memory: the join's, and the probe side's states for each group.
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
}

// A Part is an aggregation of columns that are computed from joined rows.
type Part struct {
	*Spec
	Project colops.Operator
}

// Run consumes the join's rows. It returns the groups that have ids, as the join's columns, of which
// only the build side's can be loaded, and then the aggregates of Probe and of Build. It returns
// the other groups as their keys and aggregates. The meter must be the join's.
func (j *Join) Run(q *colops.Query, m *colops.Meter, op *join.Hash, joined *colops.Pipeline) (*JoinResult, *Result, error) {
	byID, plain := newHash(q, m, j.Probe.Spec), newHash(q, m, j.Plain.Spec)
	byID.numbered(op.Table().Len())
	if err := joined.Into(&joinSink{j, byID, plain}, m); err != nil {
		return nil, nil, err
	}
	fused, err := byID.result()
	if err != nil {
		return nil, nil, err
	}
	others, err := plain.result()
	return &JoinResult{Result: fused, spec: j, op: op}, others, err
}

type joinSink struct {
	*Join
	byID, plain *Hash
}

func (s *joinSink) Start() colops.Stage {
	return &joinStage{s.ID, s.Probe.Project.Start(s.byID.Start()), s.Plain.Project.Start(s.plain.Start())}
}

type joinStage struct {
	id          int
	byID, plain colops.Stage
}

func (s *joinStage) Push(b *batch.Batch) error {
	ids, err := b.Column(s.id)
	switch {
	case err != nil:
		return err
	case ids.IsNull(0):
		return s.plain.Push(b)
	}
	return s.byID.Push(b)
}

func (s *joinStage) Flush() error {
	if err := s.byID.Flush(); err != nil {
		return err
	}
	return s.plain.Flush()
}
