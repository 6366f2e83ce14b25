package join

import (
	"slices"
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/kernels"
)

// A Use makes a pipeline of the rows that one table gives. A join has one table, and more if it spills.
type Use struct {
	Columns int // of that pipeline
	// Open may change how the rows come, with [Hash.ByKey], before it asks for them.
	Open func(table *Hash, rows func() *colops.Pipeline) (*colops.Pipeline, error)
}

// Rows is the use that gives the joined rows as they are.
func (h *Hash) Rows() Use {
	return Use{len(h.Output), func(_ *Hash, rows func() *colops.Pipeline) (*colops.Pipeline, error) { return rows(), nil }}
}

// Join returns what a use makes of each table in turn, given the pipeline of the probe side.
func (h *Hash) Join(probe *colops.Pipeline, use Use) (*colops.Pipeline, error) {
	first := func() (*colops.Pipeline, error) { return use.Open(h, func() *colops.Pipeline { return h.rows(probe) }) }
	if h.spill == nil {
		return first()
	}
	steps := []colops.Step{first}
	for i, tape := range h.spill.sides[Build].Tapes {
		if blocks, _, _ := tape.Size(); blocks > 0 {
			steps = append(steps, func() (*colops.Pipeline, error) { return h.joinTapes(tape, h.spill.sides[Probe].Tapes[i], use) })
		}
	}
	return h.query.Sequence(h.meter, use.Columns, h.query.Workers, steps...), nil
}

// rows returns the pipeline of the rows that the table gives.
func (h *Hash) rows(probe *colops.Pipeline) *colops.Pipeline {
	if probe.Then(h, h.meter); h.Build == None {
		return probe
	}
	r := &rest{Hash: h}
	return h.query.Sequence(h.meter, len(h.Output), r.workers(), probe.Step(), h.query.From(r, h.meter).Step())
}

// release frees the table, and those of the join's tapes, once all their rows have been given.
func (h *Hash) release() error {
	if h.table == nil {
		return nil
	}
	if h.spill != nil {
		for _, d := range h.spill.diverters {
			if err := d.Close(); err != nil {
				return err
			}
		}
	}
	h.table.Free()
	h.table = nil
	h.query.Lease(h.meter, 0)
	return nil
}

// next releases the table that is in use, and returns a join that has yet to be built, for a part of h's rows.
func (h *Hash) next() (*Hash, error) {
	whole := h.whole
	for _, done := range []*Hash{h, whole.current} {
		if err := done.release(); err != nil {
			return nil, err
		}
	}
	if whole.current != whole {
		whole.meter.Nanos.Add(whole.current.meter.Nanos.Load())
	}
	spec, carries := h.tapeSpec()
	part := New(h.query, h.query.NewPart(whole.meter), spec)
	part.NewSieve, part.NewFolder, part.carries = h.NewSieve, h.NewFolder, carries
	part.whole, part.facts, part.level = whole, h.facts, h.level+1
	whole.current = part
	whole.counts.tables++
	whole.counts.levels = max(whole.counts.levels, part.level)
	return part, nil
}

// joinTapes joins a pair of tapes: in chunks if to divide the build side did little, since one key has most of its rows.
func (h *Hash) joinTapes(build, probe *colops.Tape, use Use) (*colops.Pipeline, error) {
	if err := h.release(); err != nil {
		return nil, err
	}
	blocks, rows, bytes := build.Size()
	probeBlocks, probeRows, _ := probe.Size()
	if probeBlocks == 0 && !h.Build.NeedsUnmatched() {
		build.Close()
		return h.query.From(colops.Nothing{}, h.meter), nil
	}
	join := func(c *chunk, from, to int) (*colops.Pipeline, error) {
		part, err := h.next()
		if err != nil {
			return nil, err
		}
		columns := h.places(Probe, part)
		if part.chunk = c; c != nil {
			c.numbers, columns = len(columns), append(columns, colops.RowNumber)
			part.probed = append(part.probed, c.numbers)
		}
		if err := part.BuildFrom(part.replay(build, from, to, h.places(Build, part), false)); err != nil {
			return nil, err
		}
		return part.Join(part.replay(probe, 0, probeBlocks, columns, c != nil && !c.last), use)
	}
	if 4*rows <= 3*h.built.Load() {
		return join(nil, 0, blocks)
	}

	seen, err := h.newSeen(probeRows)
	if err != nil {
		return nil, err
	}
	step := max(h.spill.lease/(1+needs(int(rows), int(bytes))/blocks), 1)
	var steps []colops.Step
	for from := 0; from < blocks; from += step {
		to := min(from+step, blocks)
		steps = append(steps, func() (*colops.Pipeline, error) {
			h.whole.counts.chunks++
			return join(&chunk{seen: seen, last: to == blocks}, from, to)
		})
	}
	return h.query.Sequence(h.meter, use.Columns, h.query.Workers, steps...), nil
}

func (h *Hash) replay(tape *colops.Tape, from, to int, columns []int, keep bool) *colops.Pipeline {
	return h.query.From(&colops.Replay{Tape: tape, Arena: h.meter.Arena, From: from, To: to, Columns: columns, Keep: keep}, h.meter)
}

// places returns where the tapes of a side have each position that a part reads. The stand-in for no keys has none.
func (h *Hash) places(side Origin, part *Hash) []int {
	positions, _ := h.onTape(side)
	if part.carries[side] {
		positions, _ = h.withStates(side)
	}
	all := make([]int, slices.Max(append([]int{-1}, positions...))+1)
	for place, position := range positions {
		if position >= 0 {
			all[position] = place
		}
	}
	return all
}

// A chunk is some of the build rows of a key. Every probe row meets each chunk in turn, and comes
// out by itself, if at all, with the last.
type chunk struct {
	seen    [2][]atomic.Uint64 // a bit for each probe row that a chunk has matched, and has left in doubt
	last    bool
	numbers int // the position of the probe rows' numbers
}

// IsChunk reports whether other tables may have the same keys as this one.
func (h *Hash) IsChunk() bool { return h.chunk != nil }

func (h *Hash) newSeen(rows int64) (seen [2][]atomic.Uint64, err error) {
	for i, needed := range []bool{h.given.Probe != None, h.given.Probe != None && h.NullsUnknown} {
		if needed && err == nil {
			seen[i], err = batch.Alloc[atomic.Uint64](h.meter.Arena, kernels.MaskWords(int(rows)))
			clear(seen[i])
		}
	}
	return seen, err
}

// recall adds to the masks of a batch what earlier chunks found, and keeps the sum for later ones.
func (c *chunk) recall(b *batch.Batch, masks ...kernels.Mask) error {
	numbers, err := b.Column(c.numbers)
	for i := 0; i < len(masks) && masks[i] != nil && err == nil; i++ {
		for row, number := range batch.Values[int64](numbers) {
			if word, bit := &c.seen[i][number>>6], uint64(1)<<(number&63); word.Load()&bit != 0 {
				masks[i].Set(row)
			} else if masks[i].Has(row) {
				word.Or(bit)
			}
		}
	}
	return err
}
