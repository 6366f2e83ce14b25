package collate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

func TestSorterMergesRuns(t *testing.T) {
	defer kernels.Use(kernels.Current())
	const n = 1500
	random := rand.New(rand.NewPCG(1, 2))
	for _, isa := range kernels.Supported() {
		kernels.Use(isa)
		for _, word := range []func() int64{
			func() int64 { return random.Int64N(50) },
			func() int64 { return int64(random.Uint64()) },
			func() int64 { return random.Int64N(4)<<61 | random.Int64N(600) }, // they tie in the bits that are merged
		} {
			numbers, texts := make([]int64, n), make([]string, n)
			for i := range n {
				numbers[i], texts[i] = word(), fmt.Sprintf("item %x", word())
			}
			keys, order := []*batch.Vector{batch.Of(batch.Int64, numbers), batch.OfStrings(texts)}, []Direction{{Descending: random.IntN(2) == 0}, {}}
			for _, c := range []struct{ from, to, runs int }{{0, 1, 2}, {0, 2, 3}, {1, 2, 4}, {0, 1, 21}, {0, 2, 700}} {
				keys, order := slices.Clone(keys[c.from:c.to]), order[c.from:c.to]
				compare := func(a, b int32) int { return Compare(keys, int(a), keys, int(b), order) }
				rows := make([]int32, n)
				kernels.Count(rows, 0)
				for run := range slices.Chunk(rows, n/c.runs+1) {
					slices.SortFunc(run, compare)
				}
				for i, key := range keys {
					keys[i] = batch.NewVector(nil)
					keys[i].Take(key, batch.Selection{Rows: rows})
				}
				kernels.Count(rows, 0)
				slices.SortStableFunc(rows, compare)
				var s Sorter
				if got := s.Sort(keys, order, n); !slices.Equal(got, rows) {
					t.Fatalf("%v, %+v: got %v, want %v", isa, c, got, rows)
				}
				if merged := s.counts == (kernels.RadixCounts{}); c.runs == 2 && !merged || c.runs == 700 && merged {
					t.Errorf("%v, %+v: merged is %v", isa, c, merged)
				}
			}
		}
	}
}
