package parquetio_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/expr"
)

func Example() {
	ctx, eng := context.Background(), volley.New(volley.Config{})
	defer func() { _ = eng.Close() }()

	nations, err := parquetio.Open(ctx, "../../testdata/tpch/nation.parquet") // or a folder, or a glob
	if err != nil {
		log.Fatal(err)
	}
	q := volley.From(nations).Filter(expr.Col("n_regionkey").Eq(3)).Select("n_name")
	fmt.Println(volley.Collect[string](eng.Run(ctx, q)))
	// Output: [FRANCE GERMANY ROMANIA RUSSIA UNITED KINGDOM] <nil>
}

// A blob stands for an object in a store.
type blob struct{ *bytes.Reader }

func (b blob) ReadRange(_ context.Context, dst []byte, offset int64) error {
	_, err := b.ReadAt(dst, offset)
	return err
}

// This reads an object whose name has a partition, and of which two rows are deleted.
func ExampleOpenFiles() {
	ctx, eng := context.Background(), volley.New(volley.Config{})
	defer func() { _ = eng.Close() }()
	content, err := os.ReadFile("../../testdata/tpch/region.parquet")
	if err != nil {
		log.Fatal(err)
	}

	regions, err := parquetio.OpenFiles(ctx, []parquetio.File{{
		Name:    "regions/year=2024/part-0.parquet",
		Reader:  blob{bytes.NewReader(content)},
		Size:    int64(len(content)),
		Deleted: roaring64.BitmapOf(0, 4),
	}})
	if err != nil {
		log.Fatal(err)
	}
	q := volley.From(regions).Filter(expr.Col("year").Eq(2024)).Select("r_name")
	fmt.Println(volley.Collect[string](eng.Run(ctx, q)))
	// Output: [AMERICA ASIA EUROPE] <nil>
}

func ExampleSplits() {
	ctx, eng := context.Background(), volley.New(volley.Config{})
	defer func() { _ = eng.Close() }()

	schema, splits, err := parquetio.Splits(ctx, nil, "../../testdata/tpch/nation.parquet", 64<<20)
	if err != nil {
		log.Fatal(err)
	}
	for _, split := range splits { // each could be in another process
		share, err := split.Open(ctx, nil, schema)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(volley.Collect[int64](eng.Run(ctx, volley.From(share).Agg(expr.CountAll()))))
	}
	// Output: [25] <nil>
}
