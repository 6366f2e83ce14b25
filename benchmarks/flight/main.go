// Command flight times Volley's ways in and out over Flight and Arrow v17, each beside the plain Arrow code
// that moves the same rows and computes nothing. Servers run in this process, on loopback. From the root:
//
//	go run -C benchmarks ./flight
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/volley-arrow/volley"
)

var (
	pattern    = flag.String("run", "", "run only the workloads whose names match this regular expression")
	rows       = flag.Int("rows", 8<<20, "rows of a large workload")
	rounds     = flag.Int("rounds", 5, "timed runs of each side, of which the median counts")
	cpuProfile = flag.String("cpuprofile", "", "write a CPU profile of further runs of Volley to this file; needs a -run of one workload")
	listen     = flag.Bool("serve", false, "only serve pyarrow_check.py, until standard input ends")

	ctx    = context.Background()
	engine = volley.New(volley.Config{})
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// A workload starts what it needs, and returns two functions that each give the rows that they moved.
type workload struct {
	name  string
	setup func() (plain, ours func() int64)
}

func main() {
	log.SetFlags(0)
	if flag.Parse(); *listen {
		serveCheck()
		return
	}
	if *rounds < 1 {
		log.Fatal("-rounds must be at least 1")
	}
	wanted := regexp.MustCompile(*pattern)
	fmt.Printf("%d threads, median of %d\n\n| %-22s |  Plain ms | Volley ms | Ratio |\n|---|--:|--:|--:|\n", runtime.GOMAXPROCS(0), *rounds, "")
	for _, w := range workloads() {
		if wanted.MatchString(w.name) {
			plain, ours := w.setup()
			times := measure(plain, ours)
			fmt.Printf("| %-22s | %9.4g | %9.4g | %5.2f |\n", w.name, times[0], times[1], times[0]/times[1])
			profile(ours)
			stopServers()
		}
	}
	if wanted.MatchString("memory") {
		reportMemory()
	}
}

// measure returns the median milliseconds of each side. A short one is repeated.
func measure(sides ...func() int64) (medians []float64) {
	want, times := sides[0](), make([][]float64, len(sides))
	for range 1 + *rounds {
		for i, side := range sides {
			runs, start := 0.0, time.Now()
			for ; time.Since(start) < 20*time.Millisecond; runs++ {
				if got := side(); got != want {
					log.Fatalf("%d rows, not %d", got, want)
				}
			}
			times[i] = append(times[i], time.Since(start).Seconds()*1000/runs)
		}
	}
	for _, all := range times {
		medians = append(medians, slices.Sorted(slices.Values(all[1:]))[*rounds/2])
	}
	return medians
}

func profile(run func() int64) {
	if *cpuProfile == "" {
		return
	}
	file := must(os.Create(*cpuProfile))
	check(pprof.StartCPUProfile(file))
	for start := time.Now(); time.Since(start) < 2*time.Second; {
		run()
	}
	pprof.StopCPUProfile()
	check(file.Close())
}
