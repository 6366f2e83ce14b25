package oracle

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/connect/parquetio/parquetwrite"
	"github.com/volley-arrow/volley/scan"
)

// survivesParquet reports whether a table's columns come back from a file in the same types.
func (t *table) survivesParquet() bool {
	return !slices.ContainsFunc(t.columns, func(c column) bool {
		return slices.Contains([]arrow.Type{arrow.DECIMAL32, arrow.DECIMAL64, arrow.DATE64}, c.typ.ID()) || c.typ == fixed.Timestamp_s
	})
}

type object []byte

func (o object) ReadRange(_ context.Context, dst []byte, offset int64) error {
	copy(dst, o[offset:])
	return nil
}

// inParquet writes batches to a few objects with short pages.
func (l *layout) inParquet(schema *arrow.Schema, batches []arrow.RecordBatch, sorted scan.Option) scan.Source {
	var files []parquetio.File
	for part := range slices.Chunk(batches, 1+len(batches)/(1+l.IntN(3))) {
		var file bytes.Buffer
		err := parquetwrite.To(context.Background(), &file, schema, func(yield func(arrow.RecordBatch, error) bool) {
			for i := 0; i < len(part) && yield(part[i], nil); i++ {
			}
		}, parquet.WithMaxRowGroupLength(pick[int64](l.Rand, 20, 100, 1000)), parquet.WithBatchSize(pick[int64](l.Rand, 3, 10)), parquet.WithDataPageSize(1),
			parquet.WithDictionaryDefault(l.oneIn(2)), parquet.WithBloomFilterEnabled(l.oneIn(2)), parquet.WithMaxBloomFilterBytes(256))
		if err != nil {
			panic(err)
		}
		files = append(files, parquetio.File{Name: fmt.Sprint("parquet", len(files)), Size: int64(file.Len()), Reader: object(file.Bytes())})
	}
	source, err := parquetio.OpenFiles(context.Background(), files, sorted)
	if err != nil {
		panic(err)
	}
	return source
}
