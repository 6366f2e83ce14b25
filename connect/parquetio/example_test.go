package parquetio_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/connect/parquetio/parquetwrite"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

// This writes a folder for each year, and then queries them as one table.
func Example() {
	ctx, engine := context.Background(), volley.New(volley.Config{})
	defer func() { _ = engine.Close() }()
	root := must(os.MkdirTemp("", "sales"))
	defer func() { _ = os.RemoveAll(root) }()

	for _, year := range []int{2023, 2024} {
		stmt := must(engine.Prepare(volley.From(sales()).Filter(expr.Col("year").Eq(year)).Drop("year")))
		folder := filepath.Join(root, fmt.Sprint("year=", year))
		if err := errors.Join(os.Mkdir(folder, 0o700), parquetwrite.File(ctx, filepath.Join(folder, "part-0.parquet"), stmt.Schema(), stmt.Run(ctx))); err != nil {
			log.Fatal(err)
		}
	}

	source, err := parquetio.Open(ctx, root)
	if err != nil {
		log.Fatal(err)
	}
	var profile volley.Profile
	q := volley.From(source).Filter(expr.Col("year").Eq(2024)).Agg(expr.Sum("qty").As("sold"))
	for batch, err := range engine.Run(ctx, q, volley.ProfileTo(&profile)) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(batch.Column(0))
	}
	fmt.Println(profile.RowsScanned, "of", source.Info().Rows, "rows were read")
	// Output:
	// [12]
	// 2 of 3 rows were read
}

func sales() scan.Source {
	return inMemory(tt.Batch(tt.JSON("year", tt.Int64, "2023, 2024, 2024"), tt.JSON("qty", tt.Int64, "3, 5, 7")))
}
