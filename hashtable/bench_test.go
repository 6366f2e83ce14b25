package hashtable

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// BenchmarkTable times four million rows of sparse int64 keys on one core, beside Go's map.
func BenchmarkTable(b *testing.B) {
	for _, keys := range []uint64{1000, 100_000, 2_000_000} {
		rows, ids := make([]int64, 1<<22), make([]int32, batch.DefaultRows)
		for i := range rows {
			rows[i] = int64(kernels.Mix(rand.Uint64N(keys)))
		}
		run := func(name string, pass func()) {
			b.Run(fmt.Sprint(name, "/", keys), func(b *testing.B) {
				for b.Loop() {
					pass()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(rows)), "ns/row")
			})
		}
		arena := batch.NewArena(nil, "table")
		table, c := New(Config{Columns: 1}), NewCursor(arena)
		each := func(op func(*Table, []int32, []*batch.Vector) error) {
			for chunk := range slices.Chunk(rows, batch.DefaultRows) {
				check(b, op(table, ids, []*batch.Vector{batch.Of(batch.Int64, chunk)}))
			}
		}
		run("insert/table", func() {
			table.Free()
			table = New(Config{Columns: 1, Arena: arena})
			each(c.Insert)
		})
		run("find/table", func() { each(c.Find) })
		arena.Close()

		var builtin map[int64]int32
		run("insert/map", func() {
			builtin = map[int64]int32{}
			for _, key := range rows {
				if _, ok := builtin[key]; !ok {
					builtin[key] = int32(len(builtin))
				}
			}
		})
		run("find/map", func() {
			for i, key := range rows {
				ids[i%batch.DefaultRows] = builtin[key]
			}
		})
	}
}
