package eval

import (
	"bytes"
	"math"
	"unicode"

	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/kernels"
)

// A binding checks the types of a function's arguments and picks its kernel.
type binding func(op string, args []*Expr) (*Expr, error)

var functions = map[string]binding{
	"=": bindComparison, "<>": bindComparison, "<": bindComparison, "<=": bindComparison, ">": bindComparison, ">=": bindComparison,
	"between": bindBetween,
	"and":     bindConnective, "or": bindConnective, "not": bindNot, "is null": bindIsNull, "is not null": bindIsNull,
	"+": bindArithmetic, "-": bindArithmetic, "*": bindArithmetic, "/": bindArithmetic, "//": bindArithmetic, "%": bindArithmetic,
	"is distinct from": bindDistinct, "is not distinct from": bindDistinct,
	"case": bindCase, "coalesce": bindCoalesce, "nullif": bindNullIf, "least": bindExtreme, "greatest": bindExtreme,

	"neg":   signed(negation, negateFloats),
	"abs":   signed(magnitude, absFloats),
	"sign":  signed(signum, each(floatSign)),
	"round": rounder(halfAway, kernels.Round),
	"floor": rounder(downward, kernels.Floor),
	"ceil":  rounder(upward, kernels.Ceil),
	"trunc": rounder(toZero, kernels.Trunc),

	"sqrt": onFloat(kernels.Sqrt), "cbrt": onFloat(each(math.Cbrt)), "pow": bindPow, "exp": onFloat(kernels.Exp),
	"ln": onFloat(kernels.Log), "log2": onFloat(each(math.Log2)), "log10": onFloat(each(math.Log10)),
	"sin": onFloat(each(math.Sin)), "cos": onFloat(each(math.Cos)), "tan": onFloat(each(math.Tan)),
	"asin": onFloat(each(math.Asin)), "acos": onFloat(each(math.Acos)), "atan": onFloat(each(math.Atan)), "atan2": onFloats(pairwise(math.Atan2)),
	"sinh": onFloat(each(math.Sinh)), "cosh": onFloat(each(math.Cosh)), "tanh": onFloat(each(math.Tanh)),
	"degrees":   onFloat(each(func(f float64) float64 { return f * (180 / math.Pi) })),
	"radians":   onFloat(each(func(f float64) float64 { return f * (math.Pi / 180) })),
	"is_nan":    floatBetween(math.NaN(), math.NaN()),
	"is_finite": floatBetween(-math.MaxFloat64, math.MaxFloat64),

	"bit_and":     onBits(bitAnd),
	"bit_or":      onBits(bitOr),
	"bit_xor":     onBits(bitXor),
	"bit_not":     onBits(pairwise(func(a, _ int64) int64 { return ^a })),
	"shift_left":  bindShift,
	"shift_right": bindShift,

	"like": bindLike, "ilike": bindLike,
	"regexp_matches": bindRegexpMatches, "regexp_extract": bindRegexpExtract, "regexp_replace": bindRegexpReplace,
	"starts_with": textTest{bytes.HasPrefix, keepPrefix}.bind,
	"ends_with":   textTest{bytes.HasSuffix, keepSuffix}.bind,
	"contains":    textTest{bytes.Contains, keepContaining}.bind,
	"length":      bindLength, "byte_length": bindLength, "position": bindPosition, "substr": bindSubstr,
	"upper": recasing('a', newCasing(unicode.ToUpper)), "lower": recasing('A', newCasing(unicode.ToLower)),
	"trim": slicing(trim, aText), "ltrim": slicing(trimLeft, aText), "rtrim": slicing(trimRight, aText),
	"split_part": slicing(splitPart, aText, aText, anInteger),
	"replace":    building(replace, aText),
	"||":         building(concat, aText),
	"concat_ws":  bindConcatWith,

	"year":        dayPart(func(days int64) int64 { return civil(days).year }),
	"quarter":     dayPart(func(days int64) int64 { return (civil(days).month + 2) / 3 }),
	"month":       dayPart(func(days int64) int64 { return civil(days).month }),
	"day":         dayPart(func(days int64) int64 { return civil(days).day }),
	"day_of_year": dayPart(dayOfYear),
	"day_of_week": dayPart(func(days int64) int64 { return weekday(days + 1) }),
	"iso_day":     dayPart(func(days int64) int64 { return weekday(days) + 1 }),
	"iso_week":    dayPart(func(days int64) int64 { return (dayOfYear(thursday(days)) + 6) / 7 }),
	"iso_year":    dayPart(func(days int64) int64 { return civil(thursday(days)).year }),
	"hour":        timePart(hour, day), "minute": timePart(minute, hour), "second": timePart(second, minute),
	"millisecond": timePart(1e6, second), "microsecond": timePart(1e3, second), "nanosecond": timePart(1, second),
	"epoch": bindEpoch, "date_trunc": bindDateTrunc, "time_bucket": bindTimeBucket,

	"field": bindField, "element": bindElement, "map_value": bindMapValue,
}

// forms are the operations whose node holds more than arguments.
var forms = map[string]func(n *ast.Node, args []*Expr) (*Expr, error){
	"in": bindIn, "in_bitmap": bindInBitmap, "maybe_in": bindMaybeIn, "cast": bindCast, "try_cast": bindCast, ast.Native: bindNative,
}
