package spillfile_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/spillfile"
)

func Example() {
	schema := arrow.NewSchema([]arrow.Field{{Name: "city", Type: arrow.BinaryTypes.String}}, nil)
	rec, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"city": "Lund"}, {"city": "Kyiv"}]`))
	if err != nil {
		log.Fatal(err)
	}
	defer rec.Release()

	quota := spillfile.NewQuota(1 << 30)
	space := spillfile.New(spillfile.Config{Quota: quota})
	defer func() { _ = space.Close() }()

	stream := space.NewStream(schema)
	if err := stream.Append(rec); err != nil {
		log.Fatal(err)
	}
	back, err := stream.Read(0, memory.DefaultAllocator)
	if err != nil {
		log.Fatal(err)
	}
	defer back.Release()
	stream.Drop(0)
	fmt.Println(back.Column(0), quota.Used())
	// Output: ["Lund" "Kyiv"] 0
}
