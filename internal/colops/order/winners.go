package order

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/kernels"
)

// A judge finds the winner among neighbouring rows of one key. It holds the scratch of one goroutine.
type judge struct {
	LatestSpec
	arena *batch.Arena

	pair    []*batch.Vector
	masks   []uint64
	winners []int32
	words   []int64
}

func newJudge(arena *batch.Arena, rule LatestSpec) judge {
	return judge{LatestSpec: rule, arena: arena, pair: batch.NewVectors(arena, 2)}
}

// ties marks each of n rows whose keys the next row has too.
func (j *judge) ties(keys []*batch.Vector, n int) kernels.Mask {
	if n < 2 {
		return nil
	}
	words := kernels.MaskWords(n - 1)
	masks := kernels.Mask(batch.Scratch(j.arena, &j.masks, 2*words))
	tied, same := masks[:words], masks[words:]
	tied.Fill(n - 1)
	for _, key := range keys {
		j.pair[0].Slice(key, 0, n-1)
		j.pair[1].Slice(key, 1, n-1)
		batch.Same(same, j.pair[0], j.pair[1])
		tied.And(same)
	}
	return tied
}

var byVersion = []collate.Direction{{NullsFirst: true}}

// beats reports whether a row wins over one that came before it.
func (j *judge) beats(columns []*batch.Vector, row int, others []*batch.Vector, other int) bool {
	order := 0
	if j.Version != Absent {
		order = collate.Compare(columns[j.Version:], row, others[j.Version:], other, byVersion)
	}
	return order > 0 || order == 0 && !j.FirstWins
}

// pick returns the place of each key's winner among n selected rows. If any are tied, the columns must hold the version.
func (j *judge) pick(columns []*batch.Vector, rows batch.Selection, n int, tied kernels.Mask) []int32 {
	winners, groups := batch.Scratch(j.arena, &j.winners, n), 0
	if tied.Count() == 0 {
		kernels.Count(winners, 0)
		return winners
	}
	words := batch.Scratch(j.arena, &j.words, n)
	switch {
	case j.Version == Absent:
		clear(words)
	case columns[j.Version].Valid != nil || !columns[j.Version].Kind.OneWord():
		winners[0] = 0
		for i := 1; i < n; i++ {
			if !tied.Has(i - 1) {
				groups++
			} else if !j.beats(columns, rows.Row(i), columns, rows.Row(int(winners[groups]))) {
				continue
			}
			winners[groups] = int32(i)
		}
		return winners[:groups+1]
	case rows.All():
		words = columns[j.Version].Word(0)
	default:
		kernels.Gather(words, columns[j.Version].Word(0), rows.Rows)
	}
	return kernels.GreatestOfRuns(winners, words, tied, j.FirstWins)
}

// heatRest is how many batches pass untested after one in which few rows shared a key.
const heatRest = 15

// A heat is the stage of one input that drops the rows which lose to a neighbour, before they are copied or sorted.
// Each run of a key leaves a row, so an input that goes backwards still does.
type heat struct {
	colops.Stage
	judge
	columns []int // of the input
	keys    int

	vectors []*batch.Vector
	resting int
}

func (h *heat) Push(b *batch.Batch) error {
	if h.resting--; h.resting < 0 {
		if err := h.dropLosers(b); err != nil {
			return err
		}
	}
	return h.Stage.Push(b)
}

func (h *heat) dropLosers(b *batch.Batch) error {
	keys := h.vectors[:h.keys]
	if err := b.Columns(keys, h.columns[:h.keys]); err != nil {
		return err
	}
	tied := h.ties(keys, b.Len)
	if 2*tied.Count() <= b.Len {
		h.resting = heatRest
		return nil
	}
	if h.Version != Absent {
		version, err := b.Column(h.columns[h.Version])
		if err != nil {
			return err
		}
		h.vectors[h.Version] = version.Flat()
	}
	winners := h.pick(h.vectors, batch.Selection{}, b.Len, tied)
	b.Keep(batch.MaskOf(h.arena, &h.masks, b.Len, winners))
	return nil
}
