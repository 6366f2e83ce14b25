package arrow17_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/csv"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/arrow17"
	"github.com/volley-arrow/volley/expr"
)

func Example() {
	schema := arrow.NewSchema([]arrow.Field{{Name: "city", Type: arrow.BinaryTypes.String}, {Name: "qty", Type: arrow.PrimitiveTypes.Int64}}, nil)
	reader := csv.NewReader(strings.NewReader("Oslo,3\nLima,5\nOslo,4\n"), schema)
	source, err := arrow17.Source(reader)
	if err != nil {
		log.Fatal(err)
	}
	eng := volley.New(volley.Config{})
	stmt, err := eng.Prepare(volley.From(source).GroupBy("city").Agg(expr.Sum("qty")).Sort(expr.Asc("city")))
	if err != nil {
		log.Fatal(err)
	}
	result, err := arrow17.Run(context.Background(), stmt)
	if err != nil {
		log.Fatal(err)
	}
	for result.Next() {
		fmt.Println(result.Record().Columns())
	}
	fmt.Println(result.Err())

	result.Release()
	reader.Release()
	_ = eng.Close()
	// Output:
	// [["Lima" "Oslo"] [5 7]]
	// <nil>
}
