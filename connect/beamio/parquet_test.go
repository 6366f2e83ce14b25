package beamio

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func TestSplitsHaveTheSchemaOfTheTable(t *testing.T) {
	useEngine(t, volley.Config{})
	trial, folder := newTrial(t), t.TempDir()
	writeParquet(t, filepath.Join(folder, "day=1", "a"), 2, tt.JSON("n", tt.Int16, "1, 2, 3"))
	writeParquet(t, filepath.Join(folder, "day=x", "b"), 2, tt.JSON("s", tt.String, "'s'"), tt.JSON("n", tt.Int64, "5000000000"))
	want := []string{"1 NULL 1", "2 NULL 1", "3 NULL 1", "5000000000 s x"}
	trial.expect("a split for each row group", must(ReadParquet(t.Context(), trial.scope, Parquet{Path: folder, SplitBytes: 1})), want...)

	scheme := strings.ToLower(filepath.Base(filepath.Dir(folder)))
	RegisterFS(scheme, os.DirFS(folder))
	trial.expect("one split in a file system", must(ReadParquet(t.Context(), trial.scope, Parquet{Path: scheme + "://."})), want...)

	t.Chdir(folder)
	typed := must(ReadParquet(t.Context(), trial.scope, Parquet{Path: "*=1/a", PartitionTypes: map[string]arrow.DataType{"day": tt.Int16}}))
	t.Chdir(t.TempDir())
	wantText(t, typed.Schema(), "day: type=int16")
	trial.expect("a relative path", typed, "1 1", "2 1", "3 1")
	if tasks := trial.run()["tasks"]; tasks != 3+1+1 {
		t.Errorf("there were %d tasks", tasks)
	}
}

func TestFiltersAndSideInputsPruneTheScan(t *testing.T) {
	useEngine(t, volley.Config{})
	trial := newTrial(t)
	trial.read("t", Parquet{Path: writeParquet(t, t.TempDir()+"/t", 100, tt.Ints("k", 10_000, func(i int) int { return i })), SplitBytes: 10_000})
	trial.create("keys", 9, tt.JSON("k", tt.Int64, "5001, 5002"))
	trial.compare("filter", query(func(table tables) volley.Plan { return table("t").Filter(col("k").Lt(50)).Agg(expr.Sum("k")) }))
	trial.compare("join", joining("t", "small keys", volley.Semi, volley.Using("k")))
	if counts := trial.run(); counts["rows_scanned"] > 300 {
		t.Errorf("row groups were read in vain: %v", counts)
	}
}

func TestFilesThatAreMissingOrChange(t *testing.T) {
	useEngine(t, volley.Config{})
	trial, path := newTrial(t), t.TempDir()+"/table"
	for part, files := range map[string]Parquet{path: {Path: path}, `scheme "s3"`: {Path: "s3://bucket/x"}, "SplitBytes": {Path: path, SplitBytes: -1}} {
		_, err := ReadParquet(t.Context(), trial.scope, files)
		wantText(t, err, part)
	}
	trial.read("t", Parquet{Path: writeParquet(t, path, 10, tt.JSON("n", tt.Int64, "1, 2"))})
	trial.expect("changed", trial.tables["t"])
	writeParquet(t, path, 10, tt.JSON("n", tt.Int64, "1, 3"))
	_, err := trial.execute()
	wantText(t, err, path, "has changed")
}
