package aggregate

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A Holder is an accumulator that keeps values of its rows, so that the state of one group has no bound.
// It spills as rows of those values. Any other spills by [States.Write].
type Holder interface {
	// Drain gives the values of the listed groups, and leaves the states as they are.
	Drain(s Column, groups []int32, emit Emit) error
	// Refill adds what Drain gave to the groups ids[i].
	Refill(s Column, ids []int32, values []*batch.Vector) error
	// Inner returns, for a set, the state that is given each of its values once. That is all that
	// a result needs, and it has the same column. For the values of a quantile it returns nil.
	Inner() Accumulator
}

// Emit takes some rows of values, and for each the place of its group in the list, which it may overwrite.
type Emit func(owners []int32, values []*batch.Vector) error

// HolderOf returns nil if an accumulator is none.
func HolderOf(a Accumulator) Holder {
	if m, ok := a.(merged); ok {
		a = m.Accumulator
	}
	holder, _ := a.(Holder)
	return holder
}

// Write sets out to a byte string for each of the first listed groups, as many as take about so many bytes.
// It has all their states but those of holders, as the stored form does, for this process to read.
func (s *States) Write(out *batch.Vector, groups []int32, bytes int) error {
	w, columns := &writer{arena: s.arena, inline: true}, s.bounded()
	return w.encode(out, len(groups), bytes, func(row int) {
		for _, c := range columns {
			s.layout.Accumulators[c.number].write(w, c, c.Of(groups[row]))
		}
	})
}

// Read adds row i of what Write wrote to the group ids[i].
func (s *States) Read(ids []int32, written *batch.Vector) error {
	r := &reader{ids: ids, states: vectors(s.arena, &s.work.drained, 1)[0]}
	r.states.MakeRanges(len(ids), written.Data)
	copy(r.states.Starts, written.Starts)
	copy(r.states.Ends, written.Ends)
	for _, c := range s.bounded() {
		if err := s.layout.Accumulators[c.number].read(c, r); err != nil {
			return err
		}
	}
	return nil
}

// DropValues empties the holders' states of the only group, and frees their memory.
func (s *States) DropValues() error {
	old, only := *s, []int32{0}
	defer old.Free()
	*s = States{layout: s.layout, arena: s.arena, work: s.work}
	err := s.Grow(1)
	for _, c := range old.bounded() {
		if err == nil {
			err = s.layout.Accumulators[c.number].Merge(s.Column(c.number), only, c, only)
		}
	}
	return err
}

// bounded returns the columns that are not of holders.
func (s *States) bounded() (columns []Column) {
	for state, a := range s.layout.Accumulators {
		if HolderOf(a) == nil {
			columns = append(columns, s.Column(state))
		}
	}
	return columns
}

// drainBytes is about the most text that Drain copies at once.
const drainBytes = 64 << 10

// Drain gives each value and its weight.
func (a bag) Drain(s Column, groups []int32, emit Emit) error {
	arena, work, bytes := s.all.arena, s.all.work, 0
	out, owners := vectors(arena, &work.drained, 2), batch.Scratch(arena, &work.owners, batch.DefaultRows)[:0]
	items := batch.Scratch(arena, &work.items, batch.DefaultRows)[:0]
	flush := func() error {
		for i, weights := 0, batch.Make[uint64](out[1], batch.Int64, len(items)); i < len(items); i++ {
			weights[i] = items[i].weight
		}
		if err := a.join(out[0], len(items), func(i int) value { return items[i].value(s) }); err != nil {
			return err
		}
		defer func() { items, owners, bytes = items[:0], owners[:0], 0 }()
		return emit(owners, out)
	}
	for i, group := range groups {
		for words, weight := range a.chunks(s, s.Of(group)) {
			for ; len(words) > 0; words = words[a.stride():] {
				it := item{word: int64(words[0]), weight: *weight}
				if a.continues(it.word) {
					it.whole = words[1]
					bytes += len(s.all.heap.text(it.whole))
				}
				if items, owners = append(items, it), append(owners, int32(i)); len(items) == batch.DefaultRows || bytes > drainBytes {
					if err := flush(); err != nil {
						return err
					}
				}
			}
		}
	}
	if len(items) == 0 {
		return nil
	}
	return flush()
}

func (a bag) Refill(s Column, ids []int32, values []*batch.Vector) error {
	weights := values[1].Word(0)
	if _, most := kernels.MinMax(weights, nil); most == 1 {
		return a.Add(s, ids, values)
	}
	all := a.split(values[0], s.all.arena, &s.all.work.words)
	for from, to := 0, 0; from < len(ids); from = to {
		for to < len(ids) && ids[to] == ids[from] && weights[to] == weights[from] {
			to++
		}
		if err := a.append(s, s.Of(ids[from]), uint64(weights[from]), to-from, func(i int) value { return all.at(from + i) }); err != nil {
			return err
		}
	}
	return nil
}

func (bag) Inner() Accumulator { return nil }
