package oracle

import (
	"math"
	"math/big"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/expr"
)

// asFloat returns a number as the aggregates that compute in float64 see it.
func asFloat(t term) term {
	return term{column: column{typ: primitive.Float64}, eval: func(r row) value {
		if v := t.eval(r); v != nil {
			return toFloat(v, t.typ)
		}
		return nil
	}}
}

// about returns a float, unless an error of the given size would show in the digits that are compared.
func about(f, doubt float64) value {
	if text(f-doubt, false) != text(f+doubt, false) {
		return unspecified{}
	}
	return f
}

func isFinite(f float64) bool { return f-f == 0 }

// products returns the exact sum of the products of two columns' distances from their means, and how far off floats may be.
func products(rows []row, i, j int) (sum, doubt float64) {
	var xs, ys []float64
	var x, y, xy big.Rat
	for _, r := range rows {
		p, q := r[i].(float64), r[j].(float64)
		if !isFinite(p) || !isFinite(q) {
			return math.NaN(), 0
		}
		a, b := new(big.Rat).SetFloat64(p), new(big.Rat).SetFloat64(q)
		xs, ys = append(xs, p), append(ys, q)
		x.Add(&x, a)
		y.Add(&y, b)
		xy.Add(&xy, a.Mul(a, b))
	}
	sum, _ = xy.Sub(&xy, x.Mul(&x, y.Quo(&y, big.NewRat(int64(len(rows)), 1)))).Float64()
	width := func(fs []float64) float64 { return slices.Max(fs) - slices.Min(fs) }
	size := func(fs []float64) float64 { return max(slices.Max(fs), -slices.Min(fs)) }
	if width(xs) == 0 || width(ys) == 0 {
		return 0, 0
	}
	return sum, 1e-14 * float64(len(rows)) * (size(xs)*width(ys) + size(ys)*width(xs))
}

func (g *generator) moment(columns []column) aggregate {
	x, ok := g.number(columns, g.IntN(2))
	if !ok {
		return g.extreme(columns)
	}
	y, _ := g.number(columns, 0)
	a := aggregate{column: column{typ: primitive.Float64, inexact: true}, args: []term{asFloat(x), asFloat(y)}}
	lost, root := g.IntN(2), false
	switch g.IntN(4) {
	case 0:
		a.Agg, a.args = []func(any) expr.Agg{expr.VariancePop, expr.Variance}[lost](x.Expr), a.args[:1]
	case 1:
		a.Agg, a.args, root = []func(any) expr.Agg{expr.StdDevPop, expr.StdDev}[lost](x.Expr), a.args[:1], true
	case 2:
		a.Agg = []func(x, y any) expr.Agg{expr.CovariancePop, expr.Covariance}[lost](x.Expr, y.Expr)
	default:
		a.Agg, a.result = expr.Corr(x.Expr, y.Expr), correlation
		return a
	}
	a.result = func(rows []row) value {
		sum, doubt := products(rows, 0, len(a.args)-1)
		switch n := float64(len(rows) - lost); {
		case n == 0:
			return nil
		case root && sum > 0:
			return about(math.Sqrt(sum/n), doubt/sum*math.Sqrt(sum/n))
		default:
			return about(sum/n, doubt/n)
		}
	}
	return a
}

func correlation(rows []row) value {
	xy, doubt := products(rows, 0, 1)
	xx, doubtX := products(rows, 0, 0)
	yy, doubtY := products(rows, 1, 1)
	if xx == 0 || yy == 0 {
		return nil
	}
	scale := math.Sqrt(xx) * math.Sqrt(yy)
	return about(xy/scale, doubt/scale+doubtX/xx+doubtY/yy)
}

func (g *generator) quantile(columns []column) aggregate {
	arg, percent := g.operand(columns, g.IntN(2)), pick(g.Rand, 0, 10, 25, 50, 50, 50, 70, 99, 100)
	fraction, t := float64(percent)/100, arg.typ
	a := aggregate{Agg: expr.QuantileDisc(arg.Expr, fraction), column: column{typ: t}, args: []term{arg}}
	sorted := func(rows []row) []row { return slices.SortedFunc(slices.Values(rows), byLast(a.args[0].typ, 1)) }
	discrete := func(rows []row) value { return sorted(rows)[max((percent*len(rows)+99)/100, 1)-1][0] }
	if a.result = discrete; g.oneIn(3) {
		return a
	}
	if isNumber(t) && g.oneIn(3) {
		a.Agg, a.typ, a.args[0] = expr.ApproxQuantile(arg.Expr, fraction), primitive.Float64, asFloat(arg)
		a.result = func(rows []row) value {
			mantissa, exponent := math.Frexp(discrete(rows).(float64))
			return math.Ldexp(math.Floor(mantissa*128+0.5)/128, exponent)
		}
		return a
	}

	if a.Agg = expr.Quantile(arg.Expr, fraction); percent == 50 {
		a.Agg = expr.Median(arg.Expr)
	}
	var between func(lo, hi value, percent int) value
	switch class := classOf(t); {
	case isNumber(t):
		if a.typ, a.inexact = primitive.Float64, true; !arrow.IsInteger(t.ID()) {
			a.args[0] = asFloat(arg)
		}
		between = func(lo, hi value, percent int) value {
			x, y, share := toFloat(lo, t), toFloat(hi, t), float64(percent)/100
			if f := x*(1-share) + y*share; x != y && isFinite(f) {
				return about(f, 1e-12*max(math.Abs(x), math.Abs(y)))
			} else if x != y {
				return f
			}
			return x
		}
	case class == times || class == durations || t.ID() == arrow.TIMESTAMP:
		between = func(lo, hi value, percent int) value { return betweenTicks(lo, hi, percent, t) }
	default:
		return a
	}
	a.result = func(rows []row) value {
		rows, position := sorted(rows), percent*(len(rows)-1)
		return between(rows[position/100][0], rows[(position+99)/100][0], position%100)
	}
	return a
}

func betweenTicks(lo, hi value, percent int, t arrow.DataType) value {
	x, _ := toStored(lo, t)
	y, _ := toStored(hi, t)
	gap := y.Sub(y, x)
	step, rest := new(big.Int).QuoRem(new(big.Int).Mul(gap, big.NewInt(int64(percent))), big.NewInt(100), new(big.Int))
	if percent%25 != 0 && (gap.BitLen() > 30 || rest.Int64() == 50) { // a float holds only about that share
		return unspecified{}
	}
	return fromStored(x.Add(x, step.Add(step, big.NewInt(rest.Int64()/50))), t)
}
