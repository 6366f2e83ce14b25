package aggregate

import (
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// floatSum is a sum and, if counted, a count. The sum of no rows is -0.0, which no other sum is
// since each -0.0 is added as 0.0.
type floatSum struct{ counted bool }

const noFloats = 1 << 63

func (a floatSum) Empty() []uint64 {
	if a.counted {
		return []uint64{noFloats, 0}
	}
	return []uint64{noFloats}
}

func (a floatSum) Add(s Column, ids []int32, args []*batch.Vector) error {
	if kernels.ScatterFloat(s.States, ids, args[0].Float64s()); a.counted {
		kernels.ScatterCount(s.from(1).States, ids)
	}
	return nil
}

func (a floatSum) Fold(state []uint64, args []*batch.Vector, rows kernels.Mask, n int) bool {
	if count := marked(rows, n); count > 0 {
		kernels.AddFloatTo(&state[0], kernels.SumFloat(args[0].Float64s(), rows))
		if a.counted {
			state[1] += count
		}
	}
	return true
}

func (a floatSum) Merge(dst Column, ids []int32, src Column, from []int32) error {
	for i, id := range ids {
		state := dst.Of(id)
		state[0] = math.Float64bits(math.Float64frombits(state[0]) + math.Float64frombits(src.Of(from[i])[0]))
	}
	if !a.counted {
		return nil
	}
	return count{}.Merge(dst.from(1), ids, src.from(1), from)
}

func (a floatSum) Repeat(s Column, from int, times []int64) error {
	for i, factor := range times {
		state := s.Of(int32(from + i))
		state[0] = math.Float64bits(math.Float64frombits(state[0]) * float64(factor))
	}
	if !a.counted {
		return nil
	}
	return count{}.Repeat(s.from(1), from, times)
}

func (a floatSum) write(w *writer, _ Column, state []uint64) { w.words(state[:1+oneIf(a.counted)]) }

func (a floatSum) read(s Column, r *reader) error {
	return r.mergeWords(a, s, func(state []uint64) bool {
		return !a.counted || state[1] <= math.MaxInt64 && (state[1] == 0) == (state[0] == noFloats)
	})
}

func (a floatSum) finish(out *batch.Vector, s Column, from, n int) error {
	results := batch.Make[float64](out, batch.Float64, n)
	for i := range results {
		state := s.Of(int32(from + i))
		if results[i] = math.Float64frombits(state[0]); a.counted {
			results[i] /= float64(state[1])
		}
	}
	setValid(out, s, from, 0, noFloats)
	return nil
}
