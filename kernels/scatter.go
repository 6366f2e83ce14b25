package kernels

import (
	"iter"
	"math"
	"unsafe"
)

// States are rows of words, of which the scatter kernels update the first ones. An id may be -1,
// which is the first row. Ids are not checked.
type States struct {
	Words  []uint64
	Stride int
}

// Of returns the words from the start of an id's row on.
func (s States) Of(id int32) []uint64 { return s.Words[(int(id)+1)*s.Stride:] }

// scatter runs a routine on the blocks of 8 rows, and returns how many rows that was.
func (s States) scatter(f routine, ids []int32, values *byte) (done int, r uint64) {
	if done = len(ids) &^ 7; f == nil || done == 0 || len(s.Words) <= s.Stride {
		return 0, 0
	}
	r, _ = f(first(s.Words[s.Stride:], 1), first(ids, done), values, nil, done, uint64(8*s.Stride), 0)
	return done, r
}

// each yields the state of each id, with the id's place. It computes four addresses before the first
// is stored to: where speculative store bypass is disabled, a load waits for the address of every earlier store.
func (s States) each(ids []int32) iter.Seq2[int, unsafe.Pointer] {
	return func(yield func(int, unsafe.Pointer) bool) {
		base, stride, i := unsafe.Pointer(unsafe.SliceData(s.Words)), uintptr(8*s.Stride), 0
		of := func(i int) unsafe.Pointer { return unsafe.Add(base, uintptr(uint32(*at(ids, i)+1))*stride) }
		for ; i < len(ids)-3; i += 4 {
			a, b, c, d := of(i), of(i+1), of(i+2), of(i+3)
			if !yield(i, a) || !yield(i+1, b) || !yield(i+2, c) || !yield(i+3, d) {
				return
			}
		}
		for ; i < len(ids) && yield(i, of(i)); i++ {
		}
	}
}

// ScatterCount adds 1 to the state of each id.
func ScatterCount(s States, ids []int32) {
	for _, state := range s.each(ids) {
		*(*uint64)(state)++
	}
}

// zero is a variable so that the compiler keeps f+zero, which turns -0.0 into 0.0.
var zero float64

// AddFloatTo adds f to the float in a word. -0.0 is added as 0.0, so a sum is -0.0 only if it is of nothing.
func AddFloatTo(word *uint64, f float64) {
	*word = math.Float64bits(math.Float64frombits(*word) + (f + zero))
}

// ScatterFloat adds values[i] to the state of ids[i], as [AddFloatTo] does.
func ScatterFloat(s States, ids []int32, values []float64) {
	done, _ := s.scatter(active.Load().scatterFloat, ids, first(values, len(ids)))
	values = values[done:]
	for i, state := range s.each(ids[done:]) {
		AddFloatTo((*uint64)(state), *at(values, i))
	}
}

// ScatterSum adds 1 to the first word of the state of ids[i], and values[i] to the second.
// It stops after a row for which that wraps, and returns the row's number, or else len(ids).
func ScatterSum(s States, ids []int32, values []int64) int {
	done, stopped := s.scatter(active.Load().scatterSum, ids, first(values, len(ids)))
	if stopped > 0 {
		return int(stopped) - 1
	}
	return done + s.sum(ids[done:], values[done:])
}

func (s States) sum(ids []int32, values []int64) int {
	stop := len(ids)
	s.each(ids)(func(i int, address unsafe.Pointer) bool { // a range loop with a break would check its own state for each row
		state, v := (*[2]int64)(address), *at(values, i)
		old := state[1]
		if state[0], state[1] = state[0]+1, old+v; (old^(old+v))&(v^(old+v)) < 0 {
			stop = i
			return false
		}
		return true
	})
	return stop
}

// ScatterMax keeps the greatest of words[i]^flip in the first word of the state of ids[i], and sets the second to 1.
func ScatterMax(s States, ids []int32, words []int64, flip int64) {
	words = words[:len(ids):len(words)]
	for i, address := range s.each(ids) {
		state := (*[2]int64)(address)
		state[0], state[1] = max(state[0], *at(words, i)^flip), 1
	}
}
