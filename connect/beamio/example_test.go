package beamio_test

import (
	"context"
	"fmt"
	"log"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/beamio"
	"github.com/volley-arrow/volley/expr"
)

var bestNations = beamio.Register("best nations", func(table func(string) volley.Plan) volley.Plan {
	return table("orders").
		Join(table("customer"), volley.Inner, volley.On("o_custkey", "c_custkey")).
		Join(table("nation"), volley.Inner, volley.On("c_nationkey", "n_nationkey")).
		GroupBy("n_name").Agg(expr.CountAll().As("orders")).
		Sort(expr.Desc("orders")).Limit(3)
})

func init() { beam.RegisterFunction(show) }

func show(b beamio.Batch) error {
	record, err := b.Record()
	for row := 0; err == nil && row < int(record.NumRows()); row++ {
		fmt.Println(record.Column(0).ValueStr(row), record.Column(1).ValueStr(row))
	}
	return err
}

// A program calls flag.Parse and beam.Init first.
func Example() {
	ctx := context.Background()
	pipeline, s := beam.NewPipelineWithRoot()
	tables := beamio.Tables{}
	for _, name := range []string{"orders", "customer", "nation"} {
		table, err := beamio.ReadParquet(ctx, s, beamio.Parquet{Path: "../../testdata/tpch/" + name + ".parquet"})
		if err != nil {
			log.Fatal(err)
		}
		tables[name] = table
	}
	tables["nation"] = tables["nation"].Small()

	best, err := bestNations.Apply(s, tables)
	if err != nil {
		log.Fatal(err)
	}
	beam.ParDo0(s, show, best.Collection())
	if _, err := prism.Execute(ctx, pipeline); err != nil {
		log.Fatal(err)
	}
	// Unordered output:
	// ALGERIA 1501
	// JAPAN 1393
	// IRAN 1379
}
