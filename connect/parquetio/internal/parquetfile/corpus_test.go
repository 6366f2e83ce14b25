package parquetfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/expr"
)

func corpus(t *testing.T, path ...string) string {
	folder := os.Getenv("VOLLEY_CORPUS")
	if folder == "" {
		t.Skip("VOLLEY_CORPUS is not set")
	}
	return filepath.Join(folder, filepath.Join(path...))
}

func TestCorpus(t *testing.T) {
	expected, compared := map[string]string{}, 0
	walk := func(folder, extension string, visit func(name, path string)) {
		err := filepath.WalkDir(corpus(t, folder), func(path string, _ fs.DirEntry, err error) error {
			if name, ok := strings.CutSuffix(filepath.Base(path), extension); ok {
				visit(name, path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	walk("expected", ".arrows", func(name, path string) { expected[name] = path })
	walk("parquet", ".parquet", func(name, path string) {
		if name == "incorrect_map_schema" || name == "int96_from_spark" {
			return
		}
		compared++
		t.Run(name, func(t *testing.T) {
			stream := must(ipc.NewReader(bytes.NewReader(must(os.ReadFile(expected[name])))))
			defer stream.Release()
			batches, rows := []arrow.RecordBatch{array.NewRecordBuilder(memory.DefaultAllocator, stream.Schema()).NewRecordBatch()}, []string{}
			for stream.Next() {
				stream.RecordBatch().Retain()
				batches, rows = append(batches, stream.RecordBatch()), append(rows, lines(stream.RecordBatch())...)
			}
			source := open(t, must(os.ReadFile(path)))
			for i, field := range stream.Schema().Fields() {
				if got := source.Info().Schema.Field(i); got.Name != field.Name || got.Type.ID() != field.Type.ID() {
					t.Errorf("field %d is %v, want %v", i, got, field)
				}
			}
			for _, batchRows := range []int{0, 3} {
				got, _ := run(t, volley.From(source), volley.BatchRows(batchRows))
				sameRows(t, "the whole file", got, rows)
			}
			compareFilters(t, rand.New(rand.NewPCG(1, 2)), volley.From(source), batches[min(1, len(batches)-1):], 12)
		})
	})
	if compared != len(expected) {
		t.Errorf("%d files were compared, with %d expected results", compared, len(expected))
	}
}

// compareFilters checks that random filters keep the same rows of a file as of the batches that it holds.
func compareFilters(t *testing.T, random *rand.Rand, file volley.Plan, batches []arrow.RecordBatch, rounds int) {
	t.Helper()
	condition := func() expr.Expr {
		record := batches[random.IntN(len(batches))]
		i := random.IntN(int(record.NumCols()))
		c, values := col(record.ColumnName(i)), record.Column(i)
		var value any
		if values.Len() > 0 {
			value = literal(values, random.IntN(values.Len()))
		}
		if value == nil {
			return []expr.Expr{c.IsNull(), c.IsNull().Not()}[random.IntN(2)]
		}
		return []func(any) expr.Expr{c.Eq, c.Eq, c.Ne, c.Lt, c.Le, c.Gt, c.Ge}[random.IntN(7)](value)
	}
	for range rounds {
		c := condition()
		c = []expr.Expr{c, c, c.And(condition()), c.Or(condition())}[random.IntN(4)]
		batchRows := []int{0, 100}[random.IntN(2)]
		got, _ := run(t, file.Filter(c), volley.BatchRows(batchRows))
		want, _ := run(t, inMemory(batches...).Filter(c))
		sameRows(t, fmt.Sprintf("%v in batches of %d", c, batchRows), got, want)
	}
}

// literal returns a value of an array as an expression takes it, or nil.
func literal(a arrow.Array, row int) any {
	switch id := a.DataType().ID(); {
	case a.IsNull(row):
	case id == arrow.DECIMAL128:
		return expr.Decimal(a.(*array.Decimal128).Value(row).ToString(a.DataType().(arrow.DecimalType).GetScale()))
	case id == arrow.DATE32:
		return expr.Date(a.ValueStr(row))
	case id == arrow.FLOAT32:
		return a.(*array.Float32).Value(row)
	case id == arrow.FLOAT64:
		return a.(*array.Float64).Value(row)
	case id == arrow.INT8:
		return a.(*array.Int8).Value(row)
	case id == arrow.UINT8:
		return a.(*array.Uint8).Value(row)
	case arrow.IsInteger(id) || arrow.IsBaseBinary(id) || id == arrow.BOOL || id == arrow.FIXED_SIZE_BINARY:
		return a.GetOneForMarshal(row)
	}
	return nil
}

func TestMapWithOptionalKeysIsRefused(t *testing.T) {
	_, err := tryOpen(t.Context(), must(os.ReadFile(corpus(t, "parquet", "incorrect_map_schema.parquet"))))
	if !errors.Is(err, batch.ErrCorrupt) || !strings.Contains(err.Error(), `"my_map" does not consist of a required key`) {
		t.Error(err)
	}
}

func TestInt96BeyondNanoseconds(t *testing.T) {
	source := open(t, must(os.ReadFile(corpus(t, "parquet", "int96_from_spark.parquet"))))
	want(t, volley.From(source), "2024-01-01T20:34:56.123456; 2024-01-01T01:00:00; 9999-12-31T03:00:00; 2024-12-30T23:00:00; NULL; 290000-12-30T23:00:00")
}
