//go:build duckdb_arrow

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

// A suite is some tables and the workloads on them.
type suite struct {
	setup     string            // run first
	tables    map[string]string // the query that makes each table, when it is first used
	layouts   map[string]layout // of the tables that Volley does not get as they are exported
	files     *files            // if not nil, has the tables, and both engines read those
	transient bool              // tables are dropped after each workload, or each row of a grid
	workloads []workload
}

var suites = map[string]func(scale float64) suite{
	"core": coreSuite, "tpch": tpchSuite, "h2o": h2oSuite, "joins": joinsSuite, "fused": fusedSuite, "useless": uselessSuite,
	"sweep": sweepSuite, "sizes": sizesSuite, "orders": ordersSuite, "functions": functionsSuite, "aggregates": aggregatesSuite, "ways": waysSuite,
	"parquet": parquetSuite, "tpch_parquet": tpchParquetSuite, "codecs": codecsSuite, "pushdown": pushdownSuite,
	"limited": limitedSuite, "spilling": spillingSuite, "over": overSuite, "shortcuts": shortcutsSuite, "tpch_limited": tpchLimitedSuite, "mixed": mixedSuite, "phases": phasesSuite,
}

// A workload is one query for both engines.
type workload struct {
	name    string
	target  float64 // DuckDB's time over Volley's
	sql     string
	sqlFrom string // or a query that gives the SQL
	plan    func(*bench) volley.Plan
	opts    []volley.Option
	rows    int     // of its input, where the cost of each is of interest
	limit   int64   // if not zero, the bytes of memory for Volley, and for DuckDB while it is timed
	over    float64 // if not zero, the limit is what Volley needs in order not to spill, divided by this

	// prepared, if not zero, is how often a statement that was prepared once runs in one timing.
	prepared int
	args     []any // of the SQL
	// drain, if not nil, takes Volley's result in place of Stmt.Run, and runPeer is timed in place of the SQL.
	drain   func(context.Context, *volley.Stmt, ...volley.Option) error
	runPeer func(context.Context, *bench) error
	// against, if not nil, replaces DuckDB in the timing by Volley with these options.
	against []volley.Option
	// againstPlan, if not nil, is the plan that then runs.
	againstPlan func(*bench) volley.Plan

	// summary, if not empty, is a query over %s, the result of sql. It spares DuckDB from handing
	// a large result to Go. Volley still produces every batch.
	summary string
	// compared, if not empty, lists the columns whose values do not depend on how ties are broken.
	compared string
	// sortedBy, if not empty, is an ORDER BY that the rows of Volley's answer must be in.
	sortedBy string
	// published, if not empty, gives the right answer, as lines of values between bars under a line of names.
	published string
}

// itself is the [workload.against] that adds no options.
var itself = []volley.Option{}

// A bench is both engines, with a suite's tables.
type bench struct {
	*duck
	suite
	engine   *volley.Engine
	exported map[string]table
	splits   map[string][][]arrow.RecordBatch
	folder   string // for files
	atClose  []func() error
	err      error // of the first table that could not be made
}

// A table is rows as Volley gets them.
type table struct {
	schema  *arrow.Schema
	batches []arrow.RecordBatch
}

func newBench(ctx context.Context, s suite, threads int) (*bench, error) {
	d, err := openDuck(ctx, threads)
	if err != nil {
		return nil, err
	}
	b := &bench{duck: d, suite: s, engine: volley.New(volley.Config{Workers: threads}), exported: map[string]table{},
		splits: map[string][][]arrow.RecordBatch{}}
	if b.folder, err = os.MkdirTemp("", "volley-benchmarks"); err == nil && s.setup != "" {
		_, err = d.conn.ExecContext(ctx, s.setup)
	}
	return b, err
}

func (b *bench) close() (err error) {
	for _, f := range b.atClose {
		err = errors.Join(err, f())
	}
	return errors.Join(err, b.dropTables(context.Background()), b.engine.Close(), b.duck.close(), os.RemoveAll(b.folder))
}

func (b *bench) dropTables(ctx context.Context) error {
	for name, t := range b.exported {
		for _, record := range slices.Concat(append(b.splits[name], t.batches)...) {
			record.Release()
		}
		delete(b.exported, name)
		delete(b.splits, name)
		if _, err := b.conn.ExecContext(ctx, "DROP TABLE IF EXISTS "+name); err != nil {
			return err
		}
	}
	return nil
}

// table returns a table as DuckDB exports it, making it in DuckDB first if need be.
func (b *bench) table(name string) table {
	t, ok := b.exported[name]
	if !ok && b.err == nil {
		ctx := context.Background()
		if query := b.tables[name]; query != "" {
			_, b.err = b.conn.ExecContext(ctx, "CREATE TABLE "+name+" AS "+query)
		}
		if b.err == nil {
			t, b.err = b.export(ctx, "SELECT * FROM "+name)
		}
		if exported := t; b.err == nil && b.layouts[name] != nil {
			t, b.err = b.layouts[name](exported)
			for _, record := range exported.batches {
				record.Release()
			}
		}
		b.exported[name] = t
	}
	return t
}

// from returns the plan that reads a table.
func (b *bench) from(name string) volley.Plan {
	if b.files != nil {
		return b.files.from(b, name)
	}
	t := b.table(name)
	return volley.From(scan.Batches(t.schema, t.batches, scan.Named(name)))
}

// split returns a plan for each value, from 0 on, of a column that a table is stored in the order of.
func (b *bench) split(name, column string, count int, sortedBy ...expr.SortKey) []volley.Plan {
	whole, plans := b.table(name), make([]volley.Plan, count)
	if _, ok := b.splits[name]; !ok && b.err == nil {
		b.splits[name] = make([][]arrow.RecordBatch, count)
		for _, record := range whole.batches {
			values := record.Column(whole.schema.FieldIndices(column)[0]).(*array.Int32).Int32Values()
			for from := 0; from < len(values); {
				to, _ := slices.BinarySearch(values, values[from]+1)
				b.splits[name][values[from]] = append(b.splits[name][values[from]], record.NewSlice(int64(from), int64(to)))
				from = to
			}
		}
	}
	for i, batches := range b.splits[name] {
		plans[i] = volley.From(scan.Batches(whole.schema, batches, scan.SortedBy(sortedBy...)))
	}
	return plans
}

// runVolley plans and runs a workload, and drains its result.
func (b *bench) runVolley(ctx context.Context, w workload, opts ...volley.Option) error {
	stmt, err := b.engine.Prepare(w.plan(b))
	if err != nil {
		return err
	}
	opts = slices.Concat([]volley.Option{volley.MemoryLimit(w.limit)}, opts, w.opts)
	if w.drain != nil {
		return w.drain(ctx, stmt, opts...)
	}
	for range max(w.prepared, 1) {
		for _, err := range stmt.Run(ctx, opts...) {
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// runDuck prepares and runs a workload, and reads its result.
func (b *bench) runDuck(ctx context.Context, w workload) error {
	if w.runPeer != nil {
		return w.runPeer(ctx, b)
	}
	query := w.sql
	if w.summary != "" {
		query = fmt.Sprintf(w.summary, w.sql)
	}
	if w.prepared == 0 {
		_, err := b.rows(ctx, query)
		return err
	}
	stmt, err := b.conn.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	for i := 0; i < w.prepared && err == nil; i++ {
		_, err = valuesOf(stmt.QueryContext(ctx, w.args...))
	}
	return errors.Join(err, stmt.Close())
}
