package hashtable

import "github.com/volley-arrow/volley/batch"

// Keys are cut into Partitions by the top bits of their hash.
const (
	partitionBits = 6
	Partitions    = 1 << partitionBits
)

// A Partitioner cuts batches by key, so that equal keys meet in one partition.
// It holds the scratch of one goroutine; those with the same seed agree.
type Partitioner struct {
	arena  *batch.Arena
	seed   uint64
	hashes []uint64
	rows   []int32
	starts [Partitions + 1]int32
}

// NewPartitioner returns a partitioner whose scratch comes from an arena, which may be nil.
func NewPartitioner(arena *batch.Arena, seed uint64) *Partitioner {
	return &Partitioner{arena: arena, seed: seed}
}

// Cut partitions the rows of a batch of keys.
func (p *Partitioner) Cut(keys []*batch.Vector) {
	hashes, rows := batch.Scratch(p.arena, &p.hashes, keys[0].Len), batch.Scratch(p.arena, &p.rows, keys[0].Len)
	batch.Hash(hashes, keys, p.seed)
	next := startsOf(hashes, 64-partitionBits)
	p.starts = next
	for row, hash := range hashes {
		at := &next[hash>>(64-partitionBits)]
		rows[*at] = int32(row)
		*at++
	}
}

// Rows returns, in ascending order, the rows of the last batch that are in a partition.
func (p *Partitioner) Rows(partition int) []int32 {
	return p.rows[p.starts[partition]:p.starts[partition+1]]
}

// startsOf returns where each partition would start if the codes were sorted by code>>shift.
func startsOf(codes []uint64, shift int) (starts [Partitions + 1]int32) {
	counts := (*[Partitions]int32)(starts[1:])
	for _, code := range codes {
		counts[code>>(shift&63)%Partitions]++
	}
	for p := range Partitions {
		starts[p+1] += starts[p]
	}
	return starts
}
