package volleytest_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/volleytest"
)

func ExampleTestAggregate() {
	schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil)
	rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"n": 1}, {"n": 2}, {"n": 4}, {"n": 8}, {"n": 16}]`))
	if err != nil {
		log.Fatal(err)
	}
	defer rows.Release()

	or := func(bits *int64, more int64) { *bits |= more }
	replace := func(bits *int64, more int64) { *bits = more }
	finish := func(bits int64) (int64, error) { return bits, nil }

	fmt.Println("right merge passes:", volleytest.TestAggregate(context.Background(), expr.Agg1("bits", or, or, finish)("n"), rows) == nil)
	fmt.Println("wrong merge passes:", volleytest.TestAggregate(context.Background(), expr.Agg1("bits", or, replace, finish)("n"), rows) == nil)
	// Output:
	// right merge passes: true
	// wrong merge passes: false
}
