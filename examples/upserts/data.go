package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/scan"
)

type order struct {
	ID      int64  `arrow:"id"`
	Version int64  `arrow:"version"`
	Status  string `arrow:"status"`
	Cents   *int64 `arrow:"cents"` // NULL until it is priced
	Deleted bool   `arrow:"deleted"`
}

const partCount = 6

// partOf makes up one part of the log: changes to some older orders, and then new ones.
// A few changes come late, with a version that an earlier part has already passed.
func partOf(part, rows int) (orders []order) {
	random := rand.New(rand.NewPCG(7, uint64(part)))
	for id := range int64((part + 1) * rows) {
		isNew := id >= int64(part*rows)
		if isNew {
			orders = append(orders, order{ID: id, Version: int64(part), Status: "new"})
		}
		if random.IntN(8) == 0 {
			status := []string{"paid", "sent", "returned"}[random.IntN(3)]
			orders = append(orders, order{id, int64(part + 1 - random.IntN(3)), status, new(random.Int64N(100_000)), random.IntN(3) == 0})
		}
	}
	return orders
}

// writeLog returns the paths of the parts, oldest first.
func writeLog(ctx context.Context, eng *volley.Engine, folder string, rows int) (paths []string, err error) {
	for part := range partCount {
		name := fmt.Sprintf("part-%d.parquet", part)
		paths = append(paths, filepath.Join(folder, name))
		if err := write(ctx, eng, paths[part], volley.From(scan.Structs(partOf(part, rows))), volley.ProgressBar(os.Stderr, name)); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
