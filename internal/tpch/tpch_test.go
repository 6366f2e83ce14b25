package tpch_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/internal/tpch"
)

const folder = "../../testdata/tpch"

func TestAnswers(t *testing.T) {
	engine := volley.New(volley.Config{Workers: 3})
	tables := func(name string) volley.Plan {
		source, err := parquetio.Open(t.Context(), filepath.Join(folder, name+".parquet"))
		if err != nil {
			t.Fatal(err)
		}
		return volley.From(source)
	}
	for number := 1; number <= 22; number++ {
		text, err := os.ReadFile(filepath.Join(folder, fmt.Sprintf("q%02d.txt", number)))
		if err != nil {
			t.Fatal(err)
		}
		want := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
		for _, opt := range []volley.Option{volley.Without(), volley.BatchRows(100), volley.Without(volley.AllShortcuts), volley.SpillAfter(100_000)} {
			var got []string
			for record, err := range engine.Run(t.Context(), tpch.Queries[number](tables), opt) {
				if err != nil {
					t.Fatalf("Q%d: %v", number, err)
				}
				got = append(got, lines(record)...)
			}
			if !slices.EqualFunc(got, want, sameRow) {
				t.Fatalf("Q%d gives\n%s\nand should give\n%s", number, strings.Join(got, "\n"), text)
			}
		}
	}
}

func lines(record arrow.RecordBatch) (all []string) {
	for row := range int(record.NumRows()) {
		var values []string
		for _, column := range record.Columns() {
			values = append(values, column.ValueStr(row))
		}
		all = append(all, strings.Join(values, "|"))
	}
	return all
}

// sameRow lets numbers differ in how they are written, and in their last digits.
func sameRow(got, want string) bool {
	return slices.EqualFunc(strings.Split(got, "|"), strings.Split(want, "|"), func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 1e-14*math.Abs(y)
	})
}
