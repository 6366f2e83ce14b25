package eval

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/volley-arrow/volley/batch"
)

// An automaton tells whether a regular expression matches, with one lookup for each byte. Package regexp
// takes many times as long. Its states are sets of places in the expression's program, made as text reaches them.
type automaton struct {
	program *syntax.Prog
	states  []state
	numbers map[string]int32
	ascii   []int32            // the successors of each state: for each ASCII byte, and then for the end
	others  map[[2]int32]int32 // and for each further code point that was met
	size    int                // about the bytes that all this takes
	seen    []bool
}

// A state is where the program's threads stand after a code point like previous.
type state struct {
	places   []uint32
	previous rune
}

// A successor is the offset of a state's row in ascii, or one of these.
const (
	unexplored int32 = -1 - iota
	accepted
	rejected
	exhausted // there is no room for another state

	successors       = utf8.RuneSelf + 1
	maxAutomatonSize = 1 << 19
)

func newAutomaton(program *syntax.Prog) *automaton {
	return &automaton{program: program, numbers: map[string]int32{}, others: map[[2]int32]int32{}, seen: make([]bool, len(program.Inst))}
}

// matches reports whether s has a match, unless that would take too many states.
func (a *automaton) matches(arena *batch.Arena, s []byte) (found, known bool) {
	var at int32
	if a.states == nil {
		at = a.number(arena, state{previous: -1})
	}
	for i := 0; at >= 0; {
		for table := a.ascii; i < len(s) && s[i] < utf8.RuneSelf; i++ {
			next := table[int(at)+int(s[i])]
			if next < 0 {
				break
			}
			at = next
		}
		r, size := rune(-1), 0
		if i < len(s) {
			r, size = utf8.DecodeRune(s[i:])
		}
		at, i = a.successor(arena, at, r), i+size
	}
	return at == accepted, at != exhausted
}

// successor follows a code point, or -1 for the end.
func (a *automaton) successor(arena *batch.Arena, at int32, r rune) int32 {
	if r < utf8.RuneSelf {
		slot := at + int32(min(uint32(r), utf8.RuneSelf))
		if a.ascii[slot] == unexplored {
			next := a.explore(arena, a.states[at/successors], r)
			a.ascii[slot] = next
		}
		return a.ascii[slot]
	}
	next, ok := a.others[[2]int32{at, r}]
	if !ok {
		if !a.spend(arena, 32) {
			return exhausted
		}
		next = a.explore(arena, a.states[at/successors], r)
		a.others[[2]int32{at, r}] = next
	}
	return next
}

// explore runs every thread of a state, and a new one from the start, over a code point.
func (a *automaton) explore(arena *batch.Arena, from state, r rune) int32 {
	clear(a.seen)
	context, next := syntax.EmptyOpContext(from.previous, r), state{previous: ' '}
	for stack := append(slices.Clone(from.places), uint32(a.program.Start)); len(stack) > 0; {
		place := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; a.seen[place] {
			continue
		}
		a.seen[place] = true
		switch in := &a.program.Inst[place]; in.Op {
		case syntax.InstMatch:
			return accepted
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, in.Out, in.Arg)
		case syntax.InstCapture, syntax.InstNop, syntax.InstEmptyWidth:
			if in.Op != syntax.InstEmptyWidth || syntax.EmptyOp(in.Arg)&^context == 0 {
				stack = append(stack, in.Out)
			}
		default:
			if r >= 0 && in.MatchRune(r) {
				next.places = append(next.places, in.Out)
			}
		}
	}
	switch {
	case r < 0 || next.places == nil && a.program.StartCond()&syntax.EmptyBeginText != 0:
		return rejected
	case r == '\n':
		next.previous = r
	case syntax.IsWordChar(r):
		next.previous = 'a'
	}
	slices.Sort(next.places)
	next.places = slices.Compact(next.places)
	return a.number(arena, next)
}

// number returns the successor that stands for a state, which it adds if that is new.
func (a *automaton) number(arena *batch.Arena, s state) int32 {
	key := string(s.previous) + string(batch.View[byte](s.places))
	if at, ok := a.numbers[key]; ok {
		return at
	}
	if !a.spend(arena, 8*successors+2*len(key)) {
		return exhausted
	}
	at := int32(len(a.ascii))
	a.numbers[key], a.states = at, append(a.states, s)
	a.ascii = append(a.ascii, slices.Repeat([]int32{unexplored}, successors)...)
	return at
}

func (a *automaton) spend(arena *batch.Arena, size int) bool {
	if a.size+size > maxAutomatonSize || arena.Reserve(int64(size)) != nil {
		return false
	}
	a.size += size
	return true
}
