package hashtable_test

import (
	"fmt"
	"log"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
)

func Example() {
	table, cursor := hashtable.New(hashtable.Config{Columns: 2}), hashtable.NewCursor(nil)
	cities, years := batch.OfStrings([]string{"Oslo", "Lima", "Oslo", "Oslo"}), batch.Of(batch.Int32, []int32{2025, 2025, 2026, 2025})
	ids := make([]int32, 4)
	if err := cursor.Insert(table, ids, []*batch.Vector{cities, years}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(ids, table.Len())
	// Output: [0 1 2 0] 3
}
