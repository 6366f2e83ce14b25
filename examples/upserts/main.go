// Command upserts reads the latest 50 live orders of a log of upserts, and then compacts the log into one file.
//
// The log is a folder of Parquet parts, each sorted by the order's id. Ids rise with time, so the latest orders
// are at the ends of the parts, and only those ends are read.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/connect/parquetio/parquetwrite"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

func main() {
	rows := flag.Int("rows", 500_000, "new orders in each part of the log")
	flag.Parse()
	folder, err := os.MkdirTemp("", "upserts")
	if err == nil {
		err = run(context.Background(), os.Stdout, folder, *rows)
		_ = os.RemoveAll(folder)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, folder string, rows int) error {
	eng := volley.New(volley.Config{})
	defer func() { _ = eng.Close() }()

	parts, err := writeLog(ctx, eng, folder, rows)
	if err != nil {
		return err
	}
	live, err := liveOrders(ctx, parts)
	if err != nil {
		return err
	}
	var tail, compaction volley.Profile
	if err := volley.Print(out, eng.Run(ctx, latest(live, 50), volley.ProfileTo(&tail))); err != nil {
		return err
	}
	// No older part is left for a deletion to hide, so they can go. Compacting only some parts takes KeepDeleted.
	if err := write(ctx, eng, filepath.Join(folder, "compacted.parquet"), live, volley.ProfileTo(&compaction), volley.ProgressBar(os.Stderr, "compacting")); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "\nThe latest 50 took %d of the log's %d rows. Compaction left %d.\n\n%v",
		tail.RowsScanned, compaction.RowsScanned, compaction.Root.Rows, compaction)
	return err
}

// liveOrders gives the newest version of each order that is not deleted, by id.
func liveOrders(ctx context.Context, oldestFirst []string) (volley.Plan, error) {
	key := []expr.SortKey{expr.Asc("id")}
	var parts []volley.Plan
	for _, path := range oldestFirst {
		part, err := parquetio.Open(ctx, path, scan.SortedBy(key...), scan.Named(filepath.Base(path)))
		if err != nil {
			return volley.Plan{}, err
		}
		parts = append(parts, volley.From(part))
	}
	return volley.Latest(parts, volley.LatestBy{Key: key, Version: "version", Deleted: "deleted"}), nil
}

// latest does not sort: it has the parts read backwards.
func latest(live volley.Plan, n int64) volley.Plan { return live.Sort(expr.Desc("id")).Limit(n) }

func write(ctx context.Context, eng *volley.Engine, path string, p volley.Plan, opts ...volley.Option) error {
	stmt, err := eng.Prepare(p)
	if err != nil {
		return err
	}
	return parquetwrite.File(ctx, path, stmt.Schema(), stmt.Run(ctx, opts...))
}
