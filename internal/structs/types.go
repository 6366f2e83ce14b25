package structs

import (
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/float16"
)

// This file tells apart the Go types that have a meaning of their own.

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	ratType      = reflect.TypeFor[big.Rat]()
	bigIntType   = reflect.TypeFor[big.Int]()
)

// arrowValues are Arrow's own types for the values of a column.
var arrowValues = map[reflect.Type]arrow.Type{
	reflect.TypeFor[arrow.Date32](): arrow.DATE32, reflect.TypeFor[arrow.Date64](): arrow.DATE64,
	reflect.TypeFor[arrow.Time32](): arrow.TIME32, reflect.TypeFor[arrow.Time64](): arrow.TIME64,
	reflect.TypeFor[arrow.Timestamp](): arrow.TIMESTAMP, reflect.TypeFor[arrow.Duration](): arrow.DURATION,
	reflect.TypeFor[decimal.Decimal32](): arrow.DECIMAL32, reflect.TypeFor[decimal.Decimal64](): arrow.DECIMAL64,
	reflect.TypeFor[decimal.Decimal128](): arrow.DECIMAL128, reflect.TypeFor[decimal.Decimal256](): arrow.DECIMAL256,
	reflect.TypeFor[float16.Num]():                arrow.FLOAT16,
	reflect.TypeFor[arrow.MonthInterval]():        arrow.INTERVAL_MONTHS,
	reflect.TypeFor[arrow.DayTimeInterval]():      arrow.INTERVAL_DAY_TIME,
	reflect.TypeFor[arrow.MonthDayNanoInterval](): arrow.INTERVAL_MONTH_DAY_NANO,
}

// isRecord reports whether a type is a struct whose fields are columns, and not one value.
func isRecord(t reflect.Type) bool {
	_, isValue := arrowValues[t]
	return t.Kind() == reflect.Struct && !isValue && !isTime(t) && t != ratType && t != bigIntType && !isSQLNull(t) && !isScanner(t)
}

func isTime(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.ConvertibleTo(timeType) }

// isSQLNull reports whether a type is sql.Null or one such as sql.NullString, which all are a value and then Valid.
func isSQLNull(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == "database/sql" && strings.HasPrefix(t.Name(), "Null")
}

// A scanner is a sql.Scanner.
type scanner interface{ Scan(any) error }

// isScanner leaves out a struct with tags, which may have the method from a field that it embeds.
func isScanner(t reflect.Type) bool {
	if !reflect.PointerTo(t).Implements(reflect.TypeFor[scanner]()) {
		return false
	}
	return t.Kind() != reflect.Struct || !slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Tag.Get("arrow") != "" })
}

func isInteger(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Uint64 }
func isFloat(t reflect.Type) bool   { return t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64 }

// isBytes reports whether a type is a slice or an array of bytes.
func isBytes(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() == reflect.Uint8
}

// A target is a Go type to decode into or to encode, with the tag of the field that it is in.
type target struct {
	reflect.Type
	tag   tag
	depth int
}

func (t target) inner(inner reflect.Type) target { return target{inner, t.tag, t.depth + 1} }
