package parquetio_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func TestSplitsMakeUpTheTable(t *testing.T) {
	root := folderOf(t, map[string][]byte{
		"k=1/a": encode(t, numbers(0, 1000), parquet.WithMaxRowGroupLength(100)),
		"k=1/b": encode(t, numbers(0, 0)),
		"k=x/c": encode(t, table(tt.JSON("n", tt.Int16, "-1, -2"), tt.JSON("other", tt.Bool, "true, null"))),
	})
	engine := newEngine(t, 2)
	all := must(tt.Read(t, engine.Run(t.Context(), open(t, root))))
	var counts []int
	for _, bytes := range []int64{1, 5000, 1 << 40} {
		schema, splits, err := parquetio.Splits(t.Context(), nil, root, bytes)
		if err != nil {
			t.Fatal(err)
		}
		var rows []string
		for _, split := range splits {
			rows = append(rows, must(tt.Read(t, engine.Run(t.Context(), volley.From(must(split.Open(t.Context(), nil, schema))))))...)
		}
		if counts = append(counts, len(splits)); !slices.Equal(rows, all) {
			t.Errorf("splits of %d bytes give %.300s", bytes, fmt.Sprint(rows))
		}
	}
	if counts[0] != 11 || counts[1] <= 1 || counts[1] >= 11 || counts[2] != 1 {
		t.Errorf("the numbers of splits are %v", counts)
	}
}

func TestASplitThatNoLongerFits(t *testing.T) {
	root := folderOf(t, map[string][]byte{"a": encode(t, numbers(0, 10))})
	schema, splits, err := parquetio.Splits(t.Context(), os.DirFS(root), "a", 1)
	if err != nil {
		t.Fatal(err)
	}
	beyond := slices.Clone(splits[0])
	beyond[0].End++
	_, err = beyond.Open(t.Context(), os.DirFS(root), schema)
	wantError(t, err, nil, "a: ", "the file has 1")

	if err := os.WriteFile(filepath.Join(root, "a"), encode(t, numbers(1, 11)), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = splits[0].Open(t.Context(), os.DirFS(root), schema)
	wantError(t, err, volley.ErrCorrupt, "a: ", "has changed")
}
