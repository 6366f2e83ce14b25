package oracle

import (
	"encoding/json"
	"math/big"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/expr"
)

func isString(t arrow.DataType) bool {
	return t.ID() == arrow.STRING || t.ID() == arrow.LARGE_STRING || t.ID() == arrow.STRING_VIEW
}

// letters returns the code points of a string, or the bytes of a binary value.
func letters(s string, t arrow.DataType) (all []string) {
	if isString(t) {
		return strings.Split(s, "")
	}
	for i := range len(s) {
		all = append(all, s[i:i+1])
	}
	return all
}

// matchesLike tries every way for the pattern's % to match.
func matchesLike(s, pattern []string) bool {
	switch {
	case len(pattern) == 0:
		return len(s) == 0
	case pattern[0] == "%":
		return matchesLike(s, pattern[1:]) || len(s) > 0 && matchesLike(s[1:], pattern)
	}
	return len(s) > 0 && (pattern[0] == "_" || pattern[0] == s[0]) && matchesLike(s[1:], pattern[1:])
}

func (g *generator) words(most int, words ...string) (text string) {
	for range g.IntN(most + 1) {
		text += pick(g.Rand, words...)
	}
	return text
}

func (g *generator) ofText(columns []column, a term) term {
	short := g.words(2, "1", "2", "é", "six", "x", " ", "-", "e")
	b, cut := constant(expr.Lit(short), binaries.String, short), a.typ
	if c, ok := g.someColumn(columns, func(t arrow.DataType) bool { return classOf(t) == texts && isString(t) == isString(a.typ) }); ok && g.oneIn(4) {
		b = c
	}
	if cut.ID() == arrow.FIXED_SIZE_BINARY {
		cut = binaries.Binary
	}
	of := func(e expr.Expr, t arrow.DataType, f func(s, other string) value) term {
		return apply(e, t, func(v []value) value { return f(v[0].(string), v[1].(string)) }, a, b)
	}
	alone := func(e expr.Expr, t arrow.DataType, f func(s string) value) term {
		return apply(e, t, func(v []value) value { return f(v[0].(string)) }, a)
	}
	upper := func(s string) string {
		if isString(a.typ) {
			return strings.ToUpper(s)
		}
		return regexp.MustCompile("[a-z]+").ReplaceAllStringFunc(s, strings.ToUpper)
	}
	pattern, n := g.words(5, "%", "%", "%", "_", "_", "1", "2", "é", "six", "e"), g.IntN(9)-3
	switch g.IntN(16) {
	case 0, 1, 2:
		return alone(a.Like(pattern), fixed.Boolean, func(s string) value { return matchesLike(letters(s, a.typ), letters(pattern, a.typ)) })
	case 3:
		pattern = strings.Map(unicode.ToUpper, strings.ReplaceAll(pattern, "é", "x"))
		return alone(a.ILike(pattern), fixed.Boolean, func(s string) value { return matchesLike(letters(upper(s), a.typ), letters(pattern, a.typ)) })
	case 4:
		return of(a.StartsWith(b.Expr), fixed.Boolean, func(s, part string) value { return strings.HasPrefix(s, part) })
	case 5:
		return of(a.EndsWith(b.Expr), fixed.Boolean, func(s, part string) value { return strings.HasSuffix(s, part) })
	case 6:
		return of(a.Contains(b.Expr), fixed.Boolean, func(s, part string) value { return strings.Contains(s, part) })
	case 7:
		return of(a.Position(b.Expr), primitive.Int64, func(s, part string) value {
			if before, _, found := strings.Cut(s, part); found {
				return integer(len(letters(before, a.typ)) + 1)
			}
			return integer(0)
		})
	case 8:
		return alone(a.Length(), primitive.Int64, func(s string) value { return integer(len(letters(s, a.typ))) })
	case 9:
		return alone(a.Upper(), a.typ, func(s string) value { return upper(s) })
	case 10:
		return of(a.Concat("·", b.Expr), cut, func(s, other string) value { return s + "·" + other })
	case 11:
		return of(a.Replace(b.Expr, "<é>"), cut, func(s, old string) value {
			if old == "" {
				return s
			}
			return strings.ReplaceAll(s, old, "<é>")
		})
	case 12:
		return of(a.Trim(b.Expr), cut, func(s, cutset string) value {
			rest := letters(s, a.typ)
			for len(rest) > 0 && strings.Contains(cutset, rest[0]) {
				rest = rest[1:]
			}
			for len(rest) > 0 && strings.Contains(cutset, rest[len(rest)-1]) {
				rest = rest[:len(rest)-1]
			}
			return strings.Join(rest, "")
		})
	case 13:
		return of(a.SplitPart(b.Expr, n), cut, func(s, separator string) value {
			parts := []string{s}
			if separator != "" {
				parts = strings.Split(s, separator)
			}
			if i, ok := place(n, len(parts)); ok {
				return parts[i]
			}
			return ""
		})
	}
	length := g.IntN(24) - 3
	return alone(a.Substr(n, length), cut, func(s string) value {
		all := letters(s, a.typ)
		from := min(n-1, len(all))
		if n < 0 {
			from = max(len(all)+n, 0)
		}
		return strings.Join(all[max(min(from, from+length), 0):min(max(from, from+length, 0), len(all))], "")
	})
}

// place returns the index of a position that counts from 1, or from -1 at the end.
func place(position, length int) (i int, ok bool) {
	if i = position - 1; position < 0 {
		i = length + position
	}
	return i, 0 <= i && i < length
}

// part returns a function of a list of int32, or of a struct of a string.
func (g *generator) part(a term) term {
	read := func(v []value, into any) {
		if err := json.Unmarshal([]byte(v[0].(nested)), into); err != nil {
			panic(err)
		}
	}
	if a.typ.ID() == arrow.STRUCT {
		return apply(a.Field("s"), binaries.String, func(v []value) value {
			var fields map[string]string
			read(v, &fields)
			return fields["s"]
		}, a)
	}
	position := g.IntN(7) - 3
	e, t := a.Element(position), primitive.Int32
	if position == 3 {
		e, t = a.Length(), primitive.Int64
	}
	return apply(e, t, func(v []value) value {
		var list []int
		if read(v, &list); position == 3 {
			return integer(len(list))
		}
		if i, ok := place(position, len(list)); ok {
			return integer(list[i])
		}
		return nil
	}, a)
}

func (g *generator) ofInstant(a term) term {
	// Package time sees each instant moved by whole cycles of the calendar, to where it can count.
	cycle := exactly("*", big.NewRat(146097, 1), big.NewRat(86400e9, 1))
	near := func(v value) (t time.Time, moved *big.Rat) {
		moved = rounded(v.(*big.Rat), cycle, floor)
		seconds, nanos := new(big.Int).DivMod(exactly("-", v.(*big.Rat), moved).Num(), power(10, 9), new(big.Int))
		return time.Unix(seconds.Int64(), nanos.Int64()).UTC(), moved
	}
	part := func(e expr.Expr, f func(time.Time) int, perCycle int64) term {
		return apply(e, primitive.Int64, func(v []value) value {
			t, moved := near(v[0])
			return exactly("+", integer(f(t)).(*big.Rat), exactly("*", exactly("//", moved, cycle), big.NewRat(perCycle, 1)))
		}, a)
	}
	shift := func(e expr.Expr, f func(time.Time) time.Time) term {
		return apply(e, a.typ, func(v []value) value {
			t, moved := near(v[0])
			t = f(t)
			nanos := exactly("+", exactly("*", big.NewRat(t.Unix(), 1), big.NewRat(1e9, 1)), big.NewRat(int64(t.Nanosecond()), 1))
			return g.checked(exactly("+", nanos, moved), a.typ)
		}, a)
	}
	months, days := g.IntN(50)-25, g.IntN(5)-2
	return pick(g.Rand,
		part(a.Year(), time.Time.Year, 400), part(a.Day(), time.Time.Day, 0), part(a.DayOfYear(), time.Time.YearDay, 0),
		part(a.Month(), func(t time.Time) int { return int(t.Month()) }, 0),
		part(a.DayOfWeek(), func(t time.Time) int { return int(t.Weekday()) }, 0),
		part(a.ISOWeek(), func(t time.Time) int { _, week := t.ISOWeek(); return week }, 0),
		part(a.Minute(), time.Time.Minute, 0), part(a.Nanosecond(), time.Time.Nanosecond, 0),
		shift(a.DateTrunc("quarter"), func(t time.Time) time.Time {
			return time.Date(t.Year(), t.Month()-(t.Month()-1)%3, 1, 0, 0, 0, 0, time.UTC)
		}),
		shift(a.DateTrunc("week"), func(t time.Time) time.Time { return t.Truncate(7 * 24 * time.Hour) }),
		shift(a.TimeBucket(90*time.Minute), func(t time.Time) time.Time { return t.Truncate(90 * time.Minute) }),
		shift(a.Sub(expr.Interval(int32(months), int32(days), 0)), func(t time.Time) time.Time {
			moved := t.AddDate(0, -months, 0)
			if moved.Day() != t.Day() {
				moved = moved.AddDate(0, 0, -moved.Day())
			}
			return moved.AddDate(0, 0, -days)
		}))
}
