package order

import (
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/scanner"
	"github.com/volley-arrow/volley/kernels"
)

// A CutOff is the keys of the worst row that may still be among a TopN's best. It only ever
// gets better. All workers share it, and it is a [scanner.Filter] on the first key.
type CutOff struct {
	order     []collate.Direction
	keepsTies bool
	keys      atomic.Pointer[[]*batch.Vector]
}

func (c *CutOff) tighten(keys []*batch.Vector, row int) {
	for {
		old := c.keys.Load()
		if old != nil && collate.Compare(keys, row, *old, 0, c.order) >= 0 {
			return
		}
		if better := batch.CloneRow(keys[:len(c.order)], row); c.keys.CompareAndSwap(old, &better) {
			return
		}
	}
}

// Empty implements [scanner.Filter].
func (*CutOff) Empty() bool { return false }

// Form implements [scanner.Filter].
func (*CutOff) Form() string { return "cut-off" }

// Bound returns the first key, if there is one yet, for pruning. Rows that tie with it may still count.
func (c *CutOff) Bound() (key *batch.Vector, order collate.Direction, ties bool) {
	if worst := c.keys.Load(); worst != nil {
		key = (*worst)[0]
	}
	return key, c.order[0], c.keepsTies || len(c.order) > 1
}

// NewMarker implements [scanner.Filter].
func (c *CutOff) NewMarker(arena *batch.Arena, load scanner.KeyLoader) scanner.Marker {
	return c.newMarker(arena, 1, load)
}

func (c *CutOff) newMarker(arena *batch.Arena, keys int, load scanner.KeyLoader) *cutOffMarker {
	return &cutOffMarker{
		CutOff: c, load: load, comparer: collate.Comparer{Arena: arena},
		values: make([]*batch.Vector, keys), repeated: batch.NewVectors(arena, keys),
	}
}

type cutOffMarker struct {
	*CutOff
	load     scanner.KeyLoader
	comparer collate.Comparer

	values, repeated []*batch.Vector
	seen             *[]*batch.Vector // what repeated holds
	all              []uint64
}

func (m *cutOffMarker) Mark(b *batch.Batch) (kernels.Mask, error) {
	worst := m.keys.Load()
	if worst == nil || m.load(b, m.values) != nil { // an error is met again, if the row counts
		all := kernels.Mask(batch.Scratch(m.comparer.Arena, &m.all, kernels.MaskWords(b.Len)))
		all.Fill(b.Len)
		return all, nil
	}
	if worst != m.seen || m.repeated[0].Len != b.Len {
		for i, v := range m.repeated {
			v.Repeat((*worst)[i], b.Len)
		}
		m.seen = worst
	}
	better, tied := m.comparer.Compare(m.values, m.repeated, m.order[:len(m.values)], b.Len)
	if m.keepsTies || len(m.values) < len(m.order) {
		better.Or(tied)
	}
	return better, nil
}
