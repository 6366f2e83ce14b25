package expr

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// Interval is a constant to add to a date or a timestamp, or to subtract from one. The months come first, and stop
// at a month's last day. They and the days keep the time on the local clock; the duration is time that elapses.
func Interval(months, days int32, d time.Duration) Expr {
	return Lit(arrow.MonthDayNanoInterval{Months: months, Days: days, Nanoseconds: int64(d)})
}

// Year is the year of a date, or of a timestamp in its zone.
func (e Expr) Year() Expr { return call("year", e) }

// Quarter is from 1 to 4.
func (e Expr) Quarter() Expr { return call("quarter", e) }

// Month is from 1 to 12.
func (e Expr) Month() Expr { return call("month", e) }

// Day is the day of the month, from 1.
func (e Expr) Day() Expr { return call("day", e) }

// DayOfYear is from 1 to 366.
func (e Expr) DayOfYear() Expr { return call("day_of_year", e) }

// DayOfWeek is from 0 for Sunday to 6.
func (e Expr) DayOfWeek() Expr { return call("day_of_week", e) }

// ISODay is from 1 for Monday to 7.
func (e Expr) ISODay() Expr { return call("iso_day", e) }

// ISOWeek is the week of ISO 8601, from 1 to 53.
func (e Expr) ISOWeek() Expr { return call("iso_week", e) }

// ISOYear is the year that the ISOWeek belongs to.
func (e Expr) ISOYear() Expr { return call("iso_year", e) }

// Hour is from 0 to 23, of a timestamp in its zone or of a time of day.
func (e Expr) Hour() Expr { return call("hour", e) }

// Minute is from 0 to 59.
func (e Expr) Minute() Expr { return call("minute", e) }

// Second is from 0 to 59.
func (e Expr) Second() Expr { return call("second", e) }

// Millisecond counts the whole milliseconds within the second.
func (e Expr) Millisecond() Expr { return call("millisecond", e) }

// Microsecond counts the whole microseconds within the second.
func (e Expr) Microsecond() Expr { return call("microsecond", e) }

// Nanosecond counts the nanoseconds within the second.
func (e Expr) Nanosecond() Expr { return call("nanosecond", e) }

// Epoch counts the whole seconds since 1970 began in UTC, rounding down.
func (e Expr) Epoch() Expr { return call("epoch", e) }

// DateTrunc is the start of the microsecond, millisecond, second, minute, hour, day, week (from Monday),
// month, quarter, year or decade that e is in, on the clock of its zone. It has e's type.
func (e Expr) DateTrunc(unit string) Expr { return call("date_trunc", e, unit) }

// TimeBucket is like DateTrunc, for a width that is a constant duration or [Interval]. Months
// count from January of 2000, and other widths from Monday, 2000-01-03, on the local clock.
func (e Expr) TimeBucket(width any) Expr { return call("time_bucket", e, width) }
