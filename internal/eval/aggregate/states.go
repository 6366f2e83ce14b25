package aggregate

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// Skip is the id of rows that count for no group. They go to a state that nobody reads,
// so that the row loops need no branch.
const Skip = -1

// commonID returns the id of all rows, or Skip if they differ.
func commonID(ids []int32) int32 {
	if lo, hi := kernels.MinMax(ids, nil); lo == hi {
		return lo
	}
	return Skip
}

// A Layout places the states of one group.
type Layout struct {
	Accumulators []Accumulator
	offsets      []int
	empty        []uint64
}

// Add appends a state, and returns its number.
func (l *Layout) Add(a Accumulator) int {
	l.Accumulators, l.offsets = append(l.Accumulators, a), append(l.offsets, len(l.empty))
	l.empty = append(l.empty, a.Empty()...)
	return len(l.offsets) - 1
}

// States holds the states of some groups.
type States struct {
	layout *Layout
	arena  *batch.Arena
	words  []uint64 // the first row is for Skip
	heap   heap
	sets   []*set // for each state that is of distinct values
	work   *Scratch
}

// NewStates returns the states of no groups.
func NewStates(arena *batch.Arena, layout *Layout) *States {
	return &States{layout: layout, arena: arena}
}

// WorkIn says whose scratch to use. It must precede whatever adds to the states, or spills them.
func (s *States) WorkIn(work *Scratch) { s.work = work }

// Grow adds empty states, up to the given number of groups.
func (s *States) Grow(groups int) error {
	empty, old := s.layout.empty, len(s.words)
	if err := batch.Resize(s.arena, &s.words, (groups+1)*len(empty)); err != nil {
		return err
	}
	added := s.words[old:]
	for done := copy(added, empty); done < len(added); done *= 2 {
		copy(added[done:], added[:done])
	}
	return nil
}

// Bytes returns the size of the states.
func (s *States) Bytes() int { return 8*(len(s.words)+s.heap.textWords) + s.GrowingBytes() }

// GrowingBytes returns the size of the parts that grow with the rows of a group: sets, bags and sketches.
func (s *States) GrowingBytes() int {
	size := 8 * (s.heap.words - s.heap.textWords)
	for _, set := range s.sets {
		size += set.bytes()
	}
	return size
}

// Reset drops the groups. It keeps the memory of their words.
func (s *States) Reset() {
	for _, set := range s.sets {
		set.free(s.arena)
	}
	s.heap.free(s.arena)
	s.words, s.sets = s.words[:0], nil
}

// Free frees the states.
func (s *States) Free() {
	s.Reset()
	batch.Free(s.arena, &s.words)
}

// Column returns one state of every group. It is valid until the states grow.
func (s *States) Column(state int) Column {
	return Column{kernels.States{Words: s.words[s.layout.offsets[state]:], Stride: len(s.layout.empty)}, s, state}
}

// Touch brings the start of some groups' states into the cache.
func (s *States) Touch(ids []int32) {
	if stride := len(s.layout.empty); stride > 0 {
		kernels.Touch(s.words[stride:], stride, ids)
	}
}

// A Column is one state of every group.
type Column struct {
	kernels.States
	all    *States
	number int // in the layout
}

// from returns the column that starts at a later word of the state.
func (c Column) from(word int) Column {
	c.Words = c.Words[word:]
	return c
}

// Touch follows [States.Touch] and that of the columns before, with the further lines that this one may reach into.
func (c Column) Touch(ids []int32) {
	const line = 8 // words
	first := c.all.layout.offsets[c.number]
	end := c.Stride
	if c.number+1 < len(c.all.layout.offsets) {
		end = c.all.layout.offsets[c.number+1]
	}
	for word := (first + line - 2) / line * line; word < end-1 && c.Stride > line/2 && c.Stride != line; word += line {
		kernels.Touch(c.all.words[c.Stride+min(word+line, c.Stride-1):], c.Stride, ids)
	}
}
