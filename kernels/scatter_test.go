package kernels

import (
	"math"
	"math/big"
	"testing"
)

func TestScatter(t *testing.T) {
	eachTrial(t, func(t trial) {
		const groups, stride = 5, 6
		ids, values := column(t, func(int) int32 { return t.Int32N(groups+1) - 1 }), integers[int64](t)
		floats := column(t, func(i int) float64 { return math.Copysign(float64(values[i]%3), float64(values[i])) })
		got, want := guarded(t.T, make([]uint64, (groups+1)*stride)), make([]uint64, (groups+1)*stride)
		flip := t.Int64N(2) - 1
		var wrapped, wantWrapped []int
		for i, id := range ids {
			state := want[(id+1)*stride:]
			sum := new(big.Int).Add(big.NewInt(int64(state[2])), big.NewInt(values[i]))
			if !sum.IsInt64() {
				wantWrapped = append(wantWrapped, i)
			}
			state[0], state[1], state[2] = state[0]+1, state[1]+1, state[2]+uint64(values[i])
			state[3] = math.Float64bits(math.Float64frombits(state[3]) + floats[i])
			state[4], state[5] = uint64(max(int64(state[4]), values[i]^flip)), 1
		}
		ScatterCount(States{got, stride}, ids)
		for from := 0; from < t.n; from++ {
			if from += ScatterSum(States{got[1:], stride}, ids[from:], values[from:]); from < t.n {
				wrapped = append(wrapped, from)
			}
		}
		ScatterFloat(States{got[3:], stride}, ids, floats)
		ScatterMax(States{got[4:], stride}, ids, values, flip)
		Touch(got[stride:], stride, ids)
		same(t, "states", got, want)
		same(t, "rows that wrap", wrapped, wantWrapped)
	})
}
