package aggregate

import (
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/kernels"
)

func bindSum(c *Call, op string) error {
	if c.Args[0].Type.ID() == arrow.NULL {
		c.Args[0] = eval.Widen(c.Args[0], arrow.PrimitiveTypes.Int64)
	}
	t := c.Args[0].Type
	c.Type = arrow.PrimitiveTypes.Float64
	switch {
	case eval.IsFloat(t):
		state := floatSum{counted: op == "avg"}
		c.State, c.Finish = state, state.finish
		return nil
	case !eval.IsExact(t):
		return fmt.Errorf("%s needs numbers, not %s", op, t)
	}
	state := exactSum{limbs: 2, unsigned: arrow.IsUnsignedInteger(t.ID())}
	if batch.KindOf(t) == batch.Int128 {
		state.limbs = 3
	}
	switch c.State = state; {
	case op == "avg":
		c.Finish = func(out *batch.Vector, s Column, from, n int) error {
			state.means(out, s, from, n, eval.Scale(t))
			return nil
		}
		return nil
	case arrow.IsDecimal(t.ID()):
		c.Type = eval.DecimalType(eval.MaxDigits, eval.Scale(t))
	case state.unsigned:
		c.Type = arrow.PrimitiveTypes.Uint64
	default:
		c.Type = arrow.PrimitiveTypes.Int64
	}
	c.Finish = func(out *batch.Vector, s Column, from, n int) error { return state.totals(out, s, from, n, c.Type) }
	return nil
}

// exactSum is a count and then signed limbs, worth 1, 2^64 and 2^128. A limb carries only when
// it overflows, so a row is one addition, and no order of rows can overflow the whole.
type exactSum struct {
	limbs    int
	unsigned bool
}

func addLimb(limbs []uint64, v int64) {
	for i := 0; v != 0 && i < len(limbs); i++ {
		old := int64(limbs[i])
		sum := old + v
		if limbs[i] = uint64(sum); (old^sum)&(v^sum) >= 0 {
			return
		}
		v = v>>63 | 1
	}
}

func addWide(limbs []uint64, v kernels.Int128) {
	addLimb(limbs, int64(v.Lo))
	addLimb(limbs[1:], v.Hi)
	addLimb(limbs[1:], int64(v.Lo>>63))
}

func (a exactSum) Empty() []uint64 { return make([]uint64, 1+a.limbs) }

func (a exactSum) Add(s Column, ids []int32, args []*batch.Vector) error {
	values, narrow := args[0].Int64s()
	if !narrow {
		for i, v := range args[0].Int128s() {
			state := s.Of(ids[i])
			state[0]++
			addWide(state[1:][:a.limbs], v)
		}
		return nil
	}
	for len(ids) > 0 {
		done := kernels.ScatterSum(s.States, ids, values)
		if done == len(ids) {
			break
		}
		addLimb(s.Of(ids[done])[2:1+a.limbs], values[done]>>63|1)
		ids, values = ids[done+1:], values[done+1:]
	}
	return nil
}

func (a exactSum) Fold(state []uint64, args []*batch.Vector, rows kernels.Mask, n int) bool {
	values, narrow := args[0].Int64s()
	if narrow {
		state[0] += marked(rows, n)
		addWide(state[1:][:a.limbs], kernels.Sum(values, rows))
	}
	return narrow
}

func (a exactSum) Merge(dst Column, ids []int32, src Column, from []int32) error {
	for i, id := range ids {
		state, other := dst.Of(id)[:1+a.limbs], src.Of(from[i])
		if state[0] += other[0]; state[0] > math.MaxInt64 {
			return ErrTooManyRows
		}
		old, added := int64(state[1]), int64(other[1])
		if sum := old + added; other[2]|other[a.limbs] == 0 && (old^sum)&(added^sum) >= 0 {
			state[1] = uint64(sum)
			continue
		}
		for limb := 1; limb < len(state); limb++ {
			addLimb(state[limb:], int64(other[limb]))
		}
	}
	return nil
}

// Repeat cannot outgrow the limbs, since they hold the sum of as many rows as the count does.
func (a exactSum) Repeat(s Column, from int, times []int64) error {
	for i, factor := range times {
		if factor == 1 {
			continue
		}
		state := s.Of(int32(from + i))[:1+a.limbs]
		if err := repeatRows(&state[0], factor); err != nil {
			return err
		}
		for limb := a.limbs; limb > 0; limb-- {
			product := kernels.Product(int64(state[limb]), factor)
			if low, fits := product.Int64(); fits {
				state[limb] = uint64(low)
				continue
			}
			state[limb] = 0
			addWide(state[limb:], product)
		}
	}
	return nil
}

func (a exactSum) write(w *writer, _ Column, state []uint64) { w.words(state[:1+a.limbs]) }

func (a exactSum) read(s Column, r *reader) error {
	return r.mergeWords(a, s, func(state []uint64) bool {
		rows, top := int64(state[0]), int64(state[a.limbs])
		total, _ := a.total(state)
		return -rows <= top && top <= rows && (rows > 0 || slices.Max(state) == 0) && (!a.unsigned || total.Hi >= 0)
	})
}

// total returns a state's sum, and whether it surely fits 128 bits. If not, it is above 10^38.
func (a exactSum) total(state []uint64) (kernels.Int128, bool) {
	sum, fits := kernels.Int128{Hi: int64(state[2])}.Add(kernels.Wide(int64(state[1])))
	return sum, fits && (a.limbs < 3 || state[3] == 0)
}

func (a exactSum) totals(out *batch.Vector, s Column, from, n int, t arrow.DataType) error {
	kind, narrow := batch.KindOf(t), true
	totals := batch.Make[int64](out, kind, n)
	for i := range totals {
		state := s.Of(int32(from + i))[:1+a.limbs]
		totals[i] = int64(state[1])
		narrow = narrow && state[2]|state[a.limbs] == 0
	}
	if kind == batch.Int128 {
		out.Kind = batch.Int64
	}
	if !narrow {
		lo, hi := eval.Limits(t)
		var wide []kernels.Int128
		if kind == batch.Int128 {
			wide = batch.Make[kernels.Int128](out, kind, n)
		}
		for i := range n {
			total, fits := a.total(s.Of(int32(from + i)))
			if !fits || total.Compare(lo) < 0 || total.Compare(hi) > 0 {
				return fmt.Errorf("%w: a total does not fit %s", batch.ErrOverflow, t)
			}
			if wide != nil {
				wide[i] = total
			}
		}
	}
	setValid(out, s, from, 0, 0)
	return nil
}

func (a exactSum) means(out *batch.Vector, s Column, from, n, scale int) {
	means := batch.Make[float64](out, batch.Float64, n)
	for i := range means {
		state := s.Of(int32(from + i))
		total, fits := a.total(state)
		sum := total.Float64()
		if !fits { // the first limb is then below a float's last digit
			sum = math.Ldexp(float64(int64(state[2])), 64) + math.Ldexp(float64(int64(state[3])), 128)
		}
		means[i] = eval.Unscale(sum, scale) / float64(state[0])
	}
	setValid(out, s, from, 0, 0)
}
