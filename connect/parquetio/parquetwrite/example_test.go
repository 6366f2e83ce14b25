package parquetwrite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/connect/parquetio/parquetwrite"
	"github.com/volley-arrow/volley/scan"
)

func ExampleFile() {
	type sale struct {
		City string
		Qty  int32
	}
	ctx, eng := context.Background(), volley.New(volley.Config{})
	folder, err := os.MkdirTemp("", "sales")
	if err != nil {
		log.Fatal(err)
	}
	stmt, err := eng.Prepare(volley.From(scan.Structs([]sale{{"Oslo", 3}, {"Lima", 5}})))
	if err != nil {
		log.Fatal(err)
	}
	if err := parquetwrite.File(ctx, filepath.Join(folder, "sales.parquet"), stmt.Schema(), stmt.Run(ctx)); err != nil {
		log.Fatal(err)
	}

	written, err := parquetio.Open(ctx, folder)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(volley.Collect[sale](eng.Run(ctx, volley.From(written))))
	_, _ = eng.Close(), os.RemoveAll(folder)
	// Output: [{Oslo 3} {Lima 5}] <nil>
}
