package page

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A Loader loads values from pages. It belongs to one worker.
type Loader struct {
	arena          *batch.Arena
	window, spread *batch.Vector
	places         []int32
	valid          []uint64
}

// NewLoader returns a loader whose scratch comes from an arena.
func NewLoader(arena *batch.Arena) *Loader {
	return &Loader{arena: arena, window: batch.NewVector(arena), spread: batch.NewVector(arena)}
}

// A selection is sparse if there are so many entries for each selected one. Those are then reached
// one by one, which on Zen 4 takes about 2.5 ns each. Otherwise all are decoded, and then selected:
// that takes 0.08 ns for each code, and 0.8 where there are NULLs to make room for.
const sparseCodes, sparseNulls = 32, 3

// Load sets dst to the selected ones among n entries of a page, as they are stored: codes, or
// values of the physical type. The selection must not descend, and the page must have a value.
// dst may point into the page.
func (l *Loader) Load(dst *batch.Vector, p *Page, from, n int, sel batch.Selection) {
	switch {
	case p.valid == nil:
		l.loadValues(dst, p, from, n, sel)
	case sel.All():
		l.loadSpread(dst, p, from, n)
	case sparseNulls*len(sel.Rows) < n:
		l.loadRanked(dst, p, from, sel.Rows)
	default:
		l.loadSpread(l.spread, p, from, n)
		dst.Take(l.spread, sel)
	}
}

func (l *Loader) loadSpread(dst *batch.Vector, p *Page, from, n int) {
	valid, places := kernels.Mask(batch.Scratch(l.arena, &l.valid, kernels.MaskWords(n))), batch.Scratch(l.arena, &l.places, n)
	valid.Load(batch.View[byte](p.valid), from, n)
	var place uint64
	for i, word := range valid {
		block := places[64*i : min(64*i+64, n)]
		for k := range block {
			block[k] = int32(place)
			place, word = place+word&1, word>>1
		}
	}
	l.loadPlaces(dst, p, p.rank(from), places)
	copy(dst.MakeValid(), valid)
	dst.SettleValid()
}

func (l *Loader) loadRanked(dst *batch.Vector, p *Page, from int, rows []int32) {
	places, first := batch.Scratch(l.arena, &l.places, len(rows)), p.rank(from+int(rows[0]))
	for i, row := range rows {
		places[i] = p.rank(from+int(row)) - first
	}
	l.loadPlaces(dst, p, first, places)
	dst.MakeValid().Gather(batch.View[byte](p.valid), from, rows)
	dst.SettleValid()
}

// loadPlaces loads the values at some places after the first. A NULL has the place of the next value,
// so that what is under it is harmless. Those after the page's last value are given that one's.
func (l *Loader) loadPlaces(dst *batch.Vector, p *Page, first int32, places []int32) {
	last := int32(p.count - 1)
	first = min(first, last)
	for i := len(places) - 1; i >= 0 && first+places[i] > last; i-- {
		places[i]--
	}
	l.loadValues(dst, p, int(first), int(places[len(places)-1])+1, batch.Selection{Rows: places})
}

func (l *Loader) loadValues(dst *batch.Vector, p *Page, from, n int, sel batch.Selection) {
	switch width := p.leaf.Width; {
	case p.Coded:
		l.loadCodes(dst, &p.codes, from, n, sel)
	case p.values.Kind == batch.Bytes && width > 0:
		dst.MakeRanges(sel.Count(n), p.values.Data)
		for i := range dst.Starts {
			start := (from + sel.Row(i)) * width
			dst.Starts[i], dst.Ends[i] = uint32(start), uint32(start+width)
		}
	case sel.All():
		dst.Slice(&p.values, from, n)
	default:
		l.window.Slice(&p.values, from, n)
		dst.Take(l.window, sel)
	}
}

func (l *Loader) loadCodes(dst *batch.Vector, codes *runs, from, n int, sel batch.Selection) {
	switch {
	case sel.All():
		unpacked := codes.unpack(batch.Make[int32](dst, batch.Int32, n+slack), from, n)
		dst.Len, dst.Data = n, batch.View[byte](unpacked)
	case sparseCodes*len(sel.Rows) < n:
		codes.pick(batch.Make[int32](dst, batch.Int32, len(sel.Rows)), from, sel.Rows)
	default:
		l.loadCodes(l.window, codes, from, n, batch.Selection{})
		dst.Take(l.window, sel)
	}
}
