package eval

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// dayPart declares an integer that follows from the local day, counted from 1970-01-01.
func dayPart(part func(days int64) int64) binding {
	return func(op string, args []*Expr) (*Expr, error) {
		if err := accept(args, anInstant); err != nil {
			return nil, err
		}
		k, err := newClock(args[0].Type)
		return (&Expr{Type: int64Type, op: op, args: args, slow: true, newKernel: func() kernel {
			k, table := k, dayTable{compute: part}
			return func(c *call) error {
				table.apply(c.arena, batch.Make[int64](c.out, batch.Int64, c.n), k.days(c))
				return nil
			}
		}}).seal(), err
	}
}

// timePart declares the number of whole units that the local clock shows within a larger one.
func timePart(unit, within int64) binding {
	return func(op string, args []*Expr) (*Expr, error) {
		if err := accept(args, aTime); err != nil {
			return nil, err
		}
		k, err := newClock(args[0].Type)
		step := int64(1)
		if k.zone == nil && k.tick <= unit { // the values serve as they are
			step = k.tick
		}
		inner, outer := kernels.NewDivisor(unit/step), kernels.NewDivisor(within/step)
		return (&Expr{Type: int64Type, op: op, args: args, slow: true, newKernel: func() kernel {
			k := k
			return func(c *call) error {
				times := c.inputs[0].Word(0)
				if k.zone != nil || step != k.tick {
					_, times = k.splitAll(c)
				}
				countWithin(batch.Make[int64](c.out, batch.Int64, c.n), times, inner, outer)
				return nil
			}
		}}).seal(), err
	}
}

func countWithin(dst, times []int64, inner, outer kernels.Divisor) {
	for i, t := range times[:len(dst)] {
		_, rest := outer.Floor(t)
		dst[i], _ = inner.Floor(rest)
	}
}

func bindEpoch(op string, args []*Expr) (*Expr, error) {
	if err := accept(args, anInstant); err != nil {
		return nil, err
	}
	e := scaled(args[0].Type, arrow.FixedWidthTypes.Timestamp_s, downward, errRange)
	e.Type, e.op, e.args = int64Type, op, args
	return e.seal(), nil
}

// A dayTable remembers a function for a range of days, since a column has far fewer days than rows.
type dayTable struct {
	compute func(days int64) int64
	first   int64
	values  []int64
	missed  int64 // the rows that were computed since the table last grew, which pay for its growing
}

const maxTableDays = 1 << 16

func (t *dayTable) apply(arena *batch.Arena, dst, days []int64) {
	lo, hi := kernels.MinMax(days, nil)
	if t.values != nil {
		lo, hi = min(lo, t.first), max(hi, t.first+int64(len(t.values))-1)
	}
	if size := hi - lo + 1; size > int64(len(t.values)) {
		if t.missed += int64(len(days)); size > min(t.missed, maxTableDays) {
			for i, d := range days {
				dst[i] = t.compute(d)
			}
			return
		}
		t.first, t.missed = lo, 0
		for i := range batch.Scratch(arena, &t.values, int(size)) {
			t.values[i] = t.compute(lo + int64(i))
		}
	}
	first, values, dst := t.first, t.values, dst[:len(days)]
	for i, d := range days {
		dst[i] = values[d-first]
	}
}
