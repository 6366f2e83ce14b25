package structs

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/govalue"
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

func (f field) of(structs govalue.Cells) govalue.Cells {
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
