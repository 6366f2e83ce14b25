//go:build duckdb_arrow

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/expr"
)

// An operands function gives further operands of some kinds.
type operands func(kinds ...kind) term

// A function of one or two operands has SQL with a verb for each.
type (
	unary struct {
		build func(expr.Expr) expr.Expr
		sql   string
	}
	binary struct {
		build func(expr.Expr, any) expr.Expr
		sql   string
	}
)

func (f unary) of(x term, t traits) term {
	return newTerm(f.build(x.Expr), fmt.Sprintf(f.sql, x.sql), t)
}

func (f binary) of(x, y term, t traits) term {
	return newTerm(f.build(x.Expr, y.Expr), fmt.Sprintf(f.sql, x.sql, y.sql), t)
}

// ex keeps the lists of functions short.
type ex = expr.Expr

var (
	aBoolean, aText = traits{kind: boolean}, traits{kind: text}
	aCount          = traits{kind: integer, digits: 6}
	anEstimate      = traits{kind: float, tolerance: 1e-9}
)

func (g *generator) apply(x term, other operands) term {
	switch {
	case x.kind == list:
		n := pick(g.Rand, 1, 2, -1, 5)
		return pick(g.Rand, unary{ex.Length, "len(%s)"}, unary{func(x ex) ex { return x.Element(n) }, fmt.Sprintf("(%%s)[%d]", n)}).of(x, aCount)
	case g.oneIn(6):
		return g.test(x, other)
	case g.oneIn(5):
		return g.choice(x, other)
	case x.kind == boolean && g.oneIn(4):
		return unary{ex.Not, "NOT %s"}.of(x, aBoolean)
	case x.kind == boolean:
		return pick(g.Rand, binary{ex.And, "%s AND %s"}, binary{ex.Or, "%s OR %s"}).of(x, other(boolean), aBoolean)
	case x.kind == text:
		return g.ofText(x, other)
	case x.kind == date || x.kind == timestamp:
		return g.ofTime(x)
	}
	return g.ofNumber(x, other)
}

func (g *generator) test(x term, other operands) term {
	switch y := other(peers(x.kind)...); g.IntN(8) {
	case 0:
		return pick(g.Rand, unary{ex.IsNull, "%s IS NULL"}, unary{ex.IsNotNull, "%s IS NOT NULL"}).of(x, aBoolean)
	case 1:
		z := other(y.kind)
		return newTerm(x.Between(y.Expr, z.Expr), fmt.Sprintf("%s >= %s AND %[1]s <= %[3]s", x.sql, y.sql, z.sql), aBoolean)
	case 2:
		members := []term{other(x.kind)}
		for range pick(g.Rand, 1, 3, 20) {
			members = append(members, g.literal(x.kind))
		}
		if g.oneIn(4) {
			members = append(members, newTerm(expr.Lit(nil), "NULL", x.traits))
		}
		return newTerm(x.In(exprsOf(members)), fmt.Sprintf("%s IN (%s)", x.sql, sqlOf(members)), aBoolean)
	default:
		return pick(g.Rand, binary{ex.Eq, "%s = %s"}, binary{ex.Ne, "%s <> %s"}, binary{ex.Lt, "%s < %s"}, binary{ex.Le, "%s <= %s"}, binary{ex.Gt, "%s > %s"},
			binary{ex.Ge, "%s >= %s"}, binary{ex.IsDistinctFrom, "%s IS DISTINCT FROM %s"}, binary{ex.IsNotDistinctFrom, "%s IS NOT DISTINCT FROM %s"}).of(x, y, aBoolean)
	}
}

// either returns the traits of what may be either of two.
func either(x, y term) traits {
	return traits{kind: max(x.kind, y.kind), digits: max(x.digits, y.digits), scale: max(x.scale, y.scale)}
}

func (g *generator) choice(x term, other operands) term {
	y, condition := other(x.kind), g.test(other(flatKinds...), other)
	when := "CASE WHEN " + strings.ReplaceAll(condition.sql, "%", "%%")
	return pick(g.Rand,
		binary{func(x ex, y any) ex { return expr.Coalesce(x, y) }, "coalesce(%s, %s)"},
		binary{func(x ex, y any) ex { return expr.Least(x, y) }, "least(%s, %s)"},
		binary{func(x ex, y any) ex { return expr.Greatest(x, y) }, "greatest(%s, %s)"},
		binary{ex.NullIf, "nullif(%s, %s)"},
		binary{func(x ex, y any) ex { return expr.When(condition.Expr, x).Else(y) }, when + " THEN %s ELSE %s END"},
		binary{func(x ex, y any) ex { return expr.When(condition.Expr, y).When(x.IsNotNull(), x).End() }, when + " THEN %[2]s WHEN %[1]s IS NOT NULL THEN %[1]s END"},
	).of(x, y, either(x, y))
}

func signed(x ex) ex { return x.Cast(arrow.PrimitiveTypes.Int64) }

func (g *generator) ofNumber(x term, other operands) term {
	y := other(x.kind, x.kind, integer)
	t := either(x, y)
	switch choice := g.IntN(12); {
	case choice < 3:
		if t.digits++; x.kind == integer { // unsigned ones cannot go below zero
			x.Expr = signed(x.Expr)
		}
		return pick(g.Rand, binary{ex.Add, "%s + %s"}, binary{ex.Sub, "%s - %s"}).of(x, y, t)
	case choice == 3:
		t.digits, t.scale = x.digits+y.digits, x.scale+y.scale
		return binary{ex.Mul, "%s * %s"}.of(x, y, t)
	case choice == 4:
		return binary{func(x ex, y any) ex { return x.Div(y.(ex).NullIf(0)) }, "%s::DOUBLE / nullif(%s, 0)::DOUBLE"}.of(x, y, anEstimate)
	case choice == 5 && x.digits <= 5:
		return pick(g.Rand, unary{ex.Cbrt, "cbrt(%s)"}, unary{ex.Sin, "sin(%s)"}, unary{ex.Cos, "cos(%s)"}, unary{ex.Atan, "atan(%s)"}, unary{ex.Tanh, "tanh(%s)"},
			unary{ex.Degrees, "degrees(%s)"}, unary{func(x ex) ex { return x.Abs().Sqrt() }, "sqrt(abs(%s))"}, unary{func(x ex) ex { return x.Pow(3) }, "pow(%s, 3)"},
			unary{func(x ex) ex { return x.Abs().Add(1).Ln() }, "ln(abs(%s) + 1)"}, unary{func(x ex) ex { return x.Div(1000).Exp() }, "exp(%s / 1000)"}).of(x, anEstimate)
	case choice == 6 && x.kind != float:
		return binary{func(x ex, y any) ex { return expr.When(y.(ex).Ne(0), x.Mod(y)).End() }, "CASE WHEN %[2]s <> 0 THEN %[1]s %% %[2]s END"}.of(x, y, t)
	case choice == 7 && x.kind == integer:
		x.Expr, y.Expr, t.digits = signed(x.Expr), signed(y.Expr), t.digits+1
		return pick(g.Rand, binary{func(x ex, y any) ex { return x.IntDiv(y.(ex).NullIf(0)) }, "%s // nullif(%s, 0)"},
			binary{ex.BitAnd, "%s & %s"}, binary{ex.BitOr, "%s | %s"}, binary{ex.BitXor, "xor(%s, %s)"}).of(x, y, t)
	case choice == 8 && x.kind == integer:
		return unary{func(x ex) ex { return x.Cast(arrow.BinaryTypes.String) }, "%s"}.of(x, aText)
	case choice == 8 && x.kind == decimal:
		x.digits++
		return unary{signed, "%s"}.of(x, traits{kind: integer, digits: x.digits})
	case choice == 9 && x.digits < 12:
		return unary{func(x ex) ex { return x.Cast(arrow.PrimitiveTypes.Float64) }, "%s"}.of(x, traits{kind: float, digits: x.digits})
	case choice == 9 && x.kind == float:
		return pick(g.Rand, unary{ex.IsNaN, "isnan(%s)"}, unary{ex.IsFinite, "isfinite(%s)"}).of(x, aBoolean)
	case x.kind == integer:
		return pick(g.Rand, unary{ex.Neg, "-%s"}, unary{ex.Abs, "abs(%s)"}, unary{ex.Sign, "sign(%s)"}).of(x, x.traits)
	}
	x.digits++
	return pick(g.Rand, unary{ex.Neg, "-%s"}, unary{ex.Abs, "abs(%s)"}, unary{ex.Floor, "floor(%s)"}, unary{ex.Ceil, "ceil(%s)"}, unary{ex.Trunc, "trunc(%s)"},
		unary{func(x ex) ex { return x.Round(0) }, "round(%s)"}).of(x, x.traits)
}

func (g *generator) ofText(x term, other operands) term {
	y, from, runes := other(text), pick(g.Rand, 1, 1, 2, 5, 46, -1, -3), g.IntN(6)
	like, regular := pick(g.Rand, "a%", "%b", "%ab%", "_", "%1_", "%a%b%", `a\%%`, "_b%", "%É%", "%, 1%"), pick(g.Rand, "^a", "b+$", "[0-9]{2}", "(ab)+", "é|Ö")
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "%", "%%") + "'" }
	switch g.IntN(7) {
	case 0:
		return pick(g.Rand, unary{func(x ex) ex { return x.Like(like) }, "%s LIKE " + quote(like) + ` ESCAPE '\'`},
			unary{func(x ex) ex { return x.ILike(like) }, "%s ILIKE " + quote(like) + ` ESCAPE '\'`},
			unary{func(x ex) ex { return x.RegexpMatches(regular) }, "regexp_matches(%s, " + quote(regular) + ")"}).of(x, aBoolean)
	case 1:
		return pick(g.Rand, binary{ex.StartsWith, "starts_with(%s, %s)"}, binary{ex.EndsWith, "ends_with(%s, %s)"}, binary{ex.Contains, "contains(%s, %s)"}).of(x, y, aBoolean)
	case 2:
		return pick(g.Rand, unary{ex.Length, "length(%s)"}.of(x, aCount), unary{ex.ByteLength, "strlen(%s)"}.of(x, aCount), binary{ex.Position, "instr(%s, %s)"}.of(x, y, aCount),
			unary{func(x ex) ex { return x.TryCast(arrow.PrimitiveTypes.Int16) }, "TRY_CAST(%s AS SMALLINT)"}.of(x, aCount))
	case 3:
		return pick(g.Rand, binary{func(x ex, y any) ex { return x.Concat(y) }, "%s || %s"}, binary{func(x ex, y any) ex { return expr.ConcatWith("-", x, y) }, "concat_ws('-', %s, %s)"},
			binary{func(x ex, y any) ex { return x.Replace(y, "é") }, "replace(%s, %s, 'é')"}, binary{func(x ex, y any) ex { return x.Trim(y) }, "trim(%s, %s)"}).of(x, y, aText)
	case 4: // DuckDB's ASCII and Unicode forms disagree on a start before the text
		from = max(from, -1)
		return unary{func(x ex) ex { return x.Substr(from, runes) }, fmt.Sprintf("substr(%%s, %d, %d)", from, runes)}.of(x, aText)
	}
	return pick(g.Rand, unary{ex.Upper, "upper(%s)"}, unary{ex.Lower, "lower(%s)"}, unary{func(x ex) ex { return x.TrimLeft() }, "ltrim(%s)"},
		unary{func(x ex) ex { return x.TrimRight() }, "rtrim(%s)"}, unary{func(x ex) ex { return x.SplitPart("a", from) }, fmt.Sprintf("split_part(%%s, 'a', %d)", from)},
		unary{func(x ex) ex { return x.RegexpReplace(regular, "-") }, "regexp_replace(%s, " + quote(regular) + ", '-', 'g')"}).of(x, aText)
}

func (g *generator) ofTime(x term) term {
	unit, months, days := pick(g.Rand, "day", "week", "month", "quarter", "year", "decade"), g.Int32N(40)-20, g.Int32N(90)-45
	switch choice := g.IntN(6); {
	case choice == 0:
		return unary{func(x ex) ex { return x.DateTrunc(unit) }, "date_trunc('" + unit + "', %s)"}.of(x, x.traits)
	case choice == 1:
		return unary{func(x ex) ex { return x.Add(expr.Interval(months, days, 0)) }, fmt.Sprintf("%%s + INTERVAL '%d months %d days'", months, days)}.of(x, x.traits)
	case choice == 2 && x.kind == date:
		return unary{func(x ex) ex { return x.Cast(arrow.BinaryTypes.String) }, "%s"}.of(x, aText)
	case choice == 2:
		return pick(g.Rand, unary{func(x ex) ex { return x.Cast(arrow.FixedWidthTypes.Date32) }, "%s"}.of(x, traits{kind: date}),
			unary{func(x ex) ex { return x.TimeBucket(7 * time.Hour) }, "time_bucket(INTERVAL 7 HOUR, %s)"}.of(x, x.traits),
			unary{func(x ex) ex { return x.TimeBucket(expr.Interval(5, 0, 0)) }, "time_bucket(INTERVAL 5 MONTH, %s)"}.of(x, x.traits))
	case choice == 3 && x.kind == timestamp:
		return pick(g.Rand, unary{ex.Hour, "hour(%s)"}, unary{ex.Minute, "minute(%s)"}, unary{ex.Second, "second(%s)"}, unary{ex.Microsecond, "microsecond(%s) %% 1000000"}).of(x, aCount)
	}
	return pick(g.Rand, unary{ex.Year, "year(%s)"}, unary{ex.Quarter, "quarter(%s)"}, unary{ex.Month, "month(%s)"}, unary{ex.Day, "day(%s)"}, unary{ex.DayOfYear, "dayofyear(%s)"},
		unary{ex.DayOfWeek, "dayofweek(%s)"}, unary{ex.ISODay, "isodow(%s)"}, unary{ex.ISOWeek, "week(%s)"}, unary{ex.ISOYear, "isoyear(%s)"}).of(x, aCount)
}
