package aggregate

import "github.com/volley-arrow/volley/batch"

// Skip is the id of rows that count for no group. They go to a state that nobody reads,
// so that the row loops need no branch.
const Skip = -1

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
	heap   []byte   // what does not fit in words, such as text
}

// NewStates returns the states of no groups.
func NewStates(arena *batch.Arena, layout *Layout) *States {
	return &States{layout: layout, arena: arena}
}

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
func (s *States) Bytes() int { return 8*len(s.words) + len(s.heap) }

// Free frees the states.
func (s *States) Free() {
	batch.Free(s.arena, &s.words)
	batch.Free(s.arena, &s.heap)
}

// Column returns one state of every group. It is valid until the states grow.
func (s *States) Column(state int) Column {
	return Column{s.words[s.layout.offsets[state]:], len(s.layout.empty), s}
}

// A Column is one state of every group.
type Column struct {
	words  []uint64
	stride int
	all    *States
}

// Of returns the words from the start of a group's state on.
func (c Column) Of(id int32) []uint64 { return c.words[c.index(id):] }

func (c Column) index(id int32) int { return (int(id) + 1) * c.stride }
