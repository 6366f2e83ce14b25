package eval

import (
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A clock turns the values of a date or timestamp type into local days and times, and back.
// It keeps the offsets that it has looked up, so each worker needs a copy of its own.
type clock struct {
	tick              int64 // in nanoseconds
	perDay, perSecond kernels.Divisor
	lo, hi            int64          // the limits of the type
	zone              *time.Location // nil for UTC
	periods           *[1024]period
}

// A period is 2^periodBits seconds, in which a zone's offset changes at most once.
type period struct {
	number, change int64
	before, after  int32
	known          bool
}

const periodBits = 21

func newClock(t arrow.DataType) (clock, error) {
	lo, hi := Limits(t)
	k := clock{tick: int64(tick(t)), lo: int64(lo.Lo), hi: int64(hi.Lo)}
	k.perDay, k.perSecond = kernels.NewDivisor(day/k.tick), kernels.NewDivisor(max(second/k.tick, 1))
	if timestamp, ok := t.(*arrow.TimestampType); ok {
		zone, err := timestamp.GetZone()
		if err != nil {
			return k, fmt.Errorf("the time zone %q is unknown; a program without a zone database must import time/tzdata", timestamp.TimeZone)
		}
		if zone != time.UTC {
			k.zone = zone
		}
	}
	return k, nil
}

// offset returns the seconds by which the zone is ahead of UTC at a Unix time.
func (k *clock) offset(unix int64) int64 {
	if k.zone == nil {
		return 0
	}
	if k.periods == nil {
		k.periods = new([1024]period)
	}
	number := unix >> periodBits
	p := &k.periods[number&int64(len(k.periods)-1)]
	if !p.known || p.number != number {
		before, change := k.lookUp(number << periodBits)
		after, next := k.lookUp(change)
		if next>>periodBits == number && change>>periodBits == number {
			offset, _ := k.lookUp(unix)
			return int64(offset)
		}
		*p = period{number, change, before, after, true}
	}
	if unix < p.change {
		return int64(p.before)
	}
	return int64(p.after)
}

// lookUp returns the offset at a Unix time, and until when it holds at least.
func (k *clock) lookUp(unix int64) (offset int32, until int64) {
	const horizon = 1 << 55 // within which package time counts
	t := time.Unix(min(max(unix, -horizon), horizon), 0).In(k.zone)
	_, seconds := t.Zone()
	_, end := t.ZoneBounds()
	if end.IsZero() || unix >= horizon {
		return int32(seconds), math.MaxInt64
	}
	return int32(seconds), max(end.Unix(), unix+1)
}

// split returns the local day of a value, and the nanoseconds that the clock shows on it.
func (k *clock) split(ticks int64) (days, nanos int64) {
	days, nanos = k.perDay.Floor(ticks)
	if nanos *= k.tick; k.zone == nil {
		return days, nanos
	}
	return carry(days, nanos+k.offsetOf(ticks)*second)
}

// offsetOf returns the offset at a value.
func (k *clock) offsetOf(ticks int64) int64 {
	unix, _ := k.perSecond.Floor(ticks)
	return k.offset(unix)
}

// carry moves whole days from nanos to days.
func carry(days, nanos int64) (int64, int64) {
	whole := nanos / day
	nanos -= whole * day
	return days + whole + nanos>>63, nanos + day&(nanos>>63)
}

// splitAll applies split to a call's first argument.
func (k *clock) splitAll(c *call) (days, nanos []int64) {
	ticks := c.inputs[0].Word(0)
	days, nanos = batch.Scratch(c.arena, &c.integers, c.n)[:len(ticks)], batch.Scratch(c.arena, &c.more, c.n)[:len(ticks)]
	if perDay, tick := k.perDay, k.tick; k.zone == nil {
		for i, t := range ticks {
			whole, rest := perDay.Floor(t)
			days[i], nanos[i] = whole, rest*tick
		}
		return days, nanos
	}
	for i, t := range ticks {
		days[i], nanos[i] = k.split(t)
	}
	return days, nanos
}

// days returns the local days of a call's first argument.
func (k *clock) days(c *call) []int64 {
	if k.tick == day {
		return c.inputs[0].Word(0)
	}
	days, _ := k.splitAll(c)
	return days
}

// resolve returns the offset with which to read a local time, in seconds. A time that occurs twice is the
// earlier one. One that the clocks skipped is read with the offset before the gap, and so moves forward.
func (k *clock) resolve(local int64) (offset int64, skipped bool) {
	if k.zone == nil {
		return 0, false
	}
	before := k.offset(local - daySeconds)
	after := k.offset(local - before)
	if after == before || k.offset(local-after) == after {
		return after, false
	}
	return min(before, after), true
}

// join is the inverse of split. It reports whether the type holds the result.
func (k *clock) join(days, nanos int64) (int64, bool) {
	offset, _ := k.resolve(days*daySeconds + nanos/second)
	return k.ticks(days, nanos-offset*second)
}

// ticks returns the value that is so many nanoseconds, rounded down, after a midnight in UTC.
func (k *clock) ticks(days, nanos int64) (int64, bool) {
	days, nanos = carry(days, nanos)
	sum := kernels.Product(days, k.perDay.By)
	if nanos != 0 {
		sum, _ = sum.Add(kernels.Int128{Lo: uint64(nanos) / uint64(k.tick)})
	}
	ticks, fits := sum.Int64()
	return ticks, fits && k.lo <= ticks && ticks <= k.hi
}
