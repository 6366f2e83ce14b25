package group

import (
	"fmt"
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
)

// A Spec describes an aggregation by the positions of columns in its input. Any number of runs may share it.
type Spec struct {
	inputs     []int // the keys, and then the arguments
	keys       int
	ascending  []collate.Direction // one for each key
	layout     aggregate.Layout
	stateBytes int     // of one group, without what grows
	args       [][]int // for each state, its arguments' places in inputs
	calls      []*aggregate.Call
	states     []int // for each call, its state
	holders    []int // the states that keep values

	// If carried is not 0, a row that is not NULL in that input stands for the states that it has there.
	// The state counter then counts rows.
	carried, counter int
}

// NewSpec returns the spec of an aggregation by the given keys, of which there may be none.
func NewSpec(keys []int) *Spec {
	return &Spec{inputs: slices.Clone(keys), keys: len(keys), ascending: make([]collate.Direction, len(keys))}
}

// Add adds an aggregate of the columns at some positions.
func (s *Spec) Add(call *aggregate.Call, positions []int) {
	s.calls, s.states = append(s.calls, call), append(s.states, s.stateFor(call, positions))
}

// carrying returns the spec for rows that may carry states, in the column at a position.
func (s *Spec) carrying(position int) *Spec {
	c := NewSpec(s.inputs[:s.keys])
	for i, call := range s.calls {
		var positions []int
		for _, place := range s.args[s.states[i]] {
			positions = append(positions, s.inputs[place])
		}
		c.Add(call, positions)
	}
	count, _ := aggregate.Of("count") // it has no argument to refuse
	c.counter, c.carried, c.inputs = c.stateFor(count, nil), len(c.inputs), append(c.inputs, position)
	return c
}

// stateFor returns the state that a call needs, and adds it unless another call has it too.
func (s *Spec) stateFor(call *aggregate.Call, positions []int) int {
	args := make([]int, len(positions))
	for i, position := range positions {
		if args[i] = slices.Index(s.inputs, position); args[i] < 0 {
			args[i], s.inputs = len(s.inputs), append(s.inputs, position)
		}
	}
	state := 0
	for state < len(s.args) && (!slices.Equal(s.args[state], args) || s.layout.Accumulators[state] != call.State) {
		state++
	}
	if state == len(s.args) {
		s.args = append(s.args, args)
		s.layout.Add(call.State)
		s.stateBytes += 8 * len(call.State.Empty())
		if aggregate.HolderOf(call.State) != nil {
			s.holders = append(s.holders, state)
		}
	}
	return state
}

// repeat has every row of the group from+i count times[i] times.
func (s *Spec) repeat(states *aggregate.States, from int, times []int64) error {
	for i, accumulator := range s.layout.Accumulators {
		if err := accumulator.Repeat(states.Column(i), from, times); err != nil {
			return err
		}
	}
	return nil
}

// finish sets the first vectors to the aggregates of n groups, but for some calls.
func (s *Spec) finish(vectors []*batch.Vector, states *aggregate.States, from, n int, except ...*aggregate.Call) error {
	for i, call := range s.calls {
		if slices.Contains(except, call) {
			continue
		}
		if err := call.Finish(vectors[i], states.Column(s.states[i]), from, n); err != nil {
			return fmt.Errorf("aggregate %s: %w", call.Text, err)
		}
	}
	return nil
}
