package eval

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/opaque"
)

// An interval is a distance on the calendar, and then on the clock.
type interval struct{ months, days, nanos int64 }

// intervalAt reads a row of a flat vector of any interval type.
func intervalAt(v *batch.Vector, row int) interval {
	if v.Kind != batch.Bytes {
		return interval{months: v.WordAt(row)}
	}
	value := opaque.FixedValue(v.At(row))
	first, second := int64(int32(binary.NativeEndian.Uint32(value))), int64(int32(binary.NativeEndian.Uint32(value[4:])))
	if len(value) == 8 {
		return interval{0, first, second * 1e6}
	}
	return interval{first, second, int64(binary.NativeEndian.Uint64(value[8:]))}
}

// addInterval gives a's type, or a timestamp or a finer one if b may need that.
func addInterval(op string, a, b *Expr) (*Expr, error) {
	needed, wholeDays := arrow.Second, b.Type.ID() == arrow.INTERVAL_MONTHS
	if b.op == ast.Literal && !b.value.null {
		nanos := intervalAt(b.value.vector(), 0).nanos
		for wholeDays = nanos == 0; nanos%int64(needed.Multiplier()) != 0; {
			needed++
		}
	}
	if !isDate(a.Type) || !wholeDays {
		a = Widen(a, inUnit(a.Type, max(unitOf(a.Type), needed)))
	}
	k, err := newClock(a.Type)
	kind, sign := batch.KindOf(a.Type), signOf(op)
	return (&Expr{Type: a.Type, op: op, args: []*Expr{a, b}, scalars: true, CanFail: true, slow: true, newKernel: func() kernel {
		k := k
		var by interval
		table := dayTable{compute: func(days int64) int64 { return addMonths(days, sign*by.months) + sign*by.days }}
		return func(c *call) error {
			intervals, values := c.inputs[1], c.inputs[0].Word(0)
			days, out := k.splitAll(c)
			if b.constant {
				by = intervalAt(intervals, 0)
				table.apply(c.arena, days, days)
			}
			for i, nanos := range out {
				if !c.counts(i) {
					continue
				}
				if !b.constant {
					by = intervalAt(intervals, min(i, intervals.Len-1))
					days[i] = table.compute(days[i])
				}
				ticks, fits := values[i], true
				if by.months != 0 || by.days != 0 { // or else a time that occurs twice stays the one that it is
					ticks, fits = k.join(days[i], nanos)
				}
				if out[i] = ticks; by.nanos != 0 {
					step := by.nanos / k.tick
					out[i] += sign * step
					fits = fits && (step == 0 || out[i] > ticks == (step > 0 == (sign > 0)))
				}
				if !fits {
					c.reject(i, errRange)
				}
			}
			c.out.SetIntegers(kind, out)
			return nil
		}
	}}).seal(), err
}
