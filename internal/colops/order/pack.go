package order

import (
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
)

// This file has a sort carry many columns of numbers as one, which is packed on the way in and unpacked on the way out.
//
//	key a text b c d ─▶ key text [a b c d] ─▶ sort ─▶ key a text b c d

// fewestPacked is how many columns repay being packed.
const fewestPacked = 10

// A packing says which of a sort's columns are packed, by their numbers.
type packing struct {
	layout        *rowLayout
	loose, packed []int
}

// newPacking returns nil if a spec has too few such columns, and otherwise the spec of the packed rows too.
func newPacking(spec Spec) (*packing, Spec) {
	p := &packing{}
	var loose, packed []batch.Kind
	for i, kind := range spec.Kinds {
		if i >= len(spec.Order) && kind.Width() > 0 && kind != batch.Int128 { // decimals are mostly held in half their width
			p.packed, packed = append(p.packed, i), append(packed, kind)
		} else {
			p.loose, loose = append(p.loose, i), append(loose, kind)
		}
	}
	if len(packed) < fewestPacked {
		return nil, spec
	}
	p.layout = newRowLayout(packed)
	return p, Spec{append(loose, batch.Bytes), spec.Order}
}

// A packStage packs only the rows that the next stage keeps.
type packStage struct {
	*packing
	colops.Stage
	positions []int // of the columns, in the input
	in, out   *batch.Batch
	columns   []*batch.Vector // as many as fill a cache line
}

func (p *packing) newPackStage(arena *batch.Arena, positions []int, next colops.Stage) colops.Stage {
	return &packStage{packing: p, Stage: next, positions: positions, out: batch.New(arena, len(p.loose)+1), columns: batch.NewVectors(arena, 8)}
}

func (s *packStage) Push(b *batch.Batch) error {
	s.in = b
	s.out.Reset(s, b.Len)
	return s.Stage.Push(s.out)
}

func (s *packStage) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	if column < len(s.loose) {
		return s.in.Load(dst, s.positions[s.loose[column]], sel)
	}
	if err := s.layout.makeRows(dst, sel.Count(s.in.Len)); err != nil {
		return err
	}
	for first := 0; first < len(s.packed); first += len(s.columns) {
		columns := s.columns[:min(len(s.columns), len(s.packed)-first)]
		for i, v := range columns {
			if err := s.in.Load(v, s.positions[s.packed[first+i]], sel); err != nil {
				return err
			}
		}
		s.layout.pack(dst, first, columns)
	}
	return nil
}

// An unpackStage gives the columns as they were, and then any that follow the packed one.
type unpackStage struct {
	*packing
	colops.Stage
	in, out  *batch.Batch
	columns  []*batch.Vector // those that were packed
	unpacked bool
}

func (p *packing) newUnpackStage(arena *batch.Arena, next colops.Stage) colops.Stage {
	return &unpackStage{packing: p, Stage: next, out: batch.New(arena, len(p.loose)+len(p.packed)+1), columns: batch.NewVectors(arena, len(p.packed))}
}

func (s *unpackStage) Push(b *batch.Batch) error {
	s.in, s.unpacked = b, false
	s.out.Reset(s, b.Len)
	return s.Stage.Push(s.out)
}

func (s *unpackStage) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	place, isPacked := slices.BinarySearch(s.packed, column)
	if !isPacked {
		if column -= place; column == len(s.loose) {
			column++
		}
		return s.in.Load(dst, column, sel)
	}
	if !s.unpacked {
		rows, err := s.in.Column(len(s.loose))
		if err != nil {
			return err
		}
		s.layout.unpack(s.columns, rows)
	}
	s.unpacked = true
	dst.Take(s.columns[place], sel)
	return nil
}
