package parquetio_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func TestFoldersAndGlobs(t *testing.T) {
	root := folderOf(t, map[string][]byte{
		"k=1/a.PARQUET":  encode(t, table(tt.JSON("n", tt.Int16, "1, 2"))),
		"k=1/empty":      encode(t, table(tt.JSON("s", tt.String, ""))),
		"k=2/b.snappy.p": encode(t, table(tt.JSON("s", tt.String, "'x'"), tt.JSON("n", tt.Int64, "5000000000"))),
		"_SUCCESS":       nil, "k=2/.b.crc": {1},
	})
	want(t, open(t, root), "1 NULL 1; 2 NULL 1; 5000000000 x 2")
	want(t, open(t, filepath.Join(root, "*", "*.p")), "x 5000000000 2")
	want(t, open(t, filepath.Join(root, "k=1", "empty")), "")
	want(t, volley.From(must(parquetio.OpenFS(t.Context(), os.DirFS(root), "."))).Filter(col("n").Gt(1)).Select("k"), "1; 2")
	if profile := want(t, open(t, root).Filter(col("n").Gt(2)).Agg(expr.CountAll()), "1"); profile.RowsScanned != 1 {
		t.Errorf("the statistics of a narrower type were of no use: %v", profile)
	}
}

func TestErrorsNameTheFile(t *testing.T) {
	good := encode(t, numbers(0, 1000))
	for _, content := range [][]byte{nil, []byte("a,b\n1,2\n3,4\n5,6\n"), good[:len(good)/2]} {
		_, err := parquetio.Open(t.Context(), folderOf(t, map[string][]byte{"a": good, "bad.parquet": content, "c": good}))
		wantError(t, err, volley.ErrCorrupt, "bad.parquet")
	}
	_, err := parquetio.Open(t.Context(), folderOf(t, map[string][]byte{"ints": good, "texts": encode(t, table(tt.JSON("n", tt.String, "'1'")))}))
	wantError(t, err, volley.ErrCorrupt, "ints", "texts", `"n"`)
	_, err = parquetio.Open(t.Context(), filepath.Join(t.TempDir(), "none-*.parquet"))
	wantError(t, err, fs.ErrNotExist, "none-*")
	_, err = parquetio.OpenFiles(t.Context(), nil)
	wantError(t, err, nil, "no files")

	root := folderOf(t, map[string][]byte{"a": good, "rewritten": good})
	p := open(t, root)
	if err := os.WriteFile(filepath.Join(root, "rewritten"), encode(t, numbers(0, 900)), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = tt.Read(t, newEngine(t, 2).Run(t.Context(), p))
	wantError(t, err, volley.ErrCorrupt, "rewritten", "has changed")
}

func TestDeletedRows(t *testing.T) {
	root := folderOf(t, map[string][]byte{"a": encode(t, numbers(0, 5), parquet.WithMaxRowGroupLength(2)), "b": encode(t, numbers(5, 2)), "c": encode(t, numbers(7, 2))})
	source := must(parquetio.OpenFiles(t.Context(), []parquetio.File{
		{Name: filepath.Join(root, "a"), Deleted: roaring64.BitmapOf(0, 2, 3)},
		{Name: filepath.Join(root, "b"), Deleted: roaring64.BitmapOf(0, 1)},
		{Name: filepath.Join(root, "c")},
	}, scan.SortedBy(expr.Asc("n"))))
	want(t, volley.From(source), "1; 4; 7; 8")
	want(t, volley.From(source).Sort(expr.Desc("n")), "8; 7; 4; 1")
	want(t, volley.From(source).Agg(expr.CountAll()), "4")
}

func TestMergeAndLatest(t *testing.T) {
	var parts []volley.Plan
	for version, step := range []int{1, 2, 3} {
		files := map[string][]byte{}
		for file := range 12 {
			rows := table(tt.Ints("k", 3000/step, func(row int) int { return 3000*file + row*step })).With(expr.Lit(version).As("v"))
			files[fmt.Sprint("part-", file)] = encode(t, rows, parquet.WithMaxRowGroupLength(700))
		}
		parts = append(parts, open(t, folderOf(t, files), scan.SortedBy(expr.Asc("k"))))
	}
	want(t, volley.Merge(parts, expr.Asc("k")).Limit(6), "0 0; 0 1; 0 2; 1 0; 2 0; 2 1")
	latest := volley.Latest(parts, volley.LatestBy{Key: []expr.SortKey{expr.Asc("k")}})
	want(t, latest.GroupBy("v").Agg(expr.CountAll()).Sort(expr.Asc("v")), "0 12000; 1 12000; 2 12000")
	profile := want(t, latest.Sort(expr.Desc("k")).Limit(4), "35999 0; 35998 1; 35997 2; 35996 1", volley.BatchRows(64))
	if !strings.Contains(profile.String(), "read in reverse") || profile.RowsScanned > 33_000 {
		t.Errorf("the newest rows took %v", profile)
	}
}

func openDescriptors() int {
	entries, _ := os.ReadDir("/proc/self/fd") // none, on systems that do not tell
	return len(entries)
}

func TestThousandsOfFiles(t *testing.T) {
	content, files := encode(t, numbers(0, 100)), map[string][]byte{}
	for i := range 2000 {
		files[fmt.Sprintf("day=%d/part-%d", i/100, i)] = content
	}
	root := folderOf(t, files)
	before, most, rows := openDescriptors(), 0, int64(0)
	p := open(t, root)
	for record, err := range newEngine(t, 3).Run(t.Context(), p, volley.MemoryLimit(2<<20)) {
		if err != nil {
			t.Fatal(err)
		}
		most, rows = max(most, openDescriptors()), rows+record.NumRows()
	}
	if rows != 200_000 || most > before+6 || openDescriptors() > before {
		t.Errorf("%d rows, with %d descriptors before, %d at most and %d after", rows, before, most, openDescriptors())
	}
}

func TestStoppingFreesEverything(t *testing.T) {
	content := encode(t, numbers(0, 200_000), parquet.WithMaxRowGroupLength(30_000))
	root := folderOf(t, map[string][]byte{"a": content, "b": content, "c": content})
	p, engine, before := open(t, root), newEngine(t, 3), openDescriptors()
	for _, err := range engine.Run(t.Context(), p) {
		if err != nil {
			t.Error(err)
		}
		break
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range engine.Run(ctx, p) {
		cancel()
	}
	wantError(t, last, context.Canceled)
	_, err := parquetio.Open(ctx, root)
	wantError(t, err, context.Canceled)
	_, err = tt.Read(t, engine.Run(t.Context(), p, volley.MemoryLimit(20<<10)))
	wantError(t, err, volley.ErrMemoryLimit)
	if openDescriptors() > before {
		t.Errorf("%d descriptors before, and %d after", before, openDescriptors())
	}
}
