package volley

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/scan"
)

// An Index is a table that has been built once, for the joins of any number of queries to probe.
// It is safe for concurrent use.
type Index struct{ index *join.Index }

// Index runs a plan, and holds a copy of its rows in a hash table by some of its columns. That counts
// against the engine's memory limit until the index is closed, and does not spill.
func (e *Engine) Index(ctx context.Context, p Plan, keys ...string) (_ *Index, err error) {
	if len(keys) == 0 {
		return nil, fmt.Errorf("%w: Index: it needs keys", ErrInvalidPlan)
	}
	if _, err := e.Prepare(p.GroupBy(keys).Agg()); err != nil { // which has the same rules for keys
		return nil, err
	}
	stmt, err := e.Prepare(p)
	if err != nil {
		return nil, err
	}
	arena, schema := batch.NewArena(batch.NewBudget(e.budget, e.budget.Limit()), "index"), stmt.Schema()
	defer func() {
		if err != nil {
			arena.Close()
		}
	}()
	x, next := &join.Index{Free: arena.Close}, len(keys)
	for _, field := range schema.Fields() {
		place := slices.Index(keys, field.Name)
		if place < 0 {
			place, next = next, next+1
		}
		x.Places = append(x.Places, place)
	}

	rows := batch.NewStore(arena, len(x.Places))
	if err := appendResult(rows, stmt.Run(ctx), x.Places); err != nil {
		return nil, err
	}
	x.Table, err = hashtable.Build(hashtable.Config{Columns: len(keys), Arena: arena}, rows, e.runner(ctx))
	if err = cmp.Or(err, arena.Budget().Err()); err != nil {
		return nil, err
	}
	x.Source = scan.Info{Name: "index", Schema: schema, Rows: int64(rows.Len())}
	return &Index{x}, nil
}

// appendResult appends a result, with each column at its place.
func appendResult(rows *batch.Store, result iter.Seq2[arrow.RecordBatch, error], places []int) error {
	importers, vectors := make([]*batch.Importer, len(places)), batch.NewVectors(nil, len(places))
	for record, err := range result {
		for i := 0; i < len(places) && err == nil; i++ {
			column := []batch.Array{{Data: record.Column(i).Data(), Rows: int(record.NumRows())}}
			batch.Resolve(column)
			if importers[i] == nil {
				importers[i], _ = batch.NewImporter(nil, column[0].Data.DataType()) // the plan has checked the type
			}
			err = importers[i].Load(vectors[places[i]], &column[0], 0, column[0].Rows, batch.Selection{})
		}
		if err == nil {
			err = rows.Append(vectors, int(record.NumRows()), batch.Selection{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// runner returns a way to run tasks on as many goroutines as the engine has workers.
func (e *Engine) runner(ctx context.Context) batch.Runner {
	return func(tasks int, task func(int) error) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(e.config.Workers)
		for i := range tasks {
			group.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				return task(i)
			})
		}
		return group.Wait()
	}
}

// Plan returns the rows. A join that has this plan for a side, and just the index's keys for
// that side's, builds nothing. Columns may be renamed or dropped first. After a Filter, the rows that pass are built anew.
func (x *Index) Plan() Plan { return From(x.index) }

// Close frees the index, once the queries that are using it have ended. Later ones fail.
func (x *Index) Close() { x.index.Close() }
