package volley_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

// A folder is the columns of IPC files, by their paths.
type folder map[string][]tt.Column

func (f folder) open(t *testing.T, opts ...scan.Option) (scan.Source, error) {
	root := t.TempDir()
	for name, columns := range f {
		path := filepath.Join(root, name)
		content := ipcBytes(t, false, []arrow.RecordBatch{tt.Batch(columns...)})
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return scan.IPC(t.Context(), root, opts...)
}

func (f folder) plan(t *testing.T, opts ...scan.Option) volley.Plan {
	t.Helper()
	source, err := f.open(t, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return volley.From(source)
}

func valuesOf(t arrow.DataType, values string) []tt.Column {
	return []tt.Column{tt.JSON("v", t, values)}
}

func typesOf(t *testing.T, p volley.Plan) string {
	stmt, err := newEngine(t, volley.Config{}).Prepare(p)
	if err != nil {
		t.Fatal(err)
	}
	var types []string
	for _, field := range stmt.Schema().Fields() {
		types = append(types, field.Name+" "+field.Type.String())
	}
	return strings.Join(types, ", ")
}

func TestHivePartitions(t *testing.T) {
	files := folder{
		"n=-2/day=2024-02-29/m=01/s=a%2Fb+c%3D/ok=true/f":                       valuesOf(tt.Int64, "1, 2"),
		"n=10/day=2025-01-01/m=12/s=100%/ok=false/f":                            valuesOf(tt.Int64, "3"),
		"n=11/day=2025-01-01/m=12/s=none/ok=false/f":                            valuesOf(tt.Int64, ""),
		"n=__HIVE_DEFAULT_PARTITION__/plain/s=__HIVE_DEFAULT_PARTITION__/v=9/f": valuesOf(tt.Int64, "4"),
	}
	p := files.plan(t)
	if got := typesOf(t, p); got != "v int64, n int64, day date32, m utf8, s utf8, ok bool" {
		t.Error(got)
	}
	wantInOrder(t, p, "1 -2 2024-02-29 01 a/b+c= true; 2 -2 2024-02-29 01 a/b+c= true; 3 10 2025-01-01 12 100% false; 4 NULL NULL NULL NULL NULL")
	want(t, p.GroupBy("n").Agg(expr.CountAll()), "-2 2; 10 1; NULL 1")
	wantInOrder(t, files.plan(t, scan.PartitionType("m", tt.Int16)).Filter(col("m").Eq(1)).Select("v", "m"), "1 1; 2 1")
	_, err := files.open(t, scan.PartitionType("s", tt.Int16))
	checkError(t, err, volley.ErrInvalidCast, `"a/b+c="`, "n=-2")
	_, err = files.open(t, scan.PartitionType("month", tt.Int16))
	checkError(t, err, nil, "month=")

	for rows, p := range map[string]volley.Plan{
		"pruned 3 rows in 2 files": p.Filter(col("n").Mod(5).Eq(0)),
		"3 rows in 2 files":        p.Filter(col("day").IsNull()),
		"2 rows in 2 files":        p.Filter(col("ok").Or(col("n").Gt(10))),
		"[table, pruned 3 rows":    p.Join(from(tt.JSON("n", tt.Int16, "10, -1, 11")), volley.Inner, volley.Using("n"), volley.BuildRight()),
	} {
		lines, profile := profiled(t, p)
		_, plain := profiled(t, p, volley.Without(volley.Pruning))
		if !strings.Contains(profile.String(), rows) || plain.RowsScanned <= profile.RowsScanned || len(lines) == 0 {
			t.Errorf("%v lacks %q", profile, rows)
		}
	}
}

func TestTooManyPartitionKeys(t *testing.T) {
	files := folder{}
	for i := range 257 {
		files[fmt.Sprint("k", i, "=1/f")] = valuesOf(tt.Int16, "1")
	}
	_, err := files.open(t)
	checkError(t, err, nil, "256 different keys")
}

func TestColumnsAreMatchedByName(t *testing.T) {
	list := arrow.ListOf(tt.Int32)
	p := folder{
		"1": {tt.JSON("a", tt.Int16, "1, null"), tt.JSON("b", arrow.Null, "null, null")},
		"2": {tt.JSON("c", list, "[5]"), tt.JSON("a", tt.Int64, "5000000000")},
		"3": {tt.Dictionary(tt.JSON("b", tt.String, "'x'"), "0, 0"), tt.Dictionary(tt.JSON("a", tt.Int32, "7"), "0, null")},
	}.plan(t)
	wantInOrder(t, p, "1 NULL NULL; NULL NULL NULL; 5000000000 NULL [5]; 7 x NULL; NULL x NULL")
	if _, profile := profiled(t, p.Filter(col("b").Eq("x"))); profile.RowsScanned != 2 {
		t.Errorf("files without the column were read: %v", profile)
	}

	timestamp := func(unit arrow.TimeUnit, zone string) arrow.DataType {
		return &arrow.TimestampType{Unit: unit, TimeZone: zone}
	}
	for _, c := range []struct {
		a, b       []tt.Column
		wide, rows string
	}{
		{valuesOf(tt.Int16, "-1"), valuesOf(arrow.PrimitiveTypes.Uint32, "4000000000"), "int64", "-1; 4000000000"},
		{valuesOf(tt.Int64, "-1"), valuesOf(tt.Uint64, "3"), "decimal(20, 0)", "-1; 3"},
		{valuesOf(arrow.PrimitiveTypes.Float32, "0.5"), valuesOf(tt.Int32, "16777217"), "float64", "0.5; 1.6777217e+07"},
		{valuesOf(tt.Decimal(5, 1), "'1.5'"), valuesOf(tt.Decimal(4, 3), "'0.125'"), "decimal(7, 3)", "1.5; 0.125"},
		{valuesOf(arrow.FixedWidthTypes.Duration_s, "'2s'"), valuesOf(arrow.FixedWidthTypes.Duration_ms, "'3ms'"), "duration[ms]", "2000ms; 3ms"},
		{valuesOf(arrow.BinaryTypes.LargeString, "'a'"), valuesOf(arrow.BinaryTypes.StringView, "'b'"), "utf8", "a; b"},
		{a: valuesOf(tt.Int64, "1"), b: valuesOf(tt.Float64, "1")},
		{a: valuesOf(tt.Int64, "1"), b: valuesOf(tt.String, "'1'")},
		{a: valuesOf(timestamp(arrow.Second, ""), "1"), b: valuesOf(timestamp(arrow.Second, "UTC"), "1")},
		{a: valuesOf(list, "[]"), b: valuesOf(arrow.ListOf(tt.String), "[]")},
	} {
		source, err := folder{"first.arrow": c.a, "second.arrow": c.b}.open(t)
		if c.wide == "" {
			checkError(t, err, volley.ErrCorrupt, `"v"`, "first.arrow", "second.arrow")
		} else if err != nil {
			t.Fatal(err)
		} else if wantInOrder(t, volley.From(source), c.rows); typesOf(t, volley.From(source)) != "v "+c.wide {
			t.Errorf("got %s, want %s", typesOf(t, volley.From(source)), c.wide)
		}
	}
	late := folder{"early": valuesOf(timestamp(arrow.Nanosecond, ""), "1"), "late": valuesOf(timestamp(arrow.Second, ""), "'9999-01-01'")}
	wantError(t, late.plan(t), volley.ErrOverflow, "late", `"v"`)
}

func TestSortedFolder(t *testing.T) {
	files := folder{"p-1": valuesOf(tt.Int32, "1, 2"), "p-2": valuesOf(tt.Int64, ""), "p-9": valuesOf(tt.Int64, "2, 5"), "p-10": valuesOf(tt.Int64, "7")}
	p := files.plan(t, scan.SortedBy(expr.Asc("v")))
	wantInOrder(t, volley.Merge([]volley.Plan{p, from(tt.JSON("v", tt.Int64, "3"))}, expr.Asc("v")), "1; 2; 2; 3; 5; 7")
	if lines, profile := profiled(t, p.Sort(expr.Desc("v"))); fmt.Sprint(lines) != "[7 5 2 2 1]" || !strings.Contains(profile.String(), "read in reverse") {
		t.Errorf("got %v from %v", lines, profile)
	}
	files["p-11"] = valuesOf(tt.Int64, "6")
	wantError(t, files.plan(t, scan.SortedBy(expr.Asc("v"))), volley.ErrUnsorted)
}

// A watchedSource counts the readings that are open.
type watchedSource struct {
	scan.Source
	open, most *atomic.Int64
}

type watchedSplits struct {
	scan.Splits
	open *atomic.Int64
}

func (s watchedSource) Open(ctx context.Context, r scan.Request) (scan.Splits, error) {
	now := s.open.Add(1)
	for most := s.most.Load(); now > most && !s.most.CompareAndSwap(most, now); {
		most = s.most.Load()
	}
	splits, err := s.Source.Open(ctx, r)
	return watchedSplits{splits, s.open}, err
}

func (s watchedSplits) Close() {
	s.Splits.Close()
	s.open.Add(-1)
}

func TestManyFilesNeedLittleAtOnce(t *testing.T) {
	record := tt.Batch(tt.Dictionary(tt.JSON("s", tt.String, "'a', 'b'"), strings.Repeat("0, 1, ", 49)+"0, 0"))
	for _, remote := range []bool{false, true} {
		var open, most atomic.Int64
		files := make([]scan.File, 3000)
		for i := range files {
			files[i] = scan.File{Name: fmt.Sprint(i), Folders: fmt.Sprint("k=", i), Remote: remote, Open: func(context.Context) (scan.Source, error) {
				return watchedSource{scan.Batches(record.Schema(), []arrow.RecordBatch{record}), &open, &most}, nil
			}}
		}
		source, err := scan.Dataset(t.Context(), "many", files)
		if err != nil {
			t.Fatal(err)
		}
		p := volley.From(source)
		if lines, _ := profiled(t, p.GroupBy("s").Agg(expr.Sum("k")).Sort(expr.Asc("s")), volley.MemoryLimit(1<<20)); fmt.Sprint(lines) != "[a 229423500 b 220426500]" {
			t.Error(lines)
		}
		if _, profile := profiled(t, p.Sort(expr.Asc("k")).Limit(3), volley.Workers(1)); profile.RowsScanned > 30_000 {
			t.Errorf("the cut-off spared little: %v", profile)
		}
		if profiled(t, p.Limit(150)); open.Load() != 0 || most.Load() > 12 {
			t.Errorf("%d files were open at once, and %d still are", most.Load(), open.Load())
		}
	}
}

func TestAFileThatCannotBeReadSaysWhy(t *testing.T) {
	_, err := scan.Dataset(t.Context(), "all", []scan.File{{Name: "bad", Open: func(context.Context) (scan.Source, error) {
		return scan.Structs([]struct{ C chan int }{}), nil
	}}})
	checkError(t, err, nil, "bad", "field C")
}
