//go:build duckdb_arrow

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"strconv"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

var limitMiB = flag.Int64("limit", 0, "the memory limit in MiB, in place of that of a suite or a report")

// within has a workload run in so many MiB, or in those of the flag.
func within(mib int64, w workload) workload {
	w.limit = cmp.Or(*limitMiB, mib) << 20
	return w
}

// limitedSuite gives both engines the same limit, on Parquet files.
func limitedSuite(scale float64) suite {
	f := starFiles(scale)
	return suite{workloads: []workload{within(64, workload{
		name: "groupjoin_parquet", target: 1.5, summary: "SELECT count(*), sum(n), sum(p) FROM (%s)",
		sql: "SELECT i.item_id, count(s.item_id) n, sum(price) p FROM items i LEFT JOIN sales s USING (item_id) GROUP BY 1",
		plan: func(b *bench) volley.Plan {
			return f.from(b, "items").Join(f.from(b, "sales").Rename("item_id", "sold"), volley.Left, volley.On("item_id", "sold")).
				GroupBy("item_id").Agg(expr.Count("sold"), expr.Sum("price"))
		},
	}), within(128, workload{
		name: "sort_parquet", target: 2, sortedBy: "item_id",
		sql: "SELECT item_id, sale_id FROM sales ORDER BY item_id", summary: whole("sum(item_id), sum(sale_id)"),
		plan: func(b *bench) volley.Plan {
			return f.from(b, "sales").Select("item_id", "sale_id").Sort(asc("item_id"))
		},
	})}}
}

// spillingSuite compares Volley within a limit to Volley without one, on Parquet files.
func spillingSuite(scale float64) suite {
	f := starFiles(scale)
	s := suite{workloads: []workload{within(64, workload{
		name: "top3wide_parquet", target: 0.33, compared: "item_id, price",
		sql: "SELECT item_id, sale_id, price FROM sales QUALIFY row_number() OVER (PARTITION BY item_id ORDER BY price DESC) <= 3",
		plan: func(b *bench) volley.Plan {
			return f.from(b, "sales").Select("item_id", "sale_id", "price").TopN(volley.TopN{N: 3, Per: []string{"item_id"}, By: []expr.SortKey{desc("price")}})
		},
	}), within(32, workload{
		name: "agg2m_parquet", sql: "SELECT item_id, sum(price) FROM sales GROUP BY 1",
		plan: func(b *bench) volley.Plan { return f.from(b, "sales").GroupBy("item_id").Agg(expr.Sum("price")) },
	}), within(256, workload{
		name: "sortstr_parquet", sql: "SELECT note FROM sales ORDER BY note", sortedBy: "note",
		plan: func(b *bench) volley.Plan { return f.from(b, "sales").Select("note").Sort(asc("note")) },
	})}}
	for i := range s.workloads {
		s.workloads[i].against = []volley.Option{}
	}
	return s
}

// tpchLimitedSuite is TPC-H from Parquet in 32 MiB. It is for the reports, since DuckDB needs more.
func tpchLimitedSuite(scale float64) suite {
	s := tpchParquetSuite(scale)
	for i, w := range s.workloads {
		s.workloads[i] = within(32, w)
	}
	return s
}

// memoryReport checks each workload that has a limit, and then runs it in a process of its own to see its real memory.
func memoryReport(ctx context.Context, name string, b *bench) error {
	fmt.Printf("\n| %-18s | Limit MiB | Counted | Resident | Allowed | Spilled |    ms |\n|---|--:|--:|--:|--:|--:|--:|\n", name)
	for _, w := range b.workloads {
		if err := b.check(ctx, &w); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		child := exec.CommandContext(ctx, os.Args[0], append(os.Args[1:], "-report=resident", "-suite="+name, "-run=^"+w.name+"$", "-files="+cmp.Or(*keptFiles, b.folder))...)
		output, err := child.CombinedOutput()
		if err != nil {
			return fmt.Errorf("%s: %w: %s", w.name, err, output)
		}
		fmt.Printf("%s", output[bytes.IndexByte(output, '|'):])
	}
	return nil
}

// residentReport prints how far the process's resident memory rises while it runs each workload for some rounds.
func residentReport(ctx context.Context, _ string, b *bench) error {
	for _, w := range b.workloads {
		if w.plan(b); b.err != nil {
			return b.err
		}
		var profile volley.Profile
		var ms float64
		before, err := resetPeak()
		for i := 0; i < *rounds && err == nil; i++ {
			ms, err = milliseconds(func() error { return b.runVolley(ctx, w, volley.ProfileTo(&profile)) })
		}
		peak, peakErr := resident("VmHWM")
		if err = errors.Join(err, peakErr); err != nil {
			return err
		}
		allowed, verdict := allowedRise(w.limit), ""
		if peak-before > allowed {
			verdict = " (missed)"
		}
		fmt.Printf("| %-18s | %9d | %7d | %8d | %7d%s | %7d | %5.0f |\n",
			w.name, w.limit>>20, b.engine.Stats().PeakMemory>>20, (peak-before)>>20, allowed>>20, verdict, profile.SpilledBytes>>20, ms)
	}
	return nil
}

func allowedRise(limit int64) int64 { return limit + limit/2 + 32<<20 }

// resetPeak frees what the process can, has Linux forget its peak, and returns its resident bytes.
func resetPeak() (int64, error) {
	for range 4 { // pools are emptied after some collections
		debug.FreeOSMemory()
	}
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return 0, err
	}
	return resident("VmRSS")
}

// resident returns a size from the process's status.
func resident(field string) (int64, error) {
	status, err := os.ReadFile("/proc/self/status")
	found := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)
	if found == nil {
		return 0, errors.Join(err, fmt.Errorf("the process's status has no %s", field))
	}
	kB, err := strconv.ParseInt(string(found[1]), 10, 64)
	return kB << 10, err
}
