package beamio

import (
	"fmt"
	"testing"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/internal/tpch"
)

func tpchTrial(t testing.TB, folder string, splitBytes int64, small ...string) *trial {
	trial := newTrial(t)
	for _, name := range []string{"lineitem", "orders", "partsupp", "part", "customer", "supplier", "nation", "region"} {
		trial.read(name, Parquet{Path: folder + "/" + name + ".parquet", SplitBytes: splitBytes})
	}
	for _, name := range small {
		trial.tables[name] = trial.tables[name].Small()
	}
	return trial
}

func tpchQuery(number int) Query {
	return query(func(table tables) volley.Plan { return tpch.Queries[number](table) })
}

func TestTPCH(t *testing.T) {
	useEngine(t, volley.Config{})
	smalls := [][]string{nil, {"nation", "region"}, {"part", "customer", "supplier", "nation", "region"}}
	for number := 1; number <= len(tpch.Queries); number++ {
		if testing.Short() && number%5 != 1 {
			continue
		}
		trial := tpchTrial(t, "../../testdata/tpch", 1, smalls[number%3]...)
		trial.compare(fmt.Sprint("Q", number), tpchQuery(number).Shards(3))
		trial.run()
	}
}
