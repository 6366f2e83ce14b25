package volleytest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// The columns that are added to the rows, or made of them.
const groupName, shardName, resultName = "volleytest.group", "volleytest.shard", "volleytest.result"

// TestAggregate checks that an aggregate of some columns of a batch gives what it does when one worker adds each
// group's rows in order: also in other orders, in parallel, from merged and stored states, after spilling, and
// in a join that repeats the rows. Floats may differ by a millionth.
//
// Whether that first result is right is for your own test to say. Give it a few dozen rows or more that differ, and on which the
// result is definite: without ties, if the aggregate picks one row.
func TestAggregate(ctx context.Context, agg expr.Agg, rows arrow.RecordBatch) error {
	if rows == nil || rows.NumRows() < 2 {
		return errors.New("volleytest: TestAggregate needs a batch of two or more rows")
	}
	t := &aggregateTest{runner: newRunner(ctx), agg: agg.As(resultName), random: rand.New(rand.NewPCG(5, 6))}
	for _, groups := range []int{1, 3, int(rows.NumRows()+3) / 4} {
		t.tables = append(t.tables, t.labelled(rows, groups))
	}
	defer release(t.tables)
	return t.all([]check{
		{"it gives the same result each time", t.inEachGrouping(t.again)},
		{"the order of the rows does not matter", t.inEachGrouping(t.shuffled)},
		{"merging states is like adding their rows", t.inEachGrouping(t.merged)},
		{"it can run in parallel", t.inEachGrouping(t.parallel)},
		{"it can spill", t.inEachGrouping(t.spilled)},
		{"merging a state with itself is like adding its rows again", t.inEachGrouping(t.joined)},
	})
}

type aggregateTest struct {
	runner
	agg    expr.Agg
	random *rand.Rand
	tables []arrow.RecordBatch // the rows, in different numbers of groups
}

// labelled returns the rows with a random group and shard for each.
func (t *aggregateTest) labelled(rows arrow.RecordBatch, groups int) arrow.RecordBatch {
	fields, columns := rows.Schema().Fields(), slices.Clone(rows.Columns())
	for i, name := range []string{groupName, shardName} {
		labels := array.NewInt32Builder(memory.NewGoAllocator())
		for range rows.NumRows() {
			labels.Append(int32(t.random.IntN([...]int{groups, 8}[i])))
		}
		fields, columns = append(fields, arrow.Field{Name: name, Type: labels.Type()}), append(columns, labels.NewArray())
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, rows.NumRows())
}

func (t *aggregateTest) inEachGrouping(test func(arrow.RecordBatch) error) func() error {
	return func() error {
		for _, table := range t.tables {
			if err := test(table); err != nil {
				return err
			}
		}
		return nil
	}
}

func (t *aggregateTest) grouped(p volley.Plan) volley.Plan { return p.GroupBy(groupName).Agg(t.agg) }

// agrees compares a plan's groups with those of some rows that are added one after the other.
func (t *aggregateTest) agrees(p, rows volley.Plan, opts ...volley.Option) error {
	want, err := t.rows(t.grouped(rows), plainly...)
	if err != nil {
		return err
	}
	got, err := t.rows(p, opts...)
	if err != nil {
		return err
	}
	if err := compare(sorted(got), sorted(want), nearly); err != nil {
		return fmt.Errorf("of (group, result), %w", err)
	}
	return nil
}

// shortBatches cuts a table into up to 200 batches.
func shortBatches(table arrow.RecordBatch) volley.Option {
	return volley.BatchRows(1 + int(table.NumRows())/200)
}

func (t *aggregateTest) again(table arrow.RecordBatch) error {
	return errors.Join(
		t.agrees(t.grouped(from(table)), from(table), plainly...),
		t.agrees(t.grouped(from(table)), from(table), append(slices.Clip(plainly), shortBatches(table))...),
	)
}

func (t *aggregateTest) shuffled(table arrow.RecordBatch) error {
	for range 3 {
		rows := rowsAt([]arrow.RecordBatch{table}, t.random.Perm(int(table.NumRows())))
		err := t.agrees(t.grouped(from(rows...)), from(table), plainly...)
		release(rows)
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *aggregateTest) merged(table arrow.RecordBatch) error {
	shard := expr.Col(shardName)
	states := from(table).GroupBy(groupName, shardName).Partial(t.agg)
	for _, p := range []volley.Plan{
		states,
		states.Sort(expr.Desc(shard)),
		states.GroupBy(groupName, shard.Mod(3)).Combine(t.agg),
	} {
		if err := t.agrees(p.GroupBy(groupName).Final(t.agg), from(table), volley.Workers(1)); err != nil {
			return err
		}
	}
	return nil
}

func (t *aggregateTest) parallel(table arrow.RecordBatch) error {
	return t.agrees(t.grouped(from(table)), from(table), shortBatches(table))
}

func (t *aggregateTest) spilled(table arrow.RecordBatch) error {
	var profile volley.Profile
	err := t.agrees(t.grouped(from(table)), from(table), volley.SpillAfter(1), volley.BatchRows(1+int(table.NumRows())/8), volley.ProfileTo(&profile))
	if err == nil && profile.SpilledBytes == 0 {
		return errors.New("nothing was spilled, which is a fault of the test")
	}
	return err
}

func (t *aggregateTest) joined(table arrow.RecordBatch) error {
	for _, times := range []int{2, 5} {
		keys := volley.Union(slices.Repeat([]volley.Plan{from(table).Select(groupName).Distinct()}, times)...)
		repeated := from(slices.Repeat([]arrow.RecordBatch{table}, times)...)
		for _, side := range []volley.JoinOption{volley.BuildLeft(), volley.BuildRight()} {
			if err := t.agrees(t.grouped(from(table).Join(keys, volley.Inner, volley.Using(groupName), side)), repeated); err != nil {
				return fmt.Errorf("with each row %d times: %w", times, err)
			}
		}
	}
	return nil
}
