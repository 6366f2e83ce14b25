package eval

import (
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/x448/float16"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

func toFloats(from, to arrow.DataType) *Expr {
	scale, bits := Scale(from), bitWidth(to)
	narrows := IsFloat(from) && bitWidth(from) > bits || IsExact(from) && precision(from)-scale > map[int]int{16: 4, 32: 38, 64: 308}[bits]
	return &Expr{CanFail: narrows, slow: bits < 64, kernel: func(c *call) error {
		v := c.inputs[0]
		if v.Kind == batch.Bool {
			v = c.spare()
			v.SetIntegers(batch.Int64, c.inputs[0].Word(0))
		}
		floatsOf(c.floats(bits), v, scale)
		c.settleFloats(bits)
		return nil
	}}
}

// floats returns room for results in float64, which settleFloats then rounds to so many bits.
func (c *call) floats(bits int) []float64 {
	if bits == 64 {
		return batch.Make[float64](c.out, batch.Float64, c.n)
	}
	return batch.View[float64](batch.Scratch(c.arena, &c.more, c.n))
}

func (c *call) settleFloats(bits int) {
	if bits == 64 {
		return
	}
	out := batch.Make[float32](c.out, batch.Float32, c.n)
	for i, f := range batch.View[float64](c.more) {
		if out[i] = shorten(f, bits); math.Abs(float64(out[i])) > math.MaxFloat32 && !math.IsInf(f, 0) {
			c.reject(i, errCastRange)
		}
	}
}

// shorten rounds a float to 32 bits, or to 16.
func shorten(f float64, bits int) float32 {
	if bits == 16 {
		return roundToHalf(float32(f))
	}
	return float32(f)
}

// roundToHalf is a function of its own so that shorten is inlined.
func roundToHalf(f float32) float32 { return float16.Fromfloat32(f).Float32() }

// fromFloats rounds floats to an exact type: to a decimal by their shortest digits, as a literal is read.
func fromFloats(to arrow.DataType) *Expr {
	kind, scale, decimal := batch.KindOf(to), Scale(to), isDecimal(to)
	lo, hi := Limits(to)
	least, greatest := max(lo.Float64(), -1<<53), min(hi.Float64(), 1<<53)
	return &Expr{CanFail: true, slow: true, kernel: func(c *call) error {
		floats, bits := c.inputs[0].Float64s(), 8*c.inputs[0].Kind.Width()
		// A product is good enough unless it is this near to a tie, for its size.
		power, doubt := math.Pow10(scale), 0x1p-50
		if !decimal {
			doubt = 0
		} else if bits == 32 {
			doubt = 0x1p-22
		}
		whole, products := batch.View[float64](batch.Scratch(c.arena, &c.more, c.n))[:len(floats)], floats
		if decimal {
			kernels.Fill(whole, power)
			kernels.MultiplyFloat(whole, whole, floats)
			products = whole
		}
		kernels.Round(whole, products)
		if kernels.InRangeFloat(c.mask(), whole, least, greatest, c.inputs[0].Ahead); !decimal && kernels.Mask(c.masks).Count() == c.n {
			kernels.Convert(batch.Scratch(c.arena, &c.integers, c.n), whole)
			c.out.SetIntegers(kind, c.integers)
			return nil
		}
		out := c.wide()[:len(floats)]
		for i, f := range floats {
			if x, rounded := f*power, whole[i]; least <= rounded && rounded <= greatest && 0.5-math.Abs(x-rounded) >= doubt*math.Abs(x) {
				out[i] = kernels.Int128{Lo: uint64(int64(rounded)), Hi: int64(rounded) >> 63}
				continue
			}
			digits, width := -1, bits
			if !decimal {
				digits, width = 20, 64
			}
			var err error
			if out[i], err = parseScaled(strconv.AppendFloat(make([]byte, 0, 32), f, 'e', digits, width), scale); err != nil || !within(out[i], lo, hi) {
				c.reject(i, errCastRange)
			}
		}
		c.settleWide(kind)
		return nil
	}}
}
