//go:build duckdb_arrow

// Command benchmarks runs Volley and DuckDB in turn on the same rows, checks that their answers
// agree, and prints the ratio of their times. From the repository's root:
//
//	go run -C benchmarks -tags duckdb_arrow .
//
// It needs cgo, for DuckDB, and about 10 GB of memory. -h lists the options.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/kernels"
)

var (
	suiteNames = flag.String("suite", "core,tpch", "the suites to run, with commas between them")
	pattern    = flag.String("run", "", "run only the workloads whose names match this regular expression")
	scale      = flag.Float64("scale", 1, "multiply the tables' sizes, and TPC-H's scale factor, by this")
	threads    = flag.Int("threads", runtime.GOMAXPROCS(0), "threads for each engine")
	rounds     = flag.Int("rounds", 5, "timed runs of each engine, of which the median counts")
	isa        = flag.String("isa", kernels.Current().String(), "Volley's instruction set: AVX-512, AVX2 or portable")
	reportName = flag.String("report", "", "in place of the timings, report on the suites' workers, memory (or resident, its part that is measured), crowd, latency or cancel; or time them beside polars")
	unchecked  = flag.Bool("unchecked", false, "do not compare the answers, to save time while tuning")
	showPlans  = flag.Bool("profile", false, "print Volley's profile of each workload")
	testData   = flag.String("testdata", "", "only write the tests' TPC-H tables and answers to this folder")
	cpuProfile = flag.String("cpuprofile", "", "write a CPU profile of further runs of Volley to this file; needs a -run of one workload")
)

// reports measure something else than speed.
var reports = map[string]func(ctx context.Context, suite string, b *bench) error{
	"memory": memoryReport, "resident": residentReport, "crowd": crowdReport, "latency": latencyReport, "cancel": cancelReport, "workers": workersReport,
	"polars": polarsReport,
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if *testData != "" {
		return writeTestData(ctx, *testData)
	}
	if *manual != "" {
		return rewriteManual(ctx, *manual)
	}
	if *rounds < 1 || *threads < 1 {
		return errors.New("-rounds and -threads must be at least 1")
	}
	wanted, err := regexp.Compile(*pattern)
	if err != nil {
		return err
	}
	supported := kernels.Supported()
	i := slices.IndexFunc(supported, func(s kernels.ISA) bool { return strings.EqualFold(s.String(), *isa) })
	if i < 0 {
		return fmt.Errorf("this CPU and build have %v, not %s", supported, *isa)
	}
	kernels.Use(supported[i])
	log.Printf("%d threads, %v, scale %v, median of %d", *threads, kernels.Current(), *scale, *rounds)

	for name := range strings.SplitSeq(*suiteNames, ",") {
		newSuite := suites[name]
		if newSuite == nil {
			return fmt.Errorf("there is no suite %q, only %v", name, slices.Sorted(maps.Keys(suites)))
		}
		s := newSuite(*scale)
		s.workloads = slices.DeleteFunc(s.workloads, func(w workload) bool { return !wanted.MatchString(w.name) })
		if len(s.workloads) > 0 {
			if err := runSuite(ctx, name, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func runSuite(ctx context.Context, name string, s suite) (err error) {
	b, err := newBench(ctx, s, *threads)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()

	if report := reports[*reportName]; report != nil {
		return report(ctx, name, b)
	} else if *reportName != "" {
		return fmt.Errorf("there is no report %q", *reportName)
	}
	var results []result
	for i, w := range s.workloads {
		if err := b.squeeze(ctx, &w); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		r := result{workload: w}
		if r.peer, r.ours, err = b.measure(ctx, w, *rounds); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		log.Printf("%-32s %9s ms %9s ms %8s", w.name, threeDigits(r.peer), threeDigits(r.ours), times(r.ratio()))
		if results, err = append(results, r), inspect(ctx, b, w); err != nil {
			return err
		}
		if last := i+1 == len(s.workloads) || s.workloads[i+1].row() != w.row(); last && s.transient {
			if err := b.dropTables(ctx); err != nil {
				return err
			}
		}
	}
	fmt.Printf("\n%s", markdown("DuckDB", results))
	return nil
}

// inspect gives the profiles that the flags ask for.
func inspect(ctx context.Context, b *bench, w workload) error {
	if *showPlans {
		var profile volley.Profile
		if err := b.runVolley(ctx, w, volley.ProfileTo(&profile)); err != nil {
			return err
		}
		fmt.Println(profile)
	}
	if *cpuProfile == "" {
		return nil
	}
	file, err := os.Create(*cpuProfile)
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	for spent := 0.0; spent < 1500 && err == nil; {
		var ms float64
		ms, err = milliseconds(func() error { return b.runVolley(ctx, w) })
		spent += ms
	}
	pprof.StopCPUProfile()
	return errors.Join(err, file.Close())
}
