package volley_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/csv"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

func Example() {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "store", Type: arrow.BinaryTypes.String},
		{Name: "qty", Type: arrow.PrimitiveTypes.Int64},
	}, nil)
	sales := csv.NewReader(strings.NewReader("north,3\nsouth,5\nnorth,4\neast,1\n"), schema)
	defer sales.Release()

	eng := volley.New(volley.Config{})
	defer func() { _ = eng.Close() }()

	q := volley.From(scan.Reader(sales)).GroupBy("store").Agg(expr.Max("qty").As("most")).Sort(expr.Desc("most")).Limit(2)
	for batch, err := range eng.Run(context.Background(), q) {
		if err != nil {
			log.Print(err)
			return
		}
		for row := range int(batch.NumRows()) {
			fmt.Println(batch.Column(0).ValueStr(row), batch.Column(1).ValueStr(row))
		}
	}
	// Output:
	// south 5
	// north 4
}
