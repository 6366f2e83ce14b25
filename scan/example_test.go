package scan_test

import (
	"context"
	"fmt"
	"log"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

func ExampleStructs() {
	type event struct {
		ID   int64  `arrow:"id"`
		Text string `arrow:"text"`
	}
	events := scan.Structs([]event{{1, "started"}, {2, "paused"}, {5, "stopped"}}, scan.SortedBy(expr.Asc("id")))

	eng := volley.New(volley.Config{})
	defer func() { _ = eng.Close() }()

	// The source is sorted, so this reads it backwards and sorts nothing.
	fmt.Println(volley.Collect[event](eng.Run(context.Background(), volley.From(events).Sort(expr.Desc("id")).Limit(2))))
	// Output: [{5 stopped} {2 paused}] <nil>
}

func ExampleStore() {
	segments := [][]int64{{1, 2, 3}, {10, 20}}
	schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil)
	store := scan.Store(schema, func(context.Context) (scan.Snapshot, error) {
		return scan.Snapshot{
			Segments: []int{len(segments[0]), len(segments[1])},
			Read: func(_ context.Context, c scan.Chunk) (arrow.Array, error) {
				return scan.Numbers(arrow.PrimitiveTypes.Int64, segments[c.Segment][c.From:c.To])
			},
		}, nil
	})

	eng := volley.New(volley.Config{})
	defer func() { _ = eng.Close() }()

	sum, err := volley.Collect[int64](eng.Run(context.Background(), volley.From(store).Agg(expr.Sum("n"))))
	if err != nil {
		log.Print(err)
	}
	fmt.Println(sum)
	// Output: [36]
}
