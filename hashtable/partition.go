package hashtable

import (
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// Keys are cut into Partitions by the top bits of their hash.
const (
	partitionBits = 6
	Partitions    = 1 << partitionBits
)

// A Partitioner cuts batches by key, so that equal keys meet in one partition.
// It holds the scratch of one goroutine; those with the same seed agree.
type Partitioner struct {
	arena              *batch.Arena
	seed               uint64
	hashes             []uint64
	rows, later, order []int32
	marks              []uint64
	starts             [Partitions + 1]int32
}

// NewPartitioner returns a partitioner whose scratch comes from an arena, which may be nil.
func NewPartitioner(arena *batch.Arena, seed uint64) *Partitioner {
	return &Partitioner{arena: arena, seed: seed}
}

// Cut partitions the rows of a batch of keys.
func (p *Partitioner) Cut(keys []*batch.Vector) {
	hashes, rows := batch.Scratch(p.arena, &p.hashes, keys[0].Len), batch.Scratch(p.arena, &p.rows, keys[0].Len)
	batch.Hash(hashes, keys, p.seed)
	p.starts = sortByPartition(rows, hashes, 64-partitionBits)
}

// CutFrom is like Cut for the partitions from first on, and marks the rows of those before it, which is quicker.
func (p *Partitioner) CutFrom(keys []*batch.Vector, first int) (earlier kernels.Mask) {
	n := keys[0].Len
	hashes, marks := batch.Scratch(p.arena, &p.hashes, n), kernels.Mask(batch.Scratch(p.arena, &p.marks, kernels.MaskWords(n)))
	batch.Hash(hashes, keys, p.seed)
	if clear(marks); first < Partitions {
		kernels.InRange(marks, hashes, uint64(first)<<(64-partitionBits), math.MaxUint64, nil)
	}
	later := kernels.Select(batch.Scratch(p.arena, &p.later, n), marks, n)
	order := batch.Scratch(p.arena, &p.order, len(later))
	p.starts = sortByPartition(order, kernels.Compress(hashes, hashes, marks, nil), 64-partitionBits)
	kernels.Gather(batch.Scratch(p.arena, &p.rows, len(later)), later, order)
	marks.Not(n)
	return marks
}

// CutRanges partitions the rows of a batch of ids by id>>shift, which must be below [Partitions].
func (p *Partitioner) CutRanges(ids []int32, shift int) {
	p.starts = sortByPartition(batch.Scratch(p.arena, &p.rows, len(ids)), batch.View[uint32](ids), shift)
}

// Rows returns, in ascending order, the rows of the last batch that are in a partition.
func (p *Partitioner) Rows(partition int) []int32 {
	return p.rows[p.starts[partition]:p.starts[partition+1]]
}

// sortByPartition lists the rows in the order of code>>shift, and returns where each partition starts.
// Both passes read four codes before they store, for the reason that the scatter kernels do.
func sortByPartition[T uint32 | uint64](rows []int32, codes []T, shift int) (starts [Partitions + 1]int32) {
	of := func(code T) uint64 { return uint64(code) >> (shift & 63) % Partitions }
	counts, whole := (*[Partitions]int32)(starts[1:]), len(codes)&^3
	for i := 0; i < whole; i += 4 {
		four := codes[i : i+4]
		a, b, c, d := of(four[0]), of(four[1]), of(four[2]), of(four[3])
		counts[a]++
		counts[b]++
		counts[c]++
		counts[d]++
	}
	for _, code := range codes[whole:] {
		counts[of(code)]++
	}
	for p := range Partitions {
		starts[p+1] += starts[p]
	}

	next := starts
	place := func(p uint64) int32 {
		next[p]++
		return next[p] - 1
	}
	for i := 0; i < whole; i += 4 {
		four, row := codes[i:i+4], int32(i)
		a, b, c, d := of(four[0]), of(four[1]), of(four[2]), of(four[3])
		w, x, y, z := place(a), place(b), place(c), place(d)
		rows[w], rows[x], rows[y], rows[z] = row, row+1, row+2, row+3
	}
	for i := whole; i < len(codes); i++ {
		rows[place(of(codes[i]))] = int32(i)
	}
	return starts
}
