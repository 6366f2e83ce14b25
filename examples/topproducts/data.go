package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow/decimal"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio/parquetwrite"
	"github.com/volley-arrow/volley/scan"
)

type (
	sale struct {
		Store   int32             `arrow:"store_id"`
		Product int64             `arrow:"product_id"`
		Qty     int32             `arrow:"qty"`
		Cents   decimal.Decimal64 `arrow:"price,decimal(9,2)"`
	}
	store struct {
		ID     int32  `arrow:"store_id"`
		Region string `arrow:"region"`
	}
	product struct {
		ID   int64  `arrow:"product_id"`
		Name string `arrow:"name"`
	}
)

const storeCount, salesFiles, salesOfAProduct = 500, 20, 20

var regions = []string{"Alps", "Baltic", "Iberia", "Île-de-France", "Scotland", "北海道"}

func storeOf(id int) store { return store{int32(id), regions[id%len(regions)]} }

func productOf(id int) product {
	return product{int64(id), fmt.Sprint([]string{"kettle", "lamp", "chair", "clock"}[id%4], " no. ", id)}
}

// salesOf makes up one file of so many sales in all, the same each time.
func salesOf(file, sales int) []sale {
	random := rand.New(rand.NewPCG(3, uint64(file)))
	return listOf(sales/salesFiles, func(int) sale {
		return sale{random.Int32N(storeCount), random.Int64N(int64(sales / salesOfAProduct)), 1 + random.Int32N(9), decimal.Decimal64(random.Int64N(50_000))}
	})
}

func listOf[T any](n int, each func(int) T) []T {
	list := make([]T, max(n, 0))
	for i := range list {
		list[i] = each(i)
	}
	return list
}

// writeTables writes a folder for each table.
func writeTables(ctx context.Context, eng *volley.Engine, root string, sales int) error {
	write := func(table string, file int, rows scan.Source) error {
		name := filepath.Join(table, fmt.Sprint(file, ".parquet"))
		stmt, err := eng.Prepare(volley.From(rows))
		if err := errors.Join(err, os.MkdirAll(filepath.Join(root, table), 0o750)); err != nil {
			return err
		}
		return parquetwrite.File(ctx, filepath.Join(root, name), stmt.Schema(), stmt.Run(ctx, volley.ProgressBar(os.Stderr, name)))
	}
	for file := range salesFiles {
		if err := write("sales", file, scan.Structs(salesOf(file, sales))); err != nil {
			return err
		}
	}
	return errors.Join(
		write("stores", 0, scan.Structs(listOf(storeCount, storeOf))),
		write("products", 0, scan.Structs(listOf(sales/salesOfAProduct, productOf))))
}
