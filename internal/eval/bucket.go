package eval

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/kernels"
)

// Buckets are counted on the local clock: from January of 2000 if they are months wide, and else from its first Monday.
const originMonth, originDay = 12 * 2000, 10959

var units = map[string]interval{
	"microsecond": {nanos: 1e3}, "millisecond": {nanos: 1e6}, "second": {nanos: second}, "minute": {nanos: minute}, "hour": {nanos: hour},
	"day": {days: 1}, "week": {days: 7}, "month": {months: 1}, "quarter": {months: 3}, "year": {months: 12}, "decade": {months: 120},
}

func bindDateTrunc(op string, args []*Expr) (*Expr, error) {
	width, ok := units[strings.ToLower(args[1].value.text)]
	if !ok {
		return nil, fmt.Errorf("the unit must be one of %s", strings.Join(slices.Sorted(maps.Keys(units)), ", "))
	}
	return bucketed(op, args, func(*batch.Vector) interval { return width })
}

func bindTimeBucket(op string, args []*Expr) (*Expr, error) {
	t := args[1].Type
	if !args[1].constant || !isInterval(t) && familyOf(t) != duration {
		return nil, errors.New("the width must be a constant duration or interval")
	}
	return bucketed(op, args, func(v *batch.Vector) interval {
		if isInterval(t) {
			return intervalAt(v, 0)
		}
		perDay := day / int64(tick(t))
		return interval{0, v.WordAt(0) / perDay, v.WordAt(0) % perDay * int64(tick(t))}
	})
}

// bucketed gives the start of each value's bucket, whose width follows from the second argument.
func bucketed(op string, args []*Expr, widthOf func(*batch.Vector) interval) (*Expr, error) {
	if err := accept(args[:1], anInstant); err != nil {
		return nil, err
	}
	k, err := newClock(args[0].Type)
	if width := args[1]; err == nil && width.op == ast.Literal && !width.value.null {
		_, err = k.buckets(widthOf(width.value.vector()))
	}
	kind := batch.KindOf(args[0].Type)
	// It fails for a bucket that starts before the type's first value.
	return (&Expr{Type: args[0].Type, op: op, args: args, scalars: true, CanFail: true, slow: true, newKernel: func() kernel {
		k := k
		var starts func(c *call) []int64
		return func(c *call) (err error) {
			if starts == nil {
				if starts, err = k.buckets(widthOf(c.inputs[1])); err != nil {
					return fmt.Errorf("%w: %w", batch.ErrInvalidPlan, err)
				}
			}
			c.out.SetIntegers(kind, starts(c))
			return nil
		}
	}}).seal(), err
}

// buckets returns the function that gives the starts of the buckets of a call's first argument.
func (k *clock) buckets(width interval) (func(c *call) []int64, error) {
	days, nanos := carry(width.days, width.nanos)
	switch {
	case min(width.months, width.days, width.nanos) < 0 || width == interval{}:
		return nil, errors.New("the width must be positive")
	case width.months > 0 && (days > 0 || nanos > 0):
		return nil, errors.New("a width in months cannot have days or a time as well")
	case width.months > 0:
		months := kernels.NewDivisor(width.months)
		return k.dayBuckets(func(days int64) int64 {
			month := civil(days).months()
			_, past := months.Floor(month - originMonth)
			return monthStart(month - past)
		}), nil
	case nanos == 0:
		whole := kernels.NewDivisor(days)
		return k.dayBuckets(func(days int64) int64 {
			_, past := whole.Floor(days - originDay)
			return days - past
		}), nil
	case days == 0 && k.tick%nanos == 0:
		return func(c *call) []int64 { return c.inputs[0].Word(0) }, nil
	case nanos%k.tick != 0 || days > math.MaxInt64/4/k.perDay.By:
		return nil, errors.New("the width is too long for the type, or no whole number of its steps")
	}
	ticks := kernels.NewDivisor(days*k.perDay.By + nanos/k.tick)
	return func(c *call) []int64 { return k.timeBuckets(c, ticks) }, nil
}

// unfit stands for the start of a bucket that the type does not hold. No day starts there.
const unfit = math.MinInt64

// dayBuckets is for buckets that start with a day.
func (k *clock) dayBuckets(firstDay func(days int64) int64) func(c *call) []int64 {
	table := &dayTable{compute: func(days int64) int64 {
		if ticks, fits := k.start(firstDay(days), 0); fits {
			return ticks
		}
		return unfit
	}}
	return func(c *call) []int64 { return k.lookUpStarts(c, table) }
}

func (k *clock) lookUpStarts(c *call, table *dayTable) []int64 {
	days, out := k.days(c), batch.Scratch(c.arena, &c.more, c.n)
	table.apply(c.arena, out, days)
	kernels.InRange(c.mask(), out, unfit, unfit, nil)
	for row := range kernels.Mask(c.masks).Marked() {
		c.reject(row, errRange)
	}
	return out
}

// timeBuckets is for any other width, in ticks. Where the clocks go back, the times that occur again get buckets of their own.
func (k *clock) timeBuckets(c *call, width kernels.Divisor) []int64 {
	values := c.inputs[0].Word(0)
	out := batch.Scratch(c.arena, &c.more, c.n)[:len(values)]
	var offset int64
	_, shift := width.Floor(-originDay * k.perDay.By) // what makes a value local, and counts it from the origin
	for i, t := range values {
		if k.zone != nil {
			offset = k.offsetOf(t)
			_, shift = width.Floor(offset*k.perSecond.By - originDay*k.perDay.By)
		}
		_, past := width.Floor(t)
		past += shift - width.By
		start, fits := t-(past+width.By&(past>>63)), true
		if k.zone != nil && start <= t && k.offsetOf(start) != offset {
			days, rest := k.perDay.Floor(start)
			start, fits = k.start(carry(days, rest*k.tick+offset*second))
		}
		if out[i] = start; !fits || start > t {
			c.reject(i, errRange)
		}
	}
	return out
}

// start is like join, but gives the end of the gap for a time that the clocks skipped.
func (k *clock) start(days, nanos int64) (int64, bool) {
	local := days*daySeconds + nanos/second
	offset, skipped := k.resolve(local)
	if !skipped {
		return k.ticks(days, nanos-offset*second)
	}
	early := local - k.offset(local-offset)
	gap := sort.Search(int(local-offset-early), func(i int) bool { return k.offset(early+int64(i)) != offset })
	return k.ticks(days, (early+int64(gap)-days*daySeconds)*second)
}
