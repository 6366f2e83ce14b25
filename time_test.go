package volley_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func TestLocalTimes(t *testing.T) {
	check := func(zone, in string, f func(expr.Expr) expr.Expr, out string) {
		t.Helper()
		gives(t, strs(in), f(col("s").Cast(timestamp(arrow.Microsecond, zone))).Cast(tt.String), out)
	}
	trunc := func(unit string) func(expr.Expr) expr.Expr {
		return func(e expr.Expr) expr.Expr { return e.DateTrunc(unit) }
	}
	add := func(v any) func(expr.Expr) expr.Expr { return func(e expr.Expr) expr.Expr { return e.Add(v) } }
	const fold = "2021-10-31 02:30+02; 2021-10-31 02:30+01"
	check("Europe/Berlin", fold, trunc("hour"), "2021-10-31 02:00:00+02; 2021-10-31 02:00:00+01")
	check("Europe/Berlin", fold, trunc("day"), "2021-10-31 00:00:00+02; 2021-10-31 00:00:00+02")
	check("Europe/Berlin", fold, add(expr.Interval(0, 0, time.Minute)), "2021-10-31 02:31:00+02; 2021-10-31 02:31:00+01")
	check("Europe/Berlin", "2021-03-28 03:30", func(e expr.Expr) expr.Expr { return e.TimeBucket(2 * time.Hour) }, "2021-03-28 03:00:00+02")
	check("Europe/Berlin", "2021-03-27 12:00; 2021-03-27 02:30", add(expr.Interval(0, 1, 0)), "2021-03-28 12:00:00+02; 2021-03-28 03:30:00+02")
	check("Europe/Berlin", "2021-03-27 12:00", add(24*time.Hour), "2021-03-28 13:00:00+02")
	check("America/Sao_Paulo", "2018-11-04 12:00", trunc("day"), "2018-11-04 01:00:00-02")
	check("America/Havana", "2021-11-07 00:30-05", trunc("day"), "2021-11-07 00:00:00-04")
	check("Asia/Kathmandu", "2020-01-01 10:20", trunc("hour"), "2020-01-01 10:00:00+05:45")
	check("", "1969-12-31 23:59:59.5; 1900-03-01", trunc("second"), "1969-12-31 23:59:59; 1900-03-01 00:00:00")
	check("", "1969-12-31 23:59:59.5; 2024-05-05", trunc("Decade"), "1960-01-01 00:00:00; 2020-01-01 00:00:00")
	check("", "2021-01-03 01:02:03.004005", func(e expr.Expr) expr.Expr {
		var parts []expr.Expr
		for _, part := range []expr.Expr{e.ISOYear(), e.ISOWeek(), e.ISODay(), e.Quarter(), e.Hour(), e.Second(), e.Millisecond(), e.Microsecond()} {
			parts = append(parts, part.Cast(tt.String))
		}
		return expr.ConcatWith(" ", parts)
	}, "2020 53 7 1 1 3 4 4005")
}

// Around the changes of several zones' offsets, parts must be those of package time, and a day must start at its first second.
func TestZonesAgreeWithPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "Africa/Cairo", "Africa/Casablanca", "Europe/Dublin"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		var times []time.Time
		for at := time.Date(1880, 1, 1, 0, 0, 0, 0, zone); at.Year() < 2100; at = at.Add(24 * time.Hour) {
			if _, at = at.ZoneBounds(); at.IsZero() {
				break
			}
			for range 20 {
				times = append(times, at.Add(time.Duration(random.IntN(200_000)-100_000)/time.Duration(1+random.IntN(2)*9999)*time.Second))
			}
		}
		at := col("n").Cast(timestamp(arrow.Second, name))
		lines, _ := profiled(t, from(tt.Ints("n", len(times), func(row int) int { return int(times[row].Unix()) })).Select(at.Day(), at.Hour(), at.Minute(),
			at.DateTrunc("day").Epoch(), at.TimeBucket(4*time.Hour).Epoch(), at.Cast(tt.String).Cast(timestamp(arrow.Second, "")).Epoch()))
		local := func(unix int64) time.Time { return time.Unix(unix, 0).In(zone) }
		for i, want := range times {
			var got struct{ Day, Hour, Minute, Midnight, Bucket, Reread int64 }
			if _, err := fmt.Sscan(lines[i], &got.Day, &got.Hour, &got.Minute, &got.Midnight, &got.Bucket, &got.Reread); err != nil {
				t.Fatal(err)
			}
			hour, minute, second := local(got.Bucket).Clock()
			onTheMark := hour%4+minute+second == 0 // or else it is the end of a gap
			if int(got.Day) != want.Day() || int(got.Hour) != want.Hour() || int(got.Minute) != want.Minute() || got.Reread != want.Unix() ||
				got.Midnight > want.Unix() || local(got.Midnight).Day() != want.Day() || local(got.Midnight-1).Day() == want.Day() ||
				got.Bucket > want.Unix() || local(got.Bucket).Hour()/4 != want.Hour()/4 || !onTheMark && local(got.Bucket-1).Hour()/4 == want.Hour()/4 {
				t.Fatalf("%v in %s gives %+v", want, name, got)
			}
		}
	}
}

func TestTimeArithmetic(t *testing.T) {
	fixed := arrow.FixedWidthTypes
	p := from(tt.JSON("d", fixed.Date32, "'2024-01-31', '1969-03-31'"), tt.JSON("t", timestamp(arrow.Second, ""), "0, 90"),
		tt.JSON("span", fixed.Duration_ms, "1500, -3000"), tt.JSON("clock", fixed.Time32s, "'23:30:00', '00:00:01'"),
		tt.JSON("months", fixed.MonthInterval, "{'months': 13}, null"), tt.JSON("days", fixed.DayTimeInterval, "{'days': 1, 'milliseconds': 5}, null"))
	d, at, span := col("d"), col("t"), col("span")
	for want, e := range map[string]expr.Expr{
		"2024-02-29; 1969-04-30":                           d.Add(expr.Interval(1, 0, 0)),
		"2023-12-30; 1969-02-27":                           d.Sub(arrow.MonthInterval(1)).Sub(arrow.DayTimeInterval{Days: 1}),
		"2025-02-28; NULL":                                 col("months").Add(d),
		"2024-02-01 00:00:00.005; NULL":                    d.Add(col("days")),
		"2024-02-01; 1969-04-01":                           d.Add(1),
		"19753; -276":                                      d.Sub(expr.Date("1970-01-01")),
		"2024-01-31 01:00:00; 1969-03-31 01:00:00":         d.Add(time.Hour),
		"1970-01-01 00:00:01.5; 1970-01-01 00:01:27":       at.Add(span),
		"1970-02-01 00:00:00.001; 1970-02-01 00:01:30.001": at.Add(expr.Interval(1, 0, time.Millisecond)),
		"-1s; 1m29s":                                       at.Sub(time.Unix(1, 0)),
		"3s; 6s":                                           expr.Lit(2).Mul(span).Abs(),
		"1.5; -3.0":                                        span.Div(time.Second),
		"500ms; 0s":                                        span.Mod(time.Second),
		"750ms; -1.5s":                                     span.IntDiv(2),
		"23:30:01.5; 23:59:58":                             col("clock").Add(span),
		"NULL; NULL":                                       at.Add(nil),
	} {
		gives(t, p, e.Cast(tt.String), want)
	}
	hasType(t, p, expr.Coalesce(d.Cast(fixed.Date64), at), timestamp(arrow.Second, ""))
	gives(t, p, expr.Coalesce(col("months").Add(d).Cast(fixed.Date64), at).Epoch(), "1740700800; 90")
	hasType(t, p, at.Add(time.Hour), timestamp(arrow.Second, ""))
	wantError(t, p.Select(d.Add(1<<31)), volley.ErrOverflow)
	wantError(t, p.Select(d.Add(expr.Interval(1<<30, 0, 0))), volley.ErrOverflow, "2024-01-31")
	wantError(t, p.Select(span.Div(time.Duration(0))), volley.ErrDivideByZero)
	refused(t, p, d.Add(at), "there is no")
	refused(t, p, d.DateTrunc("fortnight"), "quarter")
	refused(t, p, at.TimeBucket(-time.Second), "positive")
	refused(t, p, at.TimeBucket(1500*time.Millisecond), "whole number")
	refused(t, p, at.TimeBucket(span), "constant")
	refused(t, from(tt.JSON("n", tt.Int64, "1")), col("n").Year(), "must be a date")
}
