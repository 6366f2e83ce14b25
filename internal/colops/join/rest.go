package join

import (
	"context"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/kernels"
)

// marks say what one worker's probe rows have done to the build side:
// to each of its rows if there are conditions, and otherwise to each id.
type marks struct {
	matched, doubted kernels.Mask
}

func (h *Hash) newMarks() (m *marks, err error) {
	m = &marks{}
	if m.matched, err = h.newMask(); err == nil && h.NullsUnknown {
		m.doubted, err = h.newMask()
	}
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.marks = append(h.marks, m)
	return m, nil
}

// newMask returns a clear bit for each build row, and after them a word for the absent one.
func (h *Hash) newMask() (kernels.Mask, error) {
	mask, err := batch.Alloc[uint64](h.meter.Arena, kernels.MaskWords(h.table.Len())+1)
	clear(mask)
	return mask, err
}

// markIDs finds four words before it stores, for the reason that the scatter kernels do.
func (m *marks) markIDs(ids []int32) {
	words := m.matched
	word := func(id int32) *uint64 { return &words[min(int(uint32(id)>>6), len(words)-1)] }
	for ; len(ids) >= 4; ids = ids[4:] {
		i, j, k, l := ids[0], ids[1], ids[2], ids[3]
		a, b, c, d := word(i), word(j), word(k), word(l)
		*a |= 1 << (i & 63)
		*b |= 1 << (j & 63)
		*c |= 1 << (k & 63)
		*d |= 1 << (l & 63)
	}
	for _, id := range ids {
		*word(id) |= 1 << (id & 63)
	}
}

func (m *marks) matchedRows() kernels.Mask {
	if m == nil {
		return nil
	}
	return m.matched
}

func (m *marks) doubtedRows() kernels.Mask {
	if m == nil {
		return nil
	}
	return m.doubted
}

// rest is the [colops.Source] of the build rows that come out by themselves, once every probe has ended.
type rest struct {
	*Hash
	all     *marks
	claimed int
}

func (r *rest) morselRows() int { return 16 * r.query.BatchRows }

func (r *rest) workers() int { return 1 + r.table.Len()/r.morselRows() }

func (r *rest) Open(context.Context, int) (_ int, err error) {
	if r.all, err = r.newMarks(); err != nil {
		return 0, err
	}
	for _, m := range r.marks {
		r.all.matched.Or(m.matched)
		r.all.doubted.Or(m.doubted)
	}
	if r.NullsUnknown && r.NewSieve == nil {
		r.doubtIDs(r.all.doubted)
	}
	if r.NewSieve != nil || r.table.Unique() || r.restByKey {
		return r.workers(), nil
	}
	if r.all.matched, err = r.rowsOf(r.all.matched); err == nil && r.NullsUnknown {
		r.all.doubted, err = r.rowsOf(r.all.doubted)
	}
	return r.workers(), err
}

// rowsOf marks the rows of the ids that are marked.
func (r *rest) rowsOf(ids kernels.Mask) (kernels.Mask, error) {
	rows, err := r.newMask()
	if err != nil {
		return nil, err
	}
	ids.Not(r.table.Len())
	for id := range ids.Unmarked(r.table.Len()) {
		for _, row := range r.table.Rows(int32(id)) {
			rows.Set(int(row))
		}
	}
	return rows, nil
}

func (r *rest) NewReader(_ *colops.Worker, next colops.Stage) (colops.Reader, error) {
	return &restReader{output: r.newOutput(next), rest: r}, nil
}

func (*rest) Close() {}

type restReader struct {
	output
	rest     *rest
	from, to int

	rows             []int32
	matched, doubted []uint64
}

func (r *restReader) Claim(context.Context) (bool, error) {
	r.from, r.to = r.rest.claimed, min(r.rest.claimed+r.rest.morselRows(), r.table.Len())
	r.rest.claimed = r.to
	return r.from < r.to, nil
}

func (r *restReader) Run() error { return r.query.PushAll(r.next, r.nextBatch) }

func (r *restReader) nextBatch() (*batch.Batch, error) {
	n := min(r.query.BatchRows, r.to-r.from)
	if n == 0 {
		return nil, nil
	}
	window := func(all kernels.Mask, buffer *[]uint64) (part kernels.Mask) {
		if all != nil {
			part = batch.Scratch(r.arena, buffer, kernels.MaskWords(n))
			part.Load(batch.View[byte](all), r.from, n)
		}
		return part
	}
	rows := batch.Scratch(r.arena, &r.rows, n)
	if chosen := r.choose(r.Build, window(r.rest.all.matched, &r.matched), window(r.rest.all.doubted, &r.doubted), n); chosen == nil {
		kernels.Count(rows, r.from)
	} else {
		listed, sparse := kernels.Select(rows, chosen, n), r.restByKey && !r.table.Unique()
		rows = rows[:0]
		for _, row := range listed {
			if row += int32(r.from); !sparse || len(r.table.Rows(row)) > 0 { // some ids have no key
				rows = append(rows, row)
			}
		}
	}
	r.from += n
	r.set(joined{build: rows, byKey: r.restByKey}, len(rows))
	return r.out, nil
}

func (*restReader) Close() {}
