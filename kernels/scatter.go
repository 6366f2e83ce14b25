package kernels

import (
	"math"
	"runtime"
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
func (s States) scatter(f routine, ids []int32, values *byte, y uint64) (done int, r uint64) {
	if done = len(ids) &^ 7; f == nil || done == 0 || len(s.Words) <= s.Stride {
		return 0, 0
	}
	r, _ = f(first(s.Words[s.Stride:], 1), first(ids, done), values, nil, done, uint64(8*s.Stride), y)
	return done, r
}

// ScatterCount adds 1 to the state of each id.
func ScatterCount(s States, ids []int32) {
	done, _ := s.scatter(active.Load().scatterCount, ids, nil, 0)
	for _, id := range ids[done:] {
		s.Of(id)[0]++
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
	done, _ := s.scatter(active.Load().scatterFloat, ids, first(values, len(ids)), 0)
	for i := done; i < len(ids); i++ {
		AddFloatTo(&s.Of(ids[i])[0], values[i])
	}
}

// ScatterSum adds 1 to the first word of the state of ids[i], and values[i] to the second.
// It stops after a row for which that wraps, and returns the row's number, or else len(ids).
func ScatterSum(s States, ids []int32, values []int64) int {
	done, stopped := s.scatter(active.Load().scatterSum, ids, first(values, len(ids)), 0)
	if stopped > 0 {
		return int(stopped) - 1
	}
	for i := done; i < len(ids); i++ {
		state := s.Of(ids[i])[:2]
		old, v := int64(state[1]), values[i]
		sum := old + v
		if state[0], state[1] = state[0]+1, uint64(sum); (old^sum)&(v^sum) < 0 {
			return i
		}
	}
	return len(ids)
}

// ScatterMax keeps the greatest of words[i]^flip in the first word of the state of ids[i], and sets the second to 1.
func ScatterMax(s States, ids []int32, words []int64, flip int64) {
	done, _ := s.scatter(active.Load().scatterMax, ids, first(words, len(ids)), uint64(flip))
	for i := done; i < len(ids); i++ {
		state := s.Of(ids[i])[:2]
		state[0], state[1] = uint64(max(int64(state[0]), words[i]^flip)), 1
	}
}

// Touch brings values[stride*row] into the cache for each of the rows, which are not checked,
// with many misses in flight at once. A loop that then has a branch or a store for each row runs
// several times as fast, if the values are far too many for the cache.
func Touch[T Value](values []T, stride int, rows []int32) {
	done, base := 0, unsafe.Pointer(unsafe.SliceData(values))
	stride *= sizeOf[T]()
	if f := active.Load().touch; f != nil && len(rows) > prefetchRows {
		done = len(rows) - prefetchRows
		f((*byte)(base), first(rows, done), nil, nil, done, uint64(stride), 0)
	}
	var sum byte
	for _, row := range rows[done:] {
		sum += *(*byte)(unsafe.Add(base, int(row)*stride))
	}
	runtime.KeepAlive(sum)
}
