package volley

import (
	"math"
	"slices"

	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/colops/order"
	"github.com/volley-arrow/volley/internal/plan"
)

// Sort orders the rows. Ties come in no particular order. It spills if it must.
// Over sources that are sorted already, it becomes a read in order, a reversed read or a merge.
func (p Plan) Sort(keys ...expr.SortKey) Plan {
	return Plan{plan.Sort{Input: p.step, Keys: sortKeysOf(keys)}}
}

// Limit gives the first n rows, and then stops its input.
func (p Plan) Limit(n int64) Plan { return Plan{plan.Limit{Input: p.step, Count: n}} }

// Offset skips the first n rows.
func (p Plan) Offset(n int64) Plan {
	return Plan{plan.Limit{Input: p.step, Skip: n, Count: math.MaxInt64}}
}

// A RankFunc numbers the rows of a partition, from 1.
type RankFunc = order.RankFunc

// The ways to number rows, shown for the values 4, 4, 6.
const (
	RowNumber RankFunc = order.RowNumber // 1, 2, 3
	Rank      RankFunc = order.Rank      // 1, 1, 3
	DenseRank RankFunc = order.DenseRank // 1, 1, 2
)

// A TopN says which rows of each partition are the best.
type TopN struct {
	N    int64    // the greatest rank that is kept
	Per  []string // the columns that make a partition; none for one of all the rows
	By   []expr.SortKey
	Rank RankFunc
	As   string // the name of a further int64 column with the rank, or "" for none
}

// TopN keeps the best rows of each partition. It gives each partition together, best first.
// It spills if it must, whatever the number of partitions, their size or the number of ties.
func (p Plan) TopN(top TopN) Plan {
	return Plan{plan.TopN{Input: p.step, N: top.N, Per: slices.Clone(top.Per), By: sortKeysOf(top.By), Rank: top.Rank, As: top.As}}
}

// Union gives all the rows of some plans, in no particular order. They must have columns of
// the same names and types, which come out in the order of the first plan's.
func Union(plans ...Plan) Plan { return Plan{plan.Union{Inputs: stepsOf(plans)}} }

// Merge combines plans whose rows are sorted into one sorted stream, in which ties go to the
// earlier plan. Their columns are as for [Union], and a union among them counts as its members.
//
// It hands rows on as they arrive, in bounded memory. A row out of order is [ErrUnsorted].
func Merge(sorted []Plan, by ...expr.SortKey) Plan {
	return Plan{plan.Merge{Inputs: stepsOf(sorted), Keys: sortKeysOf(by)}}
}

// A LatestBy says which row of a key wins: the one with the highest version, NULL being the
// lowest; then the one in the later part; then the later row of that part.
type LatestBy struct {
	Key         []expr.SortKey // every part is sorted by it
	Version     string         // a column, or ""
	Deleted     string         // a column that is boolean, or an integer that is 0 or 1; or ""
	KeepDeleted bool           // give winners that are deleted too, as a compaction must
}

// Latest is a [Merge] that keeps only the winning row of each key, unless that one is deleted.
// If its parts can be read backwards, so can it, so the last keys cost no more than the first.
func Latest(oldestFirst []Plan, spec LatestBy) Plan {
	return Plan{plan.Merge{
		Inputs: stepsOf(oldestFirst), Keys: sortKeysOf(spec.Key),
		Latest: &plan.Latest{Version: spec.Version, Deleted: spec.Deleted, KeepDeleted: spec.KeepDeleted},
	}}
}

func stepsOf(plans []Plan) (steps []plan.Step) {
	for _, p := range plans {
		steps = append(steps, p.step)
	}
	return steps
}

func sortKeysOf(keys []expr.SortKey) (converted []ast.SortKey) {
	for _, key := range keys {
		converted = append(converted, ast.SortKey(key))
	}
	return converted
}
