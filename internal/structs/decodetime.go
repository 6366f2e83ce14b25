package structs

import (
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/govalue"
)

const day = 24 * time.Hour

// tickOf returns the time that 1 stands for in a type, or 0 if it is not one of time.
func tickOf(t arrow.DataType) time.Duration {
	switch t := t.(type) {
	case *arrow.Date32Type:
		return day
	case *arrow.Date64Type:
		return time.Millisecond
	case arrow.TemporalWithUnit:
		return t.TimeUnit().Multiplier()
	}
	return 0
}

// decodeTimes returns nil for types that do not go together.
func decodeTimes(from arrow.DataType, to target) (_ decode, err error) {
	var kept []int64
	id, tick, zone := from.ID(), tickOf(from), time.UTC
	if to.Type == durationType && (id == arrow.DURATION || id == arrow.TIME32 || id == arrow.TIME64) {
		return func(a arrow.Array, rows []int, cells govalue.Cells) error {
			return storeDurations(cells, integersAt(&kept, a, rows), tick)
		}, nil
	}
	if to.Type == durationType || tick == 0 || id == arrow.DURATION {
		return nil, nil
	}
	if timestamp, ok := from.(*arrow.TimestampType); ok {
		if zone, err = timestamp.GetZone(); err != nil {
			return nil, err
		}
	}
	return func(a arrow.Array, rows []int, cells govalue.Cells) error {
		return storeTimes(cells, integersAt(&kept, a, rows), tick, zone)
	}, nil
}

func storeDurations(cells govalue.Cells, ticks []int64, tick time.Duration) error {
	dst, least, most := govalue.ViewCells[time.Duration](cells), int64(math.MinInt64/tick), int64(math.MaxInt64/tick)
	for i, n := range ticks {
		if n < least || n > most {
			return misfit(fmt.Sprintf("%d times %v", n, tick), durationType)
		}
		*dst.At(i) = time.Duration(n) * tick
	}
	return nil
}

// maxSeconds is about where the calendar of package time ends, in both directions.
const maxSeconds = 9e18

func storeTimes(cells govalue.Cells, ticks []int64, tick time.Duration, zone *time.Location) error {
	dst := govalue.ViewCells[time.Time](cells)
	for i, n := range ticks {
		var t time.Time
		switch tick {
		case time.Nanosecond:
			t = time.Unix(0, n)
		case time.Microsecond:
			t = time.UnixMicro(n)
		case time.Millisecond:
			t = time.UnixMilli(n)
		default:
			if n < -maxSeconds || n > maxSeconds {
				return misfit(fmt.Sprintf("second %d", n), timeType)
			}
			t = time.Unix(n*int64(tick/time.Second), 0)
		}
		*dst.At(i) = t.In(zone)
	}
	return nil
}
