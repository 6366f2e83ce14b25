// Package structs converts between Arrow columns and Go structs, a column at a time.
//
// Reflection picks one function for each pair of a column and a field. That function then loops over
// [batch.Cells], the addresses of the field in many structs:
//
//	array ─▶ dictionaries, runs, unions ─▶ NULLs left out ─▶ values ─▶ cells      a [Decoder]
//	cells ─▶ pointers followed ─▶ values, and NULL where absent ─▶ array          an [Encoder]
//
// The tags are those of Arrow's package arreflect. Its conversions are not used, since they reflect on
// each value, and silently turn a NULL or a missing column into a zero.
package structs

import (
	"cmp"
	"fmt"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/float16"

	"github.com/volley-arrow/volley/batch"
)

// maxDepth limits the nesting of a Go type, and so ends one that contains itself.
const maxDepth = 64

var errTooDeep = fmt.Errorf("the Go type contains itself, or is nested more than %d deep", maxDepth)

// A field is an exported field of a struct, or of a struct that is embedded in it.
type field struct {
	reflect.StructField
	column string
	named  bool // by its tag
	tag    tag
}

// A tag is the options that follow a column's name.
type tag struct {
	decimal          bool
	precision, scale int32
	time             arrow.DataType // or nil
}

func (f field) of(structs batch.Cells) batch.Cells {
	for _, i := range f.Index {
		structs = structs.Field(i)
	}
	return structs
}

func fieldsOf(t reflect.Type) ([]field, error) {
	fields, err := appendFields(nil, t, nil)
	if err == nil && len(fields) == 0 {
		err = fmt.Errorf("%v has no exported field", t)
	}
	return fields, err
}

// appendFields takes the fields of an embedded struct for the outer one's, even those that Go hides.
func appendFields(fields []field, t reflect.Type, path []int) (_ []field, err error) {
	for f := range t.Fields() {
		f.Index = slices.Concat(path, f.Index)
		text := f.Tag.Get("arrow")
		name, options, _ := strings.Cut(text, ",")
		switch embedded := f.Anonymous && name == ""; {
		case text == "-":
		case embedded && isRecord(f.Type):
			if fields, err = appendFields(fields, f.Type, f.Index); err != nil {
				return nil, err
			}
		case embedded && f.Type.Kind() == reflect.Pointer && isRecord(f.Type.Elem()):
			return nil, fmt.Errorf("%v embeds the pointer %v; embed the struct, or name a column in a tag", t, f.Type)
		case f.IsExported():
			tag, err := parseTag(options)
			if err != nil {
				return nil, fmt.Errorf("field %s of %v: %w", f.Name, t, err)
			}
			fields = append(fields, field{f, cmp.Or(name, f.Name), name != "", tag})
		case text != "":
			return nil, fmt.Errorf("field %s of %v has a tag but is not exported", f.Name, t)
		}
	}
	return fields, nil
}

var (
	tagOption  = regexp.MustCompile(`[^,(]+(\([^)]*\)?)?`)
	tagDecimal = regexp.MustCompile(`^decimal\((\d\d?),(-?\d\d?)\)$`)
	tagTimes   = map[string]arrow.DataType{
		"date32": arrow.FixedWidthTypes.Date32, "date64": arrow.FixedWidthTypes.Date64,
		"time32": arrow.FixedWidthTypes.Time32ms, "time64": arrow.FixedWidthTypes.Time64ns,
		"timestamp": arrow.FixedWidthTypes.Timestamp_ns, "timestamp(ns)": arrow.FixedWidthTypes.Timestamp_ns,
		"timestamp(us)": arrow.FixedWidthTypes.Timestamp_us, "timestamp(ms)": arrow.FixedWidthTypes.Timestamp_ms,
		"timestamp(s)": arrow.FixedWidthTypes.Timestamp_s,
	}
	// tagLayouts change no value, and the engine has one layout.
	tagLayouts = []string{"dict", "view", "ree", "large"}
)

func parseTag(options string) (t tag, err error) {
	for _, option := range tagOption.FindAllString(strings.ReplaceAll(options, " ", ""), -1) {
		switch numbers := tagDecimal.FindStringSubmatch(option); {
		case numbers != nil:
			precision, _ := strconv.Atoi(numbers[1])
			scale, _ := strconv.Atoi(numbers[2])
			t.decimal, t.precision, t.scale = true, int32(precision), int32(scale)
		case tagTimes[option] != nil:
			t.time = tagTimes[option]
		case !slices.Contains(tagLayouts, option):
			return t, fmt.Errorf("its tag has the unknown option %q", option)
		}
	}
	return t, nil
}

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

// isSQLNull reports whether a type is sql.Null or one of its elders, which all are a value and then Valid.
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

// sized returns a slice of n elements, in the memory of one that is kept for that.
func sized[T any](kept *[]T, n int) []T {
	*kept = slices.Grow((*kept)[:0], n)[:n]
	return *kept
}

// upTo returns the numbers from 0 to n-1.
func upTo(kept *[]int, n int) []int {
	for len(*kept) < n {
		*kept = append(*kept, len(*kept))
	}
	return (*kept)[:n]
}
