package volleytest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/scan"
)

// TestSource checks that a source has the wanted rows, in their order, however it is read: again, at once, in part,
// for few rows, backwards, and with filters and joins that its statistics prune. Its columns must have
// different names, and it must allow any number of runs.
//
// Statistics are tested with every value of a column, or with about 500 if it has more. Give it several
// segments or files, and NULLs and NaNs if it can hold them.
func TestSource(ctx context.Context, source scan.Source, want ...arrow.RecordBatch) error {
	if source == nil || len(want) == 0 || slices.Contains(want, nil) {
		return errors.New("volleytest: TestSource needs a source and one or more batches, none of them nil")
	}
	t := &sourceTest{runner: newRunner(ctx), source: &watched{Source: source}, want: want}
	for _, record := range want {
		t.wanted = append(t.wanted, rowsOf(record)...)
	}
	return t.all([]check{
		{"it gives the wanted rows", t.readsAll},
		{"it can be read again, with any number of workers and rows in a batch", t.readsAgain},
		{"it can be read by several queries at once", t.readsAtOnce},
		{"it gives any of its columns, or none", t.readsColumns},
		{"it gives the selected rows of a column", t.readsFewRows},
		{"its statistics rule out no row that matches", t.prunes},
		{"it is in the order that it promises, and can be read from its end", t.sorts},
		{"it can be stopped early", t.stops},
	})
}

type sourceTest struct {
	runner
	source *watched
	want   []arrow.RecordBatch
	wanted []row
}

func (t *sourceTest) gives(opts ...volley.Option) error {
	got, err := t.rows(volley.From(t.source), opts...)
	if err != nil {
		return err
	}
	return compare(got, t.wanted, exactly)
}

// agrees compares a query's rows with those that it gives for the wanted batches. They must have a definite order.
func (t *sourceTest) agrees(what string, query func(volley.Plan) volley.Plan, opts ...volley.Option) error {
	return t.agreesIn(func(rows []row) []row { return rows }, what, query, opts...)
}

func (t *sourceTest) agreesIn(order func([]row) []row, what string, query func(volley.Plan) volley.Plan, opts ...volley.Option) error {
	want, err := t.rows(query(from(t.want...)), plainly...)
	if err != nil {
		return fmt.Errorf("%s, on the wanted batches: %w", what, err)
	}
	got, err := t.rows(query(volley.From(t.source)), opts...)
	if err == nil {
		err = compare(order(got), order(want), exactly)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

func (t *sourceTest) fields() []arrow.Field { return t.want[0].Schema().Fields() }

// keys returns the fields that can be compared.
func (t *sourceTest) keys() []arrow.Field {
	return slices.DeleteFunc(t.fields(), func(f arrow.Field) bool { return batch.IsOpaque(batch.ValueType(f.Type)) })
}

func (t *sourceTest) readsAll() error {
	got, err := t.engine.Prepare(volley.From(t.source))
	if err != nil {
		return err
	}
	want, err := t.engine.Prepare(from(t.want...))
	if err != nil {
		return err
	}
	if err := scan.MatchSchema(got.Schema(), want.Schema()); err != nil {
		return err
	}
	return t.gives(plainly...)
}

func (t *sourceTest) readsAgain() error {
	for _, rows := range []int{0, 1 + len(t.wanted)/500, 7} {
		if err := t.gives(volley.BatchRows(rows)); err != nil {
			return fmt.Errorf("with BatchRows(%d): %w", rows, err)
		}
	}
	return nil
}

func (t *sourceTest) readsAtOnce() error {
	var group errgroup.Group
	for range 4 {
		group.Go(func() error { return t.gives(volley.BatchRows(16)) })
	}
	return group.Wait()
}

func (t *sourceTest) readsColumns() error {
	var backwards []string
	for _, f := range slices.Backward(t.fields()) {
		backwards = append(backwards, f.Name)
		if err := t.agrees(fmt.Sprintf("column %q alone", f.Name), func(p volley.Plan) volley.Plan { return p.Select(f.Name) }); err != nil {
			return err
		}
	}
	return errors.Join(
		t.agrees("the columns from last to first", func(p volley.Plan) volley.Plan { return p.Select(backwards) }),
		t.agrees("the count of rows", func(p volley.Plan) volley.Plan { return p.Agg(expr.CountAll()) }),
	)
}

func (t *sourceTest) sorts() error {
	orders := [][]expr.SortKey{t.source.Info().SortedBy}
	for _, f := range t.keys() {
		orders = append(orders, []expr.SortKey{expr.Asc(f.Name)}, []expr.SortKey{expr.Desc(f.Name)},
			[]expr.SortKey{expr.Asc(f.Name).NullsFirst()}, []expr.SortKey{expr.Desc(f.Name).NullsFirst()})
	}
	for _, keys := range orders {
		if len(keys) == 0 {
			continue
		}
		columns := columnsOf(keys)
		for _, limit := range []int64{3, int64(len(t.wanted))} {
			query := func(p volley.Plan) volley.Plan { return p.Sort(keys...).Limit(limit).Select(columns) }
			if err := t.agrees(fmt.Sprintf("the first %d by %v", limit, keys), query, volley.BatchRows(16)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *sourceTest) stops() error {
	all := volley.From(t.source)
	for _, err := range t.engine.Run(t.ctx, all, volley.BatchRows(1)) {
		if err != nil {
			return err
		}
		break
	}
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	for _, err := range t.engine.Run(ctx, all, volley.BatchRows(1)) {
		cancel()
		if err != nil && !errors.Is(err, context.Canceled) {
			return fmt.Errorf("a cancelled run ends in an error that is not context.Canceled: %w", err)
		}
	}
	if err := t.gives(); err != nil {
		return fmt.Errorf("afterwards: %w", err)
	}
	return nil
}

// columnsOf returns the values that some keys sort by. Rows that tie in those may come in any order.
func columnsOf(keys []expr.SortKey) (columns []expr.Expr) {
	for i, key := range keys {
		node, _, _ := ast.SortKey(key).Parts()
		columns = append(columns, expr.Expr(ast.NewExpr(node, fmt.Sprint("key ", i))))
	}
	return columns
}
