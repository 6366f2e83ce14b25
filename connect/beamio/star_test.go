package beamio

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/extworker"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// star gives the three best brands of each region.
func star(items string) PlanFunc {
	return func(table tables) volley.Plan {
		return table("sales").
			Join(table(items).Filter(col("category").Ne(3)), volley.Inner, volley.Using("item")).
			Join(table("small stores"), volley.Inner, volley.Using("store")).
			GroupBy("region", "brand").Agg(expr.Sum(col("qty").Mul(col("price"))).As("revenue"), expr.CountAll().As("sales")).
			TopN(volley.TopN{N: 3, Per: []string{"region"}, By: []expr.SortKey{expr.Desc("revenue"), expr.Asc("brand")}, As: "rank"})
	}
}

var (
	sideStar     = Register("star", star("small items"))
	shuffledStar = Register("shuffled star", star("items"))
)

func scramble(i, salt int) int {
	return int((uint64(i+1)*0x9e3779b97f4a7c15 + uint64(salt)) * 0xbf58476d1ce4e5b9 >> 34)
}

func writeStar(t testing.TB, sales, items int, groupRows int64) string {
	folder := t.TempDir()
	below := func(salt, n int) func(int) int { return func(i int) int { return scramble(scramble(i, salt), 0) % n } }
	writeParquet(t, filepath.Join(folder, "sales"), groupRows,
		tt.Ints("item", sales, below(1, items+items/10)), tt.Ints("store", sales, below(2<<20, 50)),
		tt.Ints("qty", sales, below(3<<30, 9)), tt.Ints("unused", sales, below(4<<40, 1<<30)))
	writeParquet(t, filepath.Join(folder, "items"), groupRows,
		tt.Ints("item", items, func(i int) int { return i }), tt.Ints("category", items, below(5, 7)), tt.Ints("price", items, below(6<<20, 1000)),
		tt.Strings("brand", items, func(i int) string { return fmt.Sprint("brand-", i%97) }))
	writeParquet(t, filepath.Join(folder, "stores"), groupRows,
		tt.Ints("store", 50, func(i int) int { return i }), tt.Strings("region", 50, func(i int) string { return fmt.Sprint("region-", i%6) }))
	return folder
}

func starTrial(t testing.TB, folder string, splitBytes int64) *trial {
	trial := newTrial(t)
	for _, name := range []string{"sales", "items", "stores"} {
		trial.read(name, Parquet{Path: filepath.Join(folder, name), SplitBytes: splitBytes})
	}
	return trial
}

func compareStars(t *testing.T) {
	trial := starTrial(t, writeStar(t, 60_000, 2000, 5000), 1)
	if rows := trial.alone(sideStar); len(rows) != 6*3 {
		t.Fatalf("one engine gives %q", rows)
	}
	wantText(t, trial.compare("sides", sideStar), "a side input indexed by item", "32 shards by region, brand", "Scan sales (item, store, qty)")
	wantText(t, trial.compare("shuffled", shuffledStar.Shards(5)), "5 shards by item (item, store, qty)", "5 shards by item (item, price, brand)")
	if counts := trial.run(); counts["side_inputs_built"] != 3 || counts["tasks"] < 2*12 {
		t.Errorf("each side input should be built once, for a task on each row group: %v", counts)
	}
}

func TestStarJoin(t *testing.T) {
	useEngine(t, volley.Config{})
	compareStars(t)
}

func TestStarJoinWithEveryBundleRunTwice(t *testing.T) {
	useEngine(t, volley.Config{})
	runBundlesTwice(t)
	trial := starTrial(t, writeStar(t, 60_000, 2000, 5000), 1)
	trial.compare("sides", sideStar)
	trial.compare("shuffled", shuffledStar.Shards(5))
	if counts := trial.run(); counts["side_inputs_built"] != 0 || Engine().Stats().QueriesStarted != 2*counts["tasks"]+3 {
		t.Errorf("first attempts should have built the side inputs and run every task: %v, %+v", counts, Engine().Stats())
	}
}

const workerVariable = "BEAMIO_TEST_WORKER"

// serveAsWorker prints the address of a pool of workers, and serves until its input is closed.
func serveAsWorker() {
	ctx := context.Background()
	pool := must(extworker.StartLoopback(ctx, 0))
	fmt.Println(pool.EnvironmentConfig(ctx))
	must(io.Copy(io.Discard, os.Stdin))
}

func TestStarJoinOnAWorkerInAnotherProcess(t *testing.T) {
	useEngine(t, volley.Config{})
	worker := exec.Command(must(os.Executable()))
	worker.Env = append(os.Environ(), workerVariable+"=1")
	input, output := must(worker.StdinPipe()), must(worker.StdoutPipe())
	check(worker.Start())
	address := must(bufio.NewReader(output).ReadString('\n'))
	*jobopts.EnvironmentType, *jobopts.EnvironmentConfig = "external", strings.TrimSpace(address)
	*jobopts.WorkerBinary = filepath.Join(t.TempDir(), "unused") // or Beam would compile one
	check(os.WriteFile(*jobopts.WorkerBinary, nil, 0o600))
	defer func() {
		*jobopts.EnvironmentType, *jobopts.EnvironmentConfig, *jobopts.WorkerBinary = "loopback", "", ""
		check(input.Close())
		check(worker.Wait())
	}()
	compareStars(t)
	if started := Engine().Stats().QueriesStarted; started != 0 {
		t.Errorf("%d tasks ran in this process", started)
	}
}
