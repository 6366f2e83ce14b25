package eval

import "time"

// Lengths of time, in nanoseconds.
const (
	second = int64(time.Second)
	minute = int64(time.Minute)
	hour   = int64(time.Hour)
	day    = 24 * hour

	daySeconds = day / second
)

// A date is a day of the Gregorian calendar, which goes on before its introduction, with a year 0.
type date struct{ year, month, day int64 }

// The calendar repeats after an era of 400 years. Within one, years are counted from March, so that a
// leap day comes last. eraShift eras are added, to count without sign all the days that 64 bits of seconds reach.
const (
	eraDays  = 146097
	eraShift = 1 << 30
	dayShift = 719468 + eraShift*eraDays // of 1970-01-01
)

// civil returns the date of a day that is counted from 1970-01-01.
func civil(days int64) date {
	quarters := 4*uint64(days+dayShift) + 3
	century, inCentury := quarters/eraDays, uint32(quarters%eraDays)|3
	year, inYear := int64(100*century)+int64(inCentury/1461)-400*eraShift, inCentury%1461/4
	month := (5*inYear + 2) / 153
	d := date{year, int64(month + 3), int64(inYear - (153*month+2)/5 + 1)}
	if d.month > 12 {
		d.year, d.month = d.year+1, d.month-12
	}
	return d
}

// days is the inverse of civil. A day past the month's end counts on.
func (d date) days() int64 {
	months := uint64(d.months() - 2 + 12*400*eraShift)
	year, month := months/12, months%12
	return int64(365*year+year/4-year/100+year/400+(153*month+2)/5) + d.day - 1 - dayShift
}

// months counts from January of the year 0.
func (d date) months() int64 { return 12*d.year + d.month - 1 }

// monthStart returns the first day of a month that is counted as by [date.months].
func monthStart(months int64) int64 { return date{0, months + 1, 1}.days() }

func dayOfYear(days int64) int64 { return days - date{civil(days).year, 1, 0}.days() }

// thursday returns the day that gives a week, from Monday to Sunday, its year and its number.
func thursday(days int64) int64 { return days - weekday(days) + 3 }

// addMonths keeps the day of the month, or else goes to the month's last.
func addMonths(days, months int64) int64 {
	d := civil(days)
	months += d.months()
	if d.day <= 28 {
		return monthStart(months) + d.day - 1
	}
	return min(monthStart(months)+d.day, monthStart(months+1)) - 1
}

// weekday returns 0 for Monday, up to 6 for Sunday.
func weekday(days int64) int64 { return int64(uint64(days+dayShift+2) % 7) }
