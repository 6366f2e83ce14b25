package order

import (
	"time"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/colops"
)

// An Input is an input of a merge that is a part of the plan.
type Input struct {
	colops.Input
	// Bound, if not nil, is one row of some of the first keys that none of the input's rows comes before.
	// The input is then opened only when the merge gets that far.
	Bound []*batch.Vector
}

// NewMerge returns the merge of inputs that should be sorted.
func NewMerge(q *colops.Query, m *colops.Meter, spec Spec, inputs []Input) *Merge {
	all := &feeds{query: q, arena: m.Arena, spec: spec, arrived: make(chan struct{}, 1)}
	share := q.Allowance() / (8 * len(inputs))
	lanes := make([]*lane, len(inputs))
	for i, input := range inputs {
		rows := q.BatchRows
		if input.Stream { // its batches have arrived already, and may become blocks as they are
			rows *= blockBatches
		}
		lanes[i] = &lane{bound: input.Bound, spool: q.NewSpool(m), feed: &colops.Feed{
			Input: input.Input, Meter: m, Ordered: true, Order: spec.Order, Vital: true,
			Workers:   (q.Workers + len(inputs) - 1) / len(inputs),
			BatchRows: min(rows, max(share/(8*len(spec.Kinds)), 64)),
			MaxBytes:  min(share, max(8<<20/len(inputs), 64<<10)),
			Arrived:   all.arrived,
		}}
		if input.Stream {
			all.streams = append(all.streams, lanes[i])
		}
	}
	merge := newMerge(q, m, spec, lanes)
	merge.feeds, merge.loans = all, []*colops.Loan{&all.loan}
	return merge
}

// Opened returns how many inputs have been opened.
func (m *Merge) Opened() int { return m.opened }

// feeds is what the lanes of a merge share.
type feeds struct {
	query   *colops.Query
	arena   *batch.Arena
	spec    Spec
	arrived chan struct{}
	streams []*lane
	loan    colops.Loan // for their spools
}

// patience is how long a stream may starve the merge before the others are drained.
const patience = 20 * time.Millisecond

// await returns a lane's next block from its feed, or nil at its end, or if it would have to wait and is not to.
//
// One producer may feed several streams, and be unable to go on with this one until it has handed
// rows to another. So while a stream starves the merge, the others are drained into their spools.
func (f *feeds) await(l *lane, wait bool) (*colops.Block, error) {
	var impatient <-chan time.Time
	starved := false
	for {
		block, state, err := f.poll(l)
		if state != colops.Pending || !wait {
			return block, err
		}
		if l.feed.Stream && len(f.streams) > 1 {
			if impatient == nil {
				impatient = time.After(patience)
			}
			if drained, err := f.drain(l, starved); err != nil {
				return nil, err
			} else if drained {
				continue
			}
		}
		select {
		case <-f.arrived:
		case <-impatient:
			starved = true
		}
	}
}

// poll checks that a block does not begin before the one that it follows ends.
func (f *feeds) poll(l *lane) (*colops.Block, colops.State, error) {
	block, state, err := l.feed.Poll()
	if l.fed = state == colops.Ended; state != colops.Ready {
		return nil, state, err
	}
	before := l.last
	if l.last = block; before != nil {
		defer before.Release()
		if collate.Compare(before.Vectors, before.Len-1, block.Vectors, 0, f.spec.Order) > 0 {
			return nil, colops.Ended, l.feed.Unsorted()
		}
	}
	block.Retain()
	return block, state, nil
}

// drain moves a block of each other stream to its spool, and reports whether there was any.
// Unless the merge is starved, a spool grows only to a length that it has needed before.
func (f *feeds) drain(waiting *lane, starved bool) (drained bool, err error) {
	held := 0
	for _, l := range f.streams {
		held += l.spool.Held
	}
	for _, l := range f.streams {
		if l == waiting || l.fed || !l.opened || !starved && l.spool.Len() >= l.slack {
			continue
		}
		block, _, err := f.poll(l)
		if block != nil {
			held += block.Bytes
			err = l.spool.Add(block, !f.query.Keeps(&f.loan, held))
			l.slack, drained = max(l.slack, l.spool.Len()), true
		}
		if err != nil {
			return false, err
		}
	}
	return drained, nil
}
