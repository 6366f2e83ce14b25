package aggregate

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/kernels"
)

// A fraction is how far along the sorted values a quantile is.
type fraction float64

func (c *Call) fraction() (fraction, error) {
	if c.written.Fraction == nil {
		return 0.5, nil
	}
	if f := *c.written.Fraction; 0 <= f && f <= 1 {
		return fraction(f), nil
	}
	return 0, errors.New("the fraction must be from 0 to 1")
}

// of returns the fraction of n, as a whole number and what is left. A product that misses a whole
// number only by rounding, as 0.1 of 30 does, is that number.
func (f fraction) of(n uint64) (whole uint64, left float64) {
	product := float64(float64(f) * float64(n))
	if nearest := math.Round(product); math.Abs(product-nearest) <= product*0x1p-51 {
		return min(uint64(nearest), n), 0
	}
	return uint64(product), product - math.Floor(product)
}

// rank returns which of n sorted values, from 0 on, is the first that has the fraction of them at or before it.
func (f fraction) rank(n uint64) uint64 {
	whole, left := f.of(n)
	return whole - uint64(oneIf(left == 0 && whole > 0))
}

// A quantile finishes a bag.
type quantile struct {
	bag
	fraction
	// between, if not nil, returns the word of the result that is a share of the way from one word to a greater one.
	between func(lo, hi int64, share float64) int64
	result  domain
}

func bindQuantile(c *Call, op string) (err error) {
	var q quantile
	if q.fraction, err = c.fraction(); err != nil {
		return err
	}
	switch c.Type = c.Args[0].Type; {
	case op == "quantile_disc":
	case arrow.IsInteger(c.Type.ID()):
		q.between, c.Type = betweenIntegers[int64], arrow.PrimitiveTypes.Float64
		if c.Args[0].Type.ID() == arrow.UINT64 {
			q.between = betweenIntegers[uint64]
		}
	case eval.IsExact(c.Type) || eval.IsFloat(c.Type):
		q.between, err = betweenFloats, c.asFloats(op)
	case slices.Contains([]arrow.Type{arrow.TIMESTAMP, arrow.TIME32, arrow.TIME64, arrow.DURATION}, c.Type.ID()):
		q.between = betweenTicks
	}
	if err == nil {
		q.domain, err = orderedDomain(c.Args[0].Type)
	}
	q.result = domainOf(c.Type)
	c.State, c.Finish, c.Quantile = q.bag, q.finish, float64(q.fraction)
	return err
}

// The products here are converted, or arm64 would fuse them with the sums and round differently.

func betweenIntegers[T int64 | uint64](lo, hi int64, share float64) int64 {
	start := T(lo)
	if ^T(0) > 0 {
		start = T(lo ^ math.MinInt64)
	}
	return kernels.FloatWord(float64(start) + float64(share*float64(uint64(hi-lo))))
}

func betweenFloats(lo, hi int64, share float64) int64 {
	a, b := kernels.WordFloat(lo), kernels.WordFloat(hi)
	switch gap := b - a; {
	case lo == hi:
		return lo
	case math.IsInf(gap, 0):
		return kernels.FloatWord(float64(a*(1-share)) + float64(b*share))
	default:
		return kernels.FloatWord(a + float64(share*gap))
	}
}

// betweenTicks gives the nearest tick, or the later of two.
func betweenTicks(lo, hi int64, share float64) int64 {
	whole, left := bits.Mul64(uint64(hi-lo), uint64(share*0x1p64))
	return lo + int64(whole+left>>63)
}

func (q quantile) finish(out *batch.Vector, s Column, from, n int) error {
	r := ranker{bag: q.bag, s: s}
	results, err := batch.Alloc[item](s.all.arena, n)
	defer r.free()
	defer batch.Free(s.all.arena, &results)
	for i := 0; i < n && err == nil; i++ {
		if results[i], err = (item{}), r.open(int32(from+i)); err == nil && r.values > 0 {
			results[i], err = q.of(&r)
			err = cmp.Or(r.stopped, err)
		}
	}
	if err != nil {
		return err
	}
	err = q.result.join(out, n, func(i int) value { return results[i].value(s) })
	if err == nil {
		setValid(out, s, from, lastChunk, 0)
	}
	return err
}

// of returns the quantile of the group that is open.
func (q quantile) of(r *ranker) (item, error) {
	if q.between == nil {
		return r.valueOf(r.find(q.rank(r.weight)))
	}
	rank, share := q.fraction.of(r.weight - 1)
	p := r.find(rank)
	hi := p.word
	if share > 0 {
		hi = r.after(p)
	}
	return item{word: q.between(p.word, hi, share)}, nil
}
