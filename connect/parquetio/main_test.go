package parquetio_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"go.uber.org/goleak"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/connect/parquetio/parquetwrite"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var col = expr.Col

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func inMemory(record arrow.RecordBatch) scan.Source {
	return scan.Batches(record.Schema(), []arrow.RecordBatch{record})
}

// newEngine returns an engine that must have freed everything by the end of the test.
func newEngine(t *testing.T, workers int) *volley.Engine {
	engine := volley.New(volley.Config{Workers: workers})
	t.Cleanup(func() {
		if stats := engine.Stats(); stats.MemoryInUse != 0 || stats.QueriesRunning != 0 {
			t.Errorf("at the end, the engine has %+v", stats)
		}
	})
	return engine
}

func encode(t *testing.T, p volley.Plan, props ...parquet.WriterProperty) []byte {
	t.Helper()
	var file bytes.Buffer
	stmt := must(newEngine(t, 2).Prepare(p))
	if err := parquetwrite.To(t.Context(), &file, stmt.Schema(), stmt.Run(t.Context()), props...); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func table(columns ...tt.Column) volley.Plan { return volley.From(inMemory(tt.Batch(columns...))) }

// numbers has a column n that counts from a number on.
func numbers(from, rows int) volley.Plan {
	return table(tt.Ints("n", rows, func(row int) int { return from + row }))
}

// folderOf writes files, by their paths, and returns the folder that they are in.
func folderOf(t *testing.T, files map[string][]byte) string {
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func open(t *testing.T, path string, opts ...scan.Option) volley.Plan {
	return volley.From(must(parquetio.Open(t.Context(), path, opts...)))
}

// run returns the rows of a plan that must succeed, with semicolons between them.
func run(t *testing.T, p volley.Plan, opts ...volley.Option) (string, volley.Profile) {
	t.Helper()
	var profile volley.Profile
	lines, err := tt.Read(t, newEngine(t, 3).Run(t.Context(), p, append(opts, volley.ProfileTo(&profile))...))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(lines, "; "), profile
}

func want(t *testing.T, p volley.Plan, rows string, opts ...volley.Option) volley.Profile {
	t.Helper()
	got, profile := run(t, p, opts...)
	if got != rows {
		t.Errorf("got %.300q, want %.300q, from\n%v", got, rows, profile)
	}
	return profile
}

func wantError(t *testing.T, err, kind error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(fmt.Sprint(err), text) {
			t.Errorf("the error %q lacks %q", err, text)
		}
	}
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Errorf("got the error %v, want %v", err, kind)
	}
}
