package structs

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/govalue"
	"github.com/volley-arrow/volley/kernels"
)

// encodeTimes takes a date or a time of day from the time's own zone, and drops what is finer than the type.
func encodeTimes(typ arrow.DataType) (arrow.DataType, encode, error) {
	if typ == nil {
		typ = arrow.FixedWidthTypes.Timestamp_ns
	}
	if batch.KindOf(typ) == batch.Int32 {
		return build(typ, func(b *building, cells govalue.Cells) error { return fillTimes[int32](b, cells, typ) })
	}
	return build(typ, func(b *building, cells govalue.Cells) error { return fillTimes[int64](b, cells, typ) })
}

func fillTimes[T int32 | int64](b *building, cells govalue.Cells, typ arrow.DataType) error {
	const daySeconds = int64(day / time.Second)
	dst, values, id, tick := addValues[T](b, b.rows), govalue.ViewCells[time.Time](cells), typ.ID(), tickOf(typ)
	perSecond := int64(time.Second / tick)
	for i := range dst {
		t := values.At(i)
		if t == nil {
			continue
		}
		seconds, nanos := t.Unix(), int64(t.Nanosecond())
		if id != arrow.TIMESTAMP {
			_, offset := t.Zone()
			seconds += int64(offset)
			ofDay := (seconds%daySeconds + daySeconds) % daySeconds
			if id == arrow.TIME32 || id == arrow.TIME64 {
				seconds = ofDay
			} else {
				seconds, nanos = seconds-ofDay, 0
			}
		}
		ticks, fits := seconds/daySeconds, true
		if id != arrow.DATE32 {
			sum, _ := kernels.Product(seconds, perSecond).Add(kernels.Wide(nanos * perSecond / int64(time.Second)))
			ticks, fits = sum.Int64()
		}
		if dst[i] = T(ticks); !fits || int64(dst[i]) != ticks {
			return fmt.Errorf(`%w: %v does not fit %s; use a nil *time.Time for none, or a tag such as arrow:",timestamp(us)"`, batch.ErrOverflow, *t, typ)
		}
	}
	return nil
}
