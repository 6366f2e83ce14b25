package aggregate

import (
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

func bindMoments(c *Call, op string) error {
	function, form, _ := strings.Cut(op, "_")
	lost := uint64(oneIf(form == "samp")) // degrees of freedom
	state := moments{paired: len(c.Args) == 2}
	c.State = state
	c.Finish = func(out *batch.Vector, s Column, from, n int) error {
		results, valid := batch.Make[float64](out, batch.Float64, n), out.MakeValid()
		valid.Fill(n)
		for i := range results {
			m := state.load(s.Of(int32(from + i)))
			if results[i] = m.result(function, lost); m.rows <= lost || function == "corr" && (m.xx == 0 || m.yy == 0) {
				valid.Unset(i)
			}
		}
		out.SettleValid()
		return nil
	}
	return c.asFloats(op)
}

// A spread is a count, the means, and the sums of the products of distances from them. They are
// updated as Welford and Chan do, so no large sums cancel. Of one argument, only the first three exist.
type spread struct {
	rows      uint64
	x, xx     float64
	y, yy, xy float64
}

// moments is a spread, of one argument or of two.
type moments struct{ paired bool }

func (a moments) words() int { return 3 + 3*oneIf(a.paired) }

func (a moments) Empty() []uint64 { return make([]uint64, a.words()) }

func (a moments) load(state []uint64) spread {
	f := batch.View[float64](state)
	if a.paired {
		return spread{state[0], f[1], f[2], f[3], f[4], f[5]}
	}
	return spread{rows: state[0], x: f[1], xx: f[2]}
}

func (m *spread) result(function string, lost uint64) float64 {
	switch degrees := float64(m.rows - lost); function {
	case "var":
		return finite(m.xx) / degrees
	case "stddev":
		return math.Sqrt(finite(m.xx) / degrees)
	case "covar":
		return finite(m.xy) / degrees
	}
	return min(max(finite(m.xy)/math.Sqrt(finite(m.xx))/math.Sqrt(finite(m.yy)), -1), 1)
}

// finite turns infinity into NaN, since which of them a sum ends as depends on the order of the rows.
func finite(f float64) float64 {
	if math.IsInf(f, 0) {
		return math.NaN()
	}
	return f
}

func (a moments) Add(s Column, ids []int32, args []*batch.Vector) error {
	xs := args[0].Float64s()[:len(ids)]
	if !a.paired {
		for i, id := range ids {
			state := s.Of(id)[:3]
			f, rows := batch.View[float64](state), state[0]+1
			dx := xs[i] - f[1]
			x := f[1] + dx*(1/float64(int64(rows)))
			state[0], f[1], f[2] = rows, x, f[2]+dx*(xs[i]-x)
		}
		return nil
	}
	ys := args[1].Float64s()[:len(ids)]
	for i, id := range ids {
		state := s.Of(id)[:6]
		f, rows := batch.View[float64](state), state[0]+1
		dx, dy, share := xs[i]-f[1], ys[i]-f[3], 1/float64(int64(rows))
		x, y := f[1]+dx*share, f[3]+dy*share
		state[0], f[1], f[2], f[3], f[4], f[5] = rows, x, f[2]+dx*(xs[i]-x), y, f[4]+dy*(ys[i]-y), f[5]+dx*(ys[i]-y)
	}
	return nil
}

// foldWords is how many words of a mask are summed at once. Their distances are from the first of
// the rows, which loses no more digits than the number of rows has.
const foldWords = 16

func (a moments) Fold(state []uint64, args []*batch.Vector, rows kernels.Mask, n int) bool {
	xs, ys := args[0].Float64s(), args[len(args)-1].Float64s()
	var every [foldWords]uint64
	for from := 0; from < n; from += 64 * foldWords {
		count := min(n-from, 64*foldWords)
		mask := kernels.Mask(every[:kernels.MaskWords(count)])
		if mask.Fill(count); rows != nil {
			copy(mask, rows[from/64:])
		}
		a.combine(state, spreadOf(xs[from:], ys[from:], mask))
	}
	return true
}

func spreadOf(xs, ys []float64, mask kernels.Mask) spread {
	first := slices.IndexFunc(mask, func(word uint64) bool { return word != 0 })
	if first < 0 {
		return spread{}
	}
	first = first<<6 + bits.TrailingZeros64(mask[first])
	x0, y0 := xs[first], ys[first]
	var x, xx, y, yy, xy float64
	for i, word := range mask {
		for ; word != 0; word &= word - 1 {
			row := i<<6 + bits.TrailingZeros64(word)
			dx, dy := xs[row]-x0, ys[row]-y0
			x, xx, y, yy, xy = x+dx, xx+dx*dx, y+dy, yy+dy*dy, xy+dx*dy
		}
	}
	rows := mask.Count()
	dx, dy := x/float64(rows), y/float64(rows)
	return spread{uint64(rows), x0 + dx, max(xx-x*dx, 0), y0 + dy, max(yy-y*dy, 0), xy - x*dy}
}

// combine adds a spread to a state.
func (a moments) combine(state []uint64, m spread) {
	if m.rows == 0 {
		return
	}
	if old := a.load(state); old.rows > 0 {
		share := float64(m.rows) / float64(old.rows+m.rows)
		dx, dy, weight := m.x-old.x, m.y-old.y, float64(old.rows)*share
		m = spread{
			old.rows + m.rows, old.x + dx*share, old.xx + m.xx + dx*dx*weight,
			old.y + dy*share, old.yy + m.yy + dy*dy*weight, old.xy + m.xy + dx*dy*weight,
		}
	}
	f := batch.View[float64](state)
	if state[0], f[1], f[2] = m.rows, m.x, m.xx; a.paired {
		f[3], f[4], f[5] = m.y, m.yy, m.xy
	}
}

func (a moments) Merge(dst Column, ids []int32, src Column, from []int32) error {
	for i, id := range ids {
		state := dst.Of(id)
		if a.combine(state, a.load(src.Of(from[i]))); state[0] > math.MaxInt64 {
			return ErrTooManyRows
		}
	}
	return nil
}

func (a moments) Repeat(s Column, from int, times []int64) error {
	for i, factor := range times {
		f := batch.View[float64](s.Of(int32(from + i)))
		if f[2] *= float64(factor); a.paired {
			f[4], f[5] = f[4]*float64(factor), f[5]*float64(factor)
		}
	}
	return count{}.Repeat(s, from, times)
}

func (a moments) write(w *writer, _ Column, state []uint64) { w.words(state[:a.words()]) }

func (a moments) read(s Column, r *reader) error {
	return r.mergeWords(a, s, func(state []uint64) bool {
		m := a.load(state)
		return m.rows <= math.MaxInt64 && !(finite(m.xx) < 0 || finite(m.yy) < 0)
	})
}
