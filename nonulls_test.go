package volley_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/teststore"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

// A read in order stands in for a sort that wants NULLs at the other end only if the source says that it has none.
// These are the ways in which it might say so wrongly.

var byV = scan.SortedBy(expr.Asc("v"))

func TestAStoresDictionaryMayHideNulls(t *testing.T) {
	v := tt.Dictionary(tt.JSON("v", tt.Int64, "1, 2, null"), "0, 1, 2")
	record := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "v", Type: v.DataType()}}, nil), []arrow.Array{v.Array}, 3)
	store := teststore.New([]arrow.RecordBatch{record}, func(*scan.Snapshot) {}, byV)
	wantInOrder(t, volley.From(store).Sort(expr.Desc("v")), "2; 1; NULL")
}

func TestADatasetsEndsMayBeEmptyFiles(t *testing.T) {
	type whole struct {
		V int64 `arrow:"v"`
	}
	sorted := func(values string, last scan.Source) volley.Plan {
		middle := tt.Batch(tt.JSON("v", tt.Int64, values))
		var files []scan.File
		for _, source := range []scan.Source{scan.Structs([]whole{{1}}), scan.Batches(middle.Schema(), []arrow.RecordBatch{middle}), last} {
			files = append(files, scan.File{Open: func(context.Context) (scan.Source, error) { return source, nil }})
		}
		source, err := scan.Dataset(t.Context(), "all", files, byV)
		if err != nil {
			t.Fatal(err)
		}
		return volley.From(source).Sort(expr.Desc("v"))
	}
	unknown := scan.Store(arrow.NewSchema([]arrow.Field{{Name: "v", Type: tt.Int64}}, nil), func(context.Context) (scan.Snapshot, error) {
		return scan.Snapshot{Read: func(context.Context, scan.Chunk) (arrow.Array, error) { return nil, os.ErrNotExist }}, nil
	})
	for _, last := range []scan.Source{scan.Structs([]whole{}), unknown} {
		wantInOrder(t, sorted("2, null", last), "2; 1; NULL")
		if _, profile := profiled(t, sorted("2, 3", last)); !strings.Contains(profile.String(), "read in reverse") {
			t.Errorf("without NULLs, it still sorts: %v", profile)
		}
	}
}

func TestAReplacedFileMayBringNulls(t *testing.T) {
	content := func(values string) []byte {
		return ipcBytes(t, false, []arrow.RecordBatch{tt.Batch(tt.JSON("v", tt.Int64, values))})
	}
	path := writeFile(t, content("1, 2"))
	source, err := scan.IPC(t.Context(), path, byV)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(writeFile(t, content("1, 2, null")), path); err != nil {
		t.Fatal(err)
	}
	wantInOrder(t, volley.From(source).Sort(expr.Asc("v")), "1; 2; NULL")
	_, err = tt.Read(t, newEngine(t, volley.Config{}).Run(t.Context(), volley.From(source).Sort(expr.Desc("v"))))
	checkError(t, err, volley.ErrCorrupt, "has changed", `"v"`)
}
