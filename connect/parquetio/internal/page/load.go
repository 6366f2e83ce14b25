package page

import (
	"github.com/volley-arrow/volley/batch"
)

// A Loader loads values from pages. It belongs to one worker.
type Loader struct {
	arena  *batch.Arena
	window *batch.Vector
	places []int32
}

// NewLoader returns a loader whose scratch comes from an arena.
func NewLoader(arena *batch.Arena) *Loader {
	return &Loader{arena: arena, window: batch.NewVector(arena)}
}

// sparse is how many entries there must be for each selected one, for codes to be extracted one
// by one. On Zen 5 that takes 2.5 ns, and unpacking all takes 0.08 ns for each entry.
const sparse = 32

// Load sets dst to the selected ones among n entries of a page, as they are stored: codes, or
// values of the physical type. The selection must not descend, and the page must have a value.
// dst may point into the page.
func (l *Loader) Load(dst *batch.Vector, p *Page, from, n int, sel batch.Selection) {
	if p.valid == nil {
		l.loadValues(dst, p, from, n, sel)
		return
	}
	count := sel.Count(n)
	// A NULL takes the next value's place, or the last one's, so that what is under it is harmless.
	places, last := batch.Scratch(l.arena, &l.places, count), int32(p.count-1)
	first := min(p.rank(from+sel.Row(0)), last)
	if sel.All() {
		place := first
		for i := range places {
			places[i] = min(place, last) - first
			place += int32(p.valid[(from+i)>>6] >> ((from + i) & 63) & 1)
		}
	}
	for i, row := range sel.Rows {
		places[i] = min(p.rank(from+int(row)), last) - first
	}
	l.loadValues(dst, p, int(first), int(places[count-1])+1, batch.Selection{Rows: places})
	if sel.All() {
		dst.MakeValid().Load(batch.View[byte](p.valid), from, n)
	} else {
		dst.MakeValid().Gather(batch.View[byte](p.valid), from, sel.Rows)
	}
	dst.SettleValid()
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
	case sparse*len(sel.Rows) < n:
		codes.pick(batch.Make[int32](dst, batch.Int32, len(sel.Rows)), from, sel.Rows)
	default:
		l.loadCodes(l.window, codes, from, n, batch.Selection{})
		dst.Take(l.window, sel)
	}
}

// OnlyNulls reports whether none of the page's entries is a value.
func (p *Page) OnlyNulls() bool { return p.count == 0 }
