package beamio

import (
	"flag"
	"fmt"
	"testing"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

var (
	salesRows  = flag.Int("sales", 10_000_000, "the rows of the large star")
	tpchFolder = flag.String("tpch", "../../testdata/tpch", "the folder of the TPC-H tables, such as lineitem.parquet")
)

// beside times a query on one engine and on Prism, from the listing of the files to the last row.
func beside(b *testing.B, name string, q Query, open func(testing.TB) *trial) {
	b.Run(name+"/engine", func(b *testing.B) {
		write, _ := planFuncs.find(q.job.Query)
		for b.Loop() {
			sources := open(b).sources
			for _, err := range Engine().Run(b.Context(), write(func(name string) volley.Plan { return volley.From(sources[name]) })) {
				check(err)
			}
		}
	})
	b.Run(name+"/prism", func(b *testing.B) {
		for b.Loop() {
			trial := open(b)
			must(q.Apply(trial.scope, trial.tables))
			must(trial.execute())
		}
	})
}

func BenchmarkStar(b *testing.B) {
	manyGroups := query(func(table tables) volley.Plan {
		return table("sales").GroupBy("item", "store").Agg(expr.Sum("qty").As("qty")).Sort(expr.Desc("qty")).Limit(3)
	})
	for _, sales := range []int{10_000, *salesRows} {
		b.Run(fmt.Sprint(sales), func(b *testing.B) {
			folder := writeStar(b, sales, sales/100, 1<<20)
			open := func(t testing.TB) *trial { return starTrial(t, folder, 0) }
			beside(b, "sides", sideStar, open)
			beside(b, "shuffled", shuffledStar, open)
			beside(b, "groups", manyGroups, open)
		})
	}
}

func BenchmarkTPCH(b *testing.B) {
	for _, number := range []int{1, 3, 5, 9} {
		beside(b, fmt.Sprint("Q", number), tpchQuery(number), func(t testing.TB) *trial {
			return tpchTrial(t, *tpchFolder, 0, "part", "customer", "supplier", "nation", "region")
		})
	}
}
