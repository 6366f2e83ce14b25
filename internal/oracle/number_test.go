package oracle

import (
	"math"
	"math/big"
	"regexp"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/expr"
)

func floor(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())) }

func negated(r *big.Rat) *big.Rat { return new(big.Rat).Neg(r) }

func halfAway(r *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(truncate(exactly("+", r, big.NewRat(int64(r.Sign()), 2))))
}

// rounded returns a multiple of step.
func rounded(r, step *big.Rat, whole func(*big.Rat) *big.Rat) *big.Rat {
	return exactly("*", whole(new(big.Rat).Quo(r, step)), step)
}

func stepOf(t arrow.DataType) *big.Rat { return fromStored(big.NewInt(1), t) }

// checked fails for a value that the type does not hold.
func (g *generator) checked(r *big.Rat, t arrow.DataType) value {
	if !fits(r, t) {
		return g.fail()
	}
	return r
}

func (g *generator) ofNumber(a term) term {
	type function struct {
		build func(expr.Expr) expr.Expr
		float func(float64) float64
		exact func(*big.Rat) *big.Rat
	}
	i := g.IntN(7)
	f := []function{
		{expr.Expr.Neg, func(f float64) float64 { return -f }, negated},
		{expr.Expr.Abs, math.Abs, func(r *big.Rat) *big.Rat { return new(big.Rat).Abs(r) }},
		{expr.Expr.Floor, math.Floor, floor},
		{expr.Expr.Ceil, math.Ceil, func(r *big.Rat) *big.Rat { return negated(floor(negated(r))) }},
		{expr.Expr.Trunc, math.Trunc, func(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(truncate(r)) }},
		{func(e expr.Expr) expr.Expr { return e.Round(0) }, math.Round, halfAway},
		{expr.Expr.Sqrt, math.Sqrt, nil},
	}[i]
	if classOf(a.typ) == floats || f.exact == nil {
		return apply(f.build(a.Expr), primitive.Float64, func(v []value) value { return f.float(toFloat(v[0], a.typ)) }, a)
	}
	e, digits, t := f.build(a.Expr), 0, primitive.Int64
	if i == 5 {
		digits = pick(g.Rand, -40, -19, -2, -1, 0, 1, 1, 5)
		step := new(big.Rat).SetFrac(power(10, max(-digits, 0)), power(10, max(digits, 0)))
		e, f.exact = a.Round(digits), func(r *big.Rat) *big.Rat { return rounded(r, step, halfAway) }
	}
	switch {
	case arrow.IsUnsignedInteger(a.typ.ID()) && i > 0:
		t = primitive.Uint64
	case arrow.IsDecimal(a.typ.ID()) && i < 2:
		t = a.typ
	case arrow.IsDecimal(a.typ.ID()):
		t = decimalType(38, min(scaleOf(a.typ), max(digits, 0)))
	}
	return apply(e, t, func(v []value) value { return g.checked(f.exact(v[0].(*big.Rat)), t) }, a)
}

var numeral = regexp.MustCompile(`^ *([+-]?(\d+\.?\d*|\.\d+)) *$`)

// cast returns a cast that the reference knows, or else another function.
func (g *generator) cast(columns []column, a term, depth int) term {
	to := pick(g.Rand, columnTypes...)
	for i := 0; i < 5 && classOf(to) != classOf(a.typ) && classOf(to) != exacts; i++ {
		to = pick(g.Rand, columnTypes...)
	}
	var convert func(value) *big.Rat // or nil, if it cannot
	whole := halfAway
	switch from, class := classOf(a.typ), classOf(to); {
	case from == exacts && g.oneIn(4):
		return apply(a.Cast(binaries.String), binaries.String, func(v []value) value { return v[0].(*big.Rat).FloatString(scaleOf(a.typ)) }, a)
	case from == instants && g.oneIn(3), from == times && g.oneIn(3): // text loses nothing
		return apply(a.Cast(binaries.StringView).Cast(a.typ), a.typ, func(v []value) value { return v[0] }, a)
	case from == class && (from == instants || from == times):
		if whole = floor; to.ID() == arrow.DATE64 {
			whole = func(r *big.Rat) *big.Rat { return rounded(r, big.NewRat(86400e3, 1), floor) }
		}
		fallthrough
	case from == class && (from == exacts || from == durations):
		convert = func(v value) *big.Rat { return v.(*big.Rat) }
	case from == floats && class == exacts:
		convert = func(v value) *big.Rat {
			if !arrow.IsDecimal(to.ID()) {
				return new(big.Rat).SetFloat64(v.(float64))
			}
			r, _ := new(big.Rat).SetString(strconv.FormatFloat(v.(float64), 'g', -1, max(32, a.typ.(arrow.FixedWidthDataType).BitWidth())))
			return r
		}
	case from == texts && class == exacts:
		convert = func(v value) (r *big.Rat) {
			if match := numeral.FindStringSubmatch(v.(string)); match != nil {
				r, _ = new(big.Rat).SetString(match[1] + "e0")
			}
			return r
		}
	default:
		return g.conditional(columns, a, depth)
	}
	e, failed := a.TryCast(to), func() value { return nil }
	if g.oneIn(3) {
		e, failed = a.Cast(to), g.fail
	}
	return apply(e, to, func(v []value) value {
		if r := convert(v[0]); r != nil && fits(rounded(r, stepOf(to), whole), to) {
			return rounded(r, stepOf(to), whole)
		}
		return failed()
	}, a)
}
