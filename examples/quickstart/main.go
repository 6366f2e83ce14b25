// Command quickstart runs a star join over two million sales, and prints its result and its profile.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	sales, items, stores := tables()

	eng := volley.New(volley.Config{})
	defer func() { _ = eng.Close() }()

	q := volley.From(sales).
		Join(volley.From(items), volley.Inner, volley.Using("item_id")).
		Join(volley.From(stores), volley.Inner, volley.Using("store_id")).
		Filter(expr.Col("category").Eq(7), expr.Col("region").Ne("west")).
		GroupBy("region").
		Agg(expr.CountAll().As("sales"), expr.Sum(expr.Col("qty").Mul(expr.Col("cents"))).As("revenue")).
		Sort(expr.Desc("revenue"))

	var profile volley.Profile
	if err := volley.Print(out, eng.Run(ctx, q, volley.ProfileTo(&profile))); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "\n%v", profile)
	return err
}

// tables makes up the data, the same each time.
func tables() (sales, items, stores scan.Source) {
	random := rand.New(rand.NewPCG(1, 2))
	below := func(limit int64) func(int) int64 { return func(int) int64 { return random.Int64N(limit) } }
	rowNumber := func(row int) int64 { return int64(row) }

	regions := array.NewStringBuilder(memory.DefaultAllocator)
	for store := range 200 {
		regions.Append([]string{"north", "east", "south", "west"}[store%4])
	}
	const rows = 2_000_000
	sales = table("sales", []string{"item_id", "store_id", "qty", "cents"},
		integers(rows, below(100_000)), integers(rows, below(200)), integers(rows, below(10)), integers(rows, below(5000)))
	items = table("items", []string{"item_id", "category"}, integers(100_000, rowNumber), integers(100_000, below(100)))
	stores = table("stores", []string{"store_id", "region"}, integers(200, rowNumber), regions.NewArray())
	return sales, items, stores
}

func integers(rows int, value func(row int) int64) arrow.Array {
	b := array.NewInt64Builder(memory.DefaultAllocator)
	for row := range rows {
		b.Append(value(row))
	}
	return b.NewArray()
}

func table(name string, names []string, columns ...arrow.Array) scan.Source {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = arrow.Field{Name: names[i], Type: column.DataType()}
	}
	schema := arrow.NewSchema(fields, nil)
	batch := array.NewRecordBatch(schema, columns, int64(columns[0].Len()))
	return scan.Batches(schema, []arrow.RecordBatch{batch}, scan.Named(name))
}
