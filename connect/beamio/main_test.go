package beamio

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/metrics"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
	"google.golang.org/grpc"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/connect/parquetio/parquetwrite"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

// TestMain keeps Beam on this machine. With no endpoint, Prism runs in this process and listens on
// localhost, as the loopback worker does, so nothing is downloaded and no container starts.
func TestMain(m *testing.M) {
	flag.Parse()
	*jobopts.Endpoint, *jobopts.EnvironmentType = "", "loopback"
	folder := must(os.MkdirTemp("", "beamio")) // Beam leaves a file for each job
	check(os.Setenv("TMPDIR", folder))
	check(os.Unsetenv("CLOUD_PROF_JOB_NAME")) // a worker would start a cloud profiler
	grpcx.Dial = func(ctx context.Context, endpoint string, timeout time.Duration) (*grpc.ClientConn, error) {
		if host, _, _ := net.SplitHostPort(endpoint); host != "localhost" {
			return nil, fmt.Errorf("%s is not on loopback", endpoint)
		}
		if r := rerunning.Load(); r != nil {
			return r.dial(endpoint)
		}
		return grpcx.DefaultDial(ctx, endpoint, timeout)
	}
	beam.RegisterFunction(linesOf)
	beam.RegisterFunction(stamp)
	beam.RegisterType(reflect.TypeFor[saveFn]())
	beam.Init()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	if os.Getenv(workerVariable) != "" {
		serveAsWorker()
	} else {
		m.Run()
	}
	check(os.RemoveAll(folder))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

var seeds = flag.Int("seeds", 30, "how many random plans to run")

var col = expr.Col

type tables = func(string) volley.Plan

var queries atomic.Int64

// query registers a plan for a worker in this process.
func query(write PlanFunc) Query { return Register(fmt.Sprint("query ", queries.Add(1)), write) }

// useEngine gives the process another engine for one test, and checks that it is left idle.
func useEngine(t testing.TB, config volley.Config) {
	process.Lock()
	defer process.Unlock()
	old := process.worker
	process.worker = newWorker(config)
	engine := process.engine
	t.Cleanup(func() {
		for deadline := time.Now().Add(10 * time.Second); engine.Stats().MemoryInUse != 0; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) { // side inputs are dropped soon after their worker stops
				t.Errorf("the engine is left with %+v", engine.Stats())
				break
			}
		}
		process.Lock()
		defer process.Unlock()
		process.worker = old
	})
}

// A trial is a pipeline of any number of queries, whose answers are compared with those of one engine.
type trial struct {
	testing.TB
	pipeline *beam.Pipeline
	scope    beam.Scope
	tables   Tables
	sources  map[string]scan.Source
	checks   []func()
}

func newTrial(t testing.TB) *trial {
	p, s := beam.NewPipelineWithRoot()
	return &trial{TB: t, pipeline: p, scope: s, tables: Tables{}, sources: map[string]scan.Source{}}
}

// create adds a table with an element for each so many rows, and the same again as "small name".
func (t *trial) create(name string, rows int64, columns ...tt.Column) {
	record := tt.Batch(columns...)
	batches := []Batch{}
	for _, some := range tt.Cut(record, rows) {
		batches = append(batches, must(NewBatches(t.Context(), record.Schema(), some))...)
	}
	t.add(name, must(FromCollection(t.scope, record.Schema(), beam.CreateList(t.scope, batches))), scan.Batches(record.Schema(), []arrow.RecordBatch{record}))
}

func (t *trial) read(name string, files Parquet) {
	t.add(name, must(ReadParquet(t.Context(), t.scope, files)), must(parquetio.Open(t.Context(), files.Path)))
}

func (t *trial) add(name string, table Table, source scan.Source) {
	t.tables[name], t.tables["small "+name] = table, table.Small()
	t.sources[name], t.sources["small "+name] = source, source
}

func writeParquet(t testing.TB, path string, groupRows int64, columns ...tt.Column) string {
	record := tt.Batch(columns...)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	rows := func(yield func(arrow.RecordBatch, error) bool) { yield(record, nil) }
	check(parquetwrite.File(t.Context(), path, record.Schema(), rows, parquet.WithMaxRowGroupLength(groupRows)))
	return path
}

// alone returns the answer of one engine.
func (t *trial) alone(q Query) []string {
	var opts []volley.Option
	for name, value := range q.job.Values {
		opts = append(opts, volley.Bind(name, value))
	}
	write, _ := planFuncs.find(q.job.Query)
	p := write(func(name string) volley.Plan { return volley.From(t.sources[name]) })
	return must(tt.Read(t, volley.New(volley.Config{}).Run(t.Context(), p, opts...)))
}

// compare has the query checked against one engine, and returns its stages.
func (t *trial) compare(name string, q Query) string {
	t.Helper()
	result, err := q.Apply(t.scope.Scope(name), t.tables)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	stages := must(q.Explain(t.tables))
	t.expect(name+"\n"+stages, result, t.alone(q)...)
	return stages
}

// expect has a table's rows checked, in any order.
func (t *trial) expect(name string, table Table, want ...string) {
	path := filepath.Join(t.TempDir(), "rows")
	lines := beam.WindowInto(t.scope, window.NewGlobalWindows(), beam.ParDo(t.scope, linesOf, table.Collection()))
	beam.ParDo0(t.scope, &saveFn{path}, beam.Impulse(t.scope), beam.SideInput{Input: lines})
	t.checks = append(t.checks, func() {
		got := strings.Split(string(must(os.ReadFile(path))), "\n")
		got, want := canonical(got[:len(got)-1]), canonical(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s\ngives %d rows\n%.2000s\nand should give %d\n%.2000s", name, len(got), strings.Join(got, "\n"), len(want), strings.Join(want, "\n"))
		}
	})
}

// canonical sorts lines, and drops the sign of zero, which a group may take from any of its rows.
func canonical(lines []string) (sorted []string) {
	for _, line := range lines {
		values := strings.Split(line, " ")
		for i := range values {
			if values[i] == "-0" {
				values[i] = "0"
			}
		}
		sorted = append(sorted, strings.Join(values, " "))
	}
	slices.Sort(sorted)
	return sorted
}

func linesOf(w beam.Window, b Batch) (string, error) {
	record, err := b.Record()
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, line := range tt.Lines(record) {
		if interval, ok := w.(window.IntervalWindow); ok {
			fmt.Fprint(&text, "at ", interval.Start.Milliseconds()/1000, ": ")
		}
		text.WriteString(line + "\n")
	}
	return text.String(), nil
}

// saveFn writes all that the runner has committed of a collection, and may do so twice.
type saveFn struct{ Path string }

func (fn *saveFn) ProcessElement(_ []byte, lines []string) error {
	return os.WriteFile(fn.Path, []byte(strings.Join(lines, "")), 0o600)
}

func (t *trial) execute() (beam.PipelineResult, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	return prism.Execute(ctx, t.pipeline)
}

// run runs the pipeline and its checks, and returns the totals of its counters and the size of its largest element.
func (t *trial) run() map[string]int64 {
	t.Helper()
	result, err := t.execute()
	if err != nil {
		t.Fatal(err)
	}
	for _, check := range t.checks {
		check()
	}
	totals := map[string]int64{}
	ours := result.Metrics().Query(func(m metrics.SingleResult) bool { return m.Namespace() == "volley" })
	for _, counter := range ours.Counters() {
		totals[counter.Name()] += counter.Committed
	}
	for _, sizes := range ours.Distributions() {
		totals["largest"] = max(totals["largest"], sizes.Result().Max)
	}
	return totals
}

func wantText(t testing.TB, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("%q is not in:\n%v", part, text)
		}
	}
}
