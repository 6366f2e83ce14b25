package volleytest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/kernels"
	"github.com/volley-arrow/volley/scan"
)

// This file looks rows up by their values. It does so with joins, whose keys prune as filters do, and have any type.

// mostValues is about how many values of a column are looked up in a source that has statistics.
const mostValues = 500

// keyName is that of the other side's column in a join.
const keyName = "volleytest.key"

type watchedPruner struct {
	scan.Pruner
	asked *atomic.Bool
}

func (p watchedPruner) Prune(zones scan.Zones, keep kernels.Mask) {
	p.asked.Store(true)
	p.Pruner.Prune(zones, keep)
}

// joins compares the rows that have, in a column, the values of some wanted rows.
func (t *sourceTest) joins(column string, rows []int, kind volley.JoinKind, then func(volley.Plan) volley.Plan) error {
	keys := rowsAt(t.want, rows)
	defer release(keys)
	other := from(keys...).Select(expr.Col(column).As(keyName))
	what := fmt.Sprintf("the rows with the %q of the wanted rows %v", column, rows)
	return t.agreesIn(sorted, what, func(p volley.Plan) volley.Plan {
		return then(p.Join(other, kind, volley.On(column, keyName), volley.BuildRight()))
	})
}

func (t *sourceTest) readsFewRows() error {
	random := rand.New(rand.NewPCG(1, 2))
	for _, f := range t.keys() {
		for count := 1; count <= 16 && len(t.wanted) > 0; count *= 4 {
			rows := make([]int, count)
			for i := range rows {
				rows[i] = random.IntN(len(t.wanted))
			}
			// The first row comes twice, so that its matches are asked for twice.
			if err := t.joins(f.Name, append(rows, rows[0]), volley.Inner, func(p volley.Plan) volley.Plan { return p }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *sourceTest) prunes() error {
	count := func(p volley.Plan) volley.Plan { return p.Agg(expr.CountAll()) }
	for _, f := range t.fields() {
		for _, test := range []expr.Expr{expr.Col(f.Name).IsNull(), expr.Col(f.Name).IsNotNull()} {
			if err := t.agrees("the count where "+test.String(), func(p volley.Plan) volley.Plan { return count(p.Filter(test)) }); err != nil {
				return err
			}
		}
	}
	for _, f := range t.keys() {
		for _, row := range t.firstOfEachValue(t.want[0].Schema().FieldIndices(f.Name)[0]) {
			if !t.source.prunes.Load() {
				return nil
			}
			if err := t.joins(f.Name, []int{row}, volley.Semi, count); err != nil {
				return fmt.Errorf("in %v, the count of %w", t.wanted[row], err)
			}
		}
	}
	return nil
}

// firstOfEachValue returns a wanted row for each value of a field, or for a sample of them.
func (t *sourceTest) firstOfEachValue(field int) (rows []int) {
	seen := map[cell]bool{}
	for i, r := range t.wanted {
		if !seen[r[field]] {
			seen[r[field]], rows = true, append(rows, i)
		}
	}
	rand.New(rand.NewPCG(3, 4)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows[:min(len(rows), mostValues)]
}

// watched is a source that notes whether it has statistics.
type watched struct {
	scan.Source
	prunes atomic.Bool
}

func (w *watched) Open(ctx context.Context, r scan.Request) (scan.Splits, error) {
	if r.Pruner != nil {
		r.Pruner = watchedPruner{r.Pruner, &w.prunes}
	}
	return w.Source.Open(ctx, r)
}
