package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/scan"
	"github.com/volley-arrow/volley/volleytest"
)

func Example() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// station   felt  wind
	// -------  -----  ----
	//       0   -8.1  N
	//       1  -14.1  E
	//       2  -19.5  S
	//       3  -24.8  W
	// read 5000 of 51840 rows
}

func batchOf(t *testing.T, readings []reading) arrow.RecordBatch {
	var columns []arrow.Array
	for i, field := range schema.Fields() {
		column, err := scan.Numbers(field.Type, valuesOf(readings, i))
		if err != nil {
			t.Fatal(err)
		}
		columns = append(columns, column)
	}
	return array.NewRecordBatch(schema, columns, int64(len(readings)))
}

func TestStore(t *testing.T) {
	readings := weather(1)[:100]
	s, err := create(filepath.Join(t.TempDir(), "weather"), slices.Collect(slices.Chunk(readings, 30)))
	if err != nil {
		t.Fatal(err)
	}
	if err := volleytest.TestSource(t.Context(), s.source(), batchOf(t, readings)); err != nil {
		t.Error(err)
	}
}

func TestPrevailing(t *testing.T) {
	if err := volleytest.TestAggregate(t.Context(), prevailing("wind_from", "wind_kmh"), batchOf(t, weather(1)[:100])); err != nil {
		t.Error(err)
	}
}
