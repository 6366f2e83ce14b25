package main

import (
	"context"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio/parquetwrite"
	"github.com/volley-arrow/volley/scan"
)

type request struct {
	At time.Time `arrow:"at,timestamp(us)"`
	Ms float64   `arrow:"ms"`
}

const days = 3

var (
	services = []string{"cart", "login", "search"}
	firstDay = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
)

// requestsOf makes up one day of one service, the same each time.
func requestsOf(day, service, count int) []request {
	random, requests := rand.New(rand.NewPCG(uint64(day), uint64(service))), make([]request, count)
	for i := range requests {
		at := firstDay.AddDate(0, 0, day).Add(24 * time.Hour / time.Duration(count) * time.Duration(i))
		requests[i] = request{at.Truncate(time.Microsecond), math.Round(100*math.Exp(2+float64(service)+random.NormFloat64()/2)) / 100}
	}
	return requests
}

// writeRequests writes a file of so many requests for each day and service.
func writeRequests(ctx context.Context, eng *volley.Engine, root string, count int) error {
	for day := range days {
		for service, name := range services {
			folder := filepath.Join(root, "day="+firstDay.AddDate(0, 0, day).Format(time.DateOnly), "service="+name)
			if err := os.MkdirAll(folder, 0o750); err != nil {
				return err
			}
			stmt, err := eng.Prepare(volley.From(scan.Structs(requestsOf(day, service, count))))
			if err != nil {
				return err
			}
			if err := parquetwrite.File(ctx, filepath.Join(folder, "requests.parquet"), stmt.Schema(), stmt.Run(ctx)); err != nil {
				return err
			}
		}
	}
	return nil
}
