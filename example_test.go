package volley_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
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

func ExampleRows() {
	type sale struct {
		Store string
		Qty   *int64 // NULL if it was not counted
	}
	type total struct {
		Store string
		Qty   sql.Null[int64]
	}
	sales := scan.Structs([]sale{{"north", new(int64(3))}, {"south", nil}, {"north", new(int64(4))}})

	eng := volley.New(volley.Config{})
	defer func() { _ = eng.Close() }()

	q := volley.From(sales).GroupBy("Store").Agg(expr.Sum("Qty").As("qty")).Sort(expr.Asc("Store"))
	for row, err := range volley.Rows[total](eng.Run(context.Background(), q)) {
		fmt.Println(row, err)
	}
	// Output:
	// {north {7 true}} <nil>
	// {south {0 false}} <nil>
}

func ExampleEngine_Prepare() {
	type user struct {
		ID   int64
		Name string
	}
	eng := volley.New(volley.Config{})
	defer func() { _ = eng.Close() }()

	users := volley.From(scan.Structs([]user{{1, "root"}, {2, "guest"}}))
	stmt, err := eng.Prepare(users.Filter(expr.Col("ID").Eq(expr.Param("id", arrow.PrimitiveTypes.Int64))).Select("Name"))
	if err != nil {
		log.Print(err)
		return
	}
	for id := range 3 {
		fmt.Println(volley.Collect[string](stmt.Run(context.Background(), volley.Bind("id", id))))
	}
	// Output:
	// [] <nil>
	// [root] <nil>
	// [guest] <nil>
}

func ExampleGrouped_Partial() {
	type request struct{ User, Ms int }
	eng := volley.New(volley.Config{})
	defer func() { _ = eng.Close() }()

	aggs := []expr.Agg{expr.Avg("Ms").As("mean"), expr.CountDistinct("User").As("users")}
	// Each shard would run its plan where its rows are, and send the result.
	east := volley.From(scan.Structs([]request{{1, 10}, {2, 20}, {2, 30}}))
	west := volley.From(scan.Structs([]request{{2, 40}, {3, 100}}))
	states := volley.Union(east.GroupBy().Partial(aggs...), west.GroupBy().Partial(aggs...))

	if err := volley.Print(os.Stdout, eng.Run(context.Background(), states.GroupBy().Final(aggs...))); err != nil {
		fmt.Println(err)
	}
	// Output:
	// mean  users
	// ----  -----
	//   40      3
}
